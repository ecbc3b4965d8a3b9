"""Writes test/fixtures/interpret/reader.json: embeddings by the encoder's original PyTorch weights.

Needs torch and transformers. Run from the repository's root.
"""
import json

import torch
from transformers import AutoModel, AutoTokenizer

NAME = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = [
    "What a wonderful morning!",
    "Dear diary,\r\n\tI can't BEAR it any more... (it's 3:45 a.m.)",
    "Naïve café — “Straße”, 我很高兴 😀 zero\u200bwidth\u00a0space",
    "Type [SEP] or [MASK] here.",
    "x" * 150,
    "The river was slow and brown. " * 35,
]

tokenizer = AutoTokenizer.from_pretrained(NAME, split_special_tokens=True)
model = AutoModel.from_pretrained(NAME).eval()
rows = []
for text in TEXTS:
    with torch.no_grad():
        mean = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0)
    # Every eighth coordinate is enough to tell a wrong token or pooling.
    rows.append({"text": text, "everyEighth": [round(v, 6) for v in (mean / mean.norm())[::8].tolist()]})
with open("test/fixtures/interpret/reader.json", "w") as file:
    json.dump(rows, file)

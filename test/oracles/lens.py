"""Writes test/fixtures/interpret/lens.json: the logit lens of two tiny models, by forward hooks.

Needs torch and transformers. Run from the repository's root.
"""
import json

import torch
from transformers import AutoModelForCausalLM

IDS = [72, 101, 108, 108, 111, 32, 116, 104, 101, 114, 101, 33, 63, 46, 44, 65, 66, 67]


@torch.no_grad()
def lens(name):
    model = AutoModelForCausalLM.from_pretrained(f"test/fixtures/models/{name}", dtype=torch.float32).eval()
    streams = []
    for layer in model.model.layers:
        layer.register_forward_hook(lambda _m, _i, out: streams.append((out[0] if isinstance(out, tuple) else out)[0]))
    final = model(torch.tensor([IDS])).logits[0].argmax(-1)
    readings = []
    for stream in streams:
        logits = model.lm_head(model.model.norm(stream)) / getattr(model.config, "logits_scaling", 1)
        for p, wanted in zip(logits.double().softmax(-1), final):
            top = p.topk(3)
            numbers = [*top.values.tolist(), p[wanted].item(), -(p * p.log()).sum().item()]
            rank = int((p > p[wanted]).sum()) + 1
            readings.append({"ids": top.indices.tolist(), "rank": rank, "numbers": [round(n, 6) for n in numbers]})
    return readings


with open("test/fixtures/interpret/lens.json", "w") as file:
    json.dump({"ids": IDS, "models": {name: lens(name) for name in ["llama", "granite"]}}, file, separators=(",", ":"))

"""Stores f32 logits and greedy tokens of the real models that the tests load. Arguments name some."""

import json
import sys
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer

OUT = Path(__file__).parent.parent / "fixtures" / "real"
MODELS = {
    "granite": "ibm-granite/granite-4.0-350m",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "gpt2": "openai-community/gpt2",
    "granite-2b": "ibm-granite/granite-3.3-2b-instruct",
    "smollm3": "HuggingFaceTB/SmolLM3-3B",
}
# These get short replies, and their prompts are stored as ids, since their templates write the date.
LARGE = {"granite-2b", "smollm3"}
CHATS = [
    [("user", "Describe a quiet morning by the sea.")],
    [("system", "You are a patient teacher."), ("user", "Explain why 17 × 23 is not 400.")],
    [("user", "I lost my keys."), ("assistant", "That sounds stressful."), ("user", "What should I do next?")],
]
# For models with no chat template.
TEXTS = ["The morning by the sea was", "In 1969, two men walked on the Moon. They"]


def load_encoder(repository):
    """The tokenizer's path and a function from a chat to ids, without AutoTokenizer's own pre-tokenizer."""
    path = Path(hf_hub_download(repository, "tokenizer.json"))
    raw, templated = Tokenizer.from_file(str(path)), AutoTokenizer.from_pretrained(repository)

    def encode(messages, **options):
        if "text" in messages:
            return raw.encode(messages["text"]).ids
        text = templated.apply_chat_template(messages, tokenize=False, **options)
        return raw.encode(text, add_special_tokens=False).ids

    return path, encode


def expected(model, ids, count):
    output = model(torch.tensor([ids]), logits_to_keep=4, use_cache=False)
    logits = output.logits[0]
    greedy, margins, last = [], [], logits[-1]
    # A whole pass for each token, so that nothing depends on a cache. Eos is ignored.
    while True:
        best = last.topk(2)
        greedy.append(best.indices[0].item())
        margins.append((best.values[0] - best.values[1]).item())
        if len(greedy) == count:
            break
        last = model(torch.tensor([ids + greedy]), logits_to_keep=1, use_cache=False).logits[0, -1]
    assert min(margins) > 2e-3, "two logits nearly tie: choose another chat"
    spread = torch.linspace(0, logits.shape[1] - 1, 150).long()
    chosen = sorted({*logits[-1].topk(50).indices.tolist(), *spread.tolist()})
    rows = [[round(x, 5) for x in row] for row in logits[:, chosen].tolist()]
    return dict(ids=ids, greedy=greedy, logitIds=chosen, logits=rows)


def main():
    torch.set_grad_enabled(False)
    OUT.mkdir(parents=True, exist_ok=True)
    for name, repository in MODELS.items():
        if sys.argv[1:] and name not in sys.argv:
            continue
        path, encode = load_encoder(repository)
        model = AutoModelForCausalLM.from_pretrained(repository, dtype=torch.float32, attn_implementation="eager")
        chats = []
        conversations = [[dict(role=role, content=content) for role, content in turns] for turns in CHATS]
        for messages in [dict(text=text) for text in TEXTS] if name == "gpt2" else conversations:
            ids = encode(messages, add_generation_prompt=True, enable_thinking=False)
            prompt, count = (dict(ids=ids), 3) if name in LARGE else (messages, 16)
            chats.append(dict(messages=prompt, **expected(model, ids, count)))
        result = dict(model=repository, commit=path.parent.name, chats=chats)
        (OUT / f"{name}.json").write_text(json.dumps(result, separators=(",", ":")) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()

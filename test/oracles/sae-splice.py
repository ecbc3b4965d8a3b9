"""Writes test/fixtures/interpret/sae-splice.json: an SAE's measures on the tiny Llama, by forward hooks.

The SAE has a latent for each sign of each axis, so it keeps a token's K largest coordinates.
Needs torch and transformers. Run from the repository's root.
"""
import json

import torch
from transformers import AutoModelForCausalLM

K, BLOCK, SPECIAL = 4, 1, 293
torch.manual_seed(0)
model = AutoModelForCausalLM.from_pretrained("test/fixtures/models/llama", dtype=torch.float32).eval()
shapes = [(9, 0), (14, 5), (6, 1), (11, 0), (8, 3)]
texts = [{"ids": torch.randint(256, (length,)).tolist(), "from": start} for length, start in shapes]
texts[1]["ids"][8] = SPECIAL


def keep_largest(x):
    indices = x.abs().topk(K).indices
    return torch.zeros_like(x).scatter(1, indices, x.gather(1, indices))


@torch.no_grad()
def run(replace):
    losses, seen = [], []
    for text in texts:
        ids = torch.tensor(text["ids"])
        ordinary = (torch.arange(len(ids)) >= max(1, text["from"])) & (ids != SPECIAL)

        def hook(_module, _inputs, output):
            hidden = (output[0] if isinstance(output, tuple) else output)[0]
            seen.append(hidden[ordinary])
            hidden[ordinary] = replace(hidden[ordinary])

        with model.model.layers[BLOCK].register_forward_hook(hook):
            logits = model(ids[None]).logits[0]
        losses.append(torch.nn.functional.cross_entropy(logits[:-1], ids[1:], reduction="none")[ordinary[:-1]])
    return torch.cat(losses).mean().item(), torch.cat(seen)


clean, x = run(lambda x: x)
kept = keep_largest(x)
result = {
    "k": K,
    "hook": f"blocks.{BLOCK}.hook_resid_post",
    "texts": texts,
    "tokens": len(x),
    "explainedVariance": 1 - ((x - kept).square().sum() / (x - x.mean(0)).square().sum()).item(),
    "deadShare": 1 - torch.cat([kept > 0, kept < 0], 1).any(0).float().mean().item(),
    "loss": {"clean": clean, "spliced": run(keep_largest)[0], "ablated": run(torch.zeros_like)[0]},
}
with open("test/fixtures/interpret/sae-splice.json", "w") as file:
    json.dump(result, file)

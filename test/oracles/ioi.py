"""Writes test/fixtures/real/gpt2-ioi.json: TransformerLens's attribution and patching sweeps. Needs transformer-lens."""

import json
from importlib.metadata import version
from pathlib import Path

import torch
from transformer_lens import patching
from transformer_lens.model_bridge import TransformerBridge

CLEAN = "When Mary and John went to the store, John gave a drink to"
CORRUPT = "When Mary and John went to the store, Mary gave a drink to"
SWEEPS = {
    "hook_resid_pre": patching.get_act_patch_resid_pre,
    "hook_mlp_out": patching.get_act_patch_mlp_out,
    "attn.hook_z": patching.get_act_patch_attn_head_out_all_pos,
    "attn.hook_q": patching.get_act_patch_attn_head_q_all_pos,
    "attn.hook_k": patching.get_act_patch_attn_head_k_all_pos,
    "attn.hook_v": patching.get_act_patch_attn_head_v_all_pos,
}

torch.set_grad_enabled(False)
model = TransformerBridge.boot_transformers("openai-community/gpt2", device="cpu")
# Folds the norms and the value biases, as HookedTransformer.from_pretrained did.
model.enable_compatibility_mode()
clean, corrupt = (model.to_tokens(text, prepend_bos=True) for text in (CLEAN, CORRUPT))
answer, against = (model.to_single_token(name) for name in (" Mary", " John"))
metric = lambda logits: logits[0, -1, answer] - logits[0, -1, against]
rounded = lambda tensor: tensor.double().round(decimals=5).tolist()

logits, cache = model.run_with_cache(clean)
stack, labels = cache.get_full_resid_decomposition(expand_neurons=False, apply_ln=True, pos_slice=-1, return_labels=True)
parts = stack[:, 0] @ (model.W_U[:, answer] - model.W_U[:, against])
parts[labels.index("bias")] += model.b_U[answer] - model.b_U[against]
torch.testing.assert_close(parts.sum(), metric(logits), atol=1e-3, rtol=0)

expected = dict(
    version=version("transformer-lens"),
    clean=clean[0].tolist(),
    corrupt=corrupt[0].tolist(),
    total=rounded(metric(logits)),
    parts=dict(zip(labels, rounded(parts))),
    sweeps={hook: rounded(sweep(model, corrupt, cache, metric)) for hook, sweep in SWEEPS.items()},
)
(Path(__file__).parent.parent / "fixtures" / "real" / "gpt2-ioi.json").write_text(json.dumps(expected) + "\n")

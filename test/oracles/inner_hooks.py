"""Writes inner.safetensors for the tiny models: the hooks inside attention and the MLP, and logits after changing each."""

import json

import torch
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, AutoModelForImageTextToText

from tiny_models import OUT, WRAPPERS, blocks_of, first, logits_of

NAMES = ["llama-yarn", "granitemoehybrid", "qwen2", "gpt2", "gemma2", "gemma3-text", "qwen3_5", "phi3", "olmo2", "qwen3_moe"]
TOKENS, LOGITS = 4, 32


def columns(module, visit, parts):
    """Visits some of a projection's outputs under each name."""

    def hook(_module, _args, output):
        rows = output.view(TOKENS, -1)
        for name, index in parts.items():
            rows[:, index] = visit(name, rows[:, index])

    module.register_forward_hook(hook)


def runs(names, widths):
    return dict(zip(names, torch.arange(sum(widths)).split(widths)))


def hook_attention(mixer, config, visit):
    names = ["attn.hook_q", "attn.hook_k", "attn.hook_v"]
    heads = config.num_attention_heads
    if hasattr(mixer, "in_proj_qkv"):
        heads = mixer.num_v_heads
        columns(mixer.in_proj_qkv, visit, runs(names, [mixer.key_dim, mixer.key_dim, mixer.value_dim]))
    elif hasattr(mixer, "q_proj"):
        for name, module in zip(names, [mixer.q_proj, mixer.k_proj, mixer.v_proj]):
            index = torch.arange(module.out_features)
            # Qwen3.5 follows each head's query with its gate.
            if module.out_features > heads * mixer.head_dim:
                index = index.view(heads, 2, -1)[:, 0].flatten()
            columns(module, visit, {name: index})
    else:
        keys = getattr(config, "num_key_value_heads", heads) * mixer.head_dim
        columns(first(mixer, "qkv_proj", "c_attn"), visit, runs(names, [heads * mixer.head_dim, keys, keys]))

    def results(module, args, _output):
        scale = getattr(config, "residual_multiplier", 1)
        weight = module.weight if config.model_type == "gpt2" else module.weight.T
        each = scale * torch.einsum("thd,hdw->thw", args[0].reshape(TOKENS, heads, -1), weight.reshape(heads, -1, weight.shape[1]))
        total = visit("attn.hook_result", each.flatten(1)).view_as(each).sum(1) / scale
        return (total if module.bias is None else total + module.bias)[None]

    first(mixer, "o_proj", "c_proj", "out_proj").register_forward_hook(results)


def hook_experts(experts, visit):
    """Runs every expert on every token, and keeps those that the router chose."""

    def forward(x, chosen, shares):
        weights = torch.zeros(TOKENS, experts.num_experts).scatter(1, chosen, shares)
        mask = (weights > 0)[:, :, None]
        seen = lambda name, value: visit(name, (value * mask).flatten(1)).view_as(value) * mask
        gate, up = torch.einsum("tw,enw->ten", x, experts.gate_up_proj).chunk(2, -1)
        post = seen("mlp.hook_post", experts.act_fn(seen("mlp.hook_pre", gate)) * seen("mlp.hook_pre_linear", up))
        return torch.einsum("ten,ewn,te->tw", post, experts.down_proj, weights)

    experts.forward = forward


def hook_mlp(mlp, visit):
    if hasattr(mlp, "experts"):
        return hook_experts(mlp.experts, visit)
    if hasattr(mlp, "c_fc"):
        columns(mlp.c_fc, visit, {"mlp.hook_pre": torch.arange(mlp.c_fc.nf)})
    elif hasattr(mlp, "gate_proj"):
        index = torch.arange(mlp.gate_proj.out_features)
        columns(mlp.gate_proj, visit, {"mlp.hook_pre": index})
        columns(mlp.up_proj, visit, {"mlp.hook_pre_linear": index})
    else:
        both = first(mlp, "gate_up_proj", "input_linear")
        columns(both, visit, runs(["mlp.hook_pre", "mlp.hook_pre_linear"], [both.out_features // 2] * 2))
    down = first(mlp, "down_proj", "output_linear", "c_proj")
    down.register_forward_pre_hook(lambda _, args: visit("mlp.hook_post", args[0][0])[None])


def write(name):
    auto = AutoModelForImageTextToText if name in WRAPPERS else AutoModelForCausalLM
    model = auto.from_pretrained(OUT / name, dtype=torch.float32, attn_implementation="eager").eval()
    ids = json.loads((OUT / name / "expected.json").read_text())["ids"][:TOKENS]
    plain = logits_of(model, ids)
    tensors, changed = {}, None

    def visit(hook, value):
        if not changed:
            tensors[hook] = value.clone().contiguous()
        if hook != changed:
            return value
        return torch.cat([value[:1], value[1:] + torch.arange(value.shape[1]).sin()])

    # In the families whose blocks differ, the first two are one of each kind.
    for i, block in enumerate(blocks_of(model)[: 2 if name in ("qwen3_5", "qwen3_moe") else 1]):
        own = lambda hook, value, i=i: visit(f"blocks.{i}.{hook}", value)
        hook_attention(first(block, "self_attn", "attn", "linear_attn"), model.config.get_text_config(), own)
        hook_mlp(first(block, "shared_mlp", "mlp"), own)
    torch.testing.assert_close(logits_of(model, ids), plain, atol=2e-5, rtol=0)
    for changed in list(tensors):
        logits = logits_of(model, ids)[-1, :LOGITS]
        assert (logits - plain[-1, :LOGITS]).abs().max() > 0.003, f"{name}: {changed} changes too little to test"
        tensors[f"logits after {changed}"] = logits.clone()
    save_file(tensors, OUT / name / "inner.safetensors")


torch.set_grad_enabled(False)
torch.set_num_threads(1)
for name in NAMES:
    write(name)

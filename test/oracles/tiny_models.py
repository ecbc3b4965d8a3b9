"""Saves tiny random checkpoints of each family, with what transformers computes from them. Arguments name some."""

import json
import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText

import tiny_tokenizer

OUT = Path(__file__).parent.parent / "fixtures" / "models"
PROMPT_TOKENS = 20
HEADS = 4
# Greedy tokens must not hang on rounding, so seeds that come closer to a tie than this are passed over.
MARGIN = 0.01

BASE = dict(
    num_hidden_layers=3, hidden_size=32, intermediate_size=48, num_attention_heads=HEADS, num_key_value_heads=2,
    vocab_size=tiny_tokenizer.SIZE, max_position_embeddings=256, hidden_act="silu", rms_norm_eps=1e-3,
    tie_word_embeddings=True, torch_dtype="bfloat16", rope_theta=1000.0, rope_scaling=None,
)
GRANITE = dict(embedding_multiplier=2.5, residual_multiplier=0.7, attention_multiplier=0.17, logits_scaling=1.5)
LLAMA3 = dict(rope_type="llama3", factor=8.0, low_freq_factor=1.0, high_freq_factor=4.0, original_max_position_embeddings=32)
YARN = dict(rope_type="yarn", factor=4.0, original_max_position_embeddings=64)
LONGROPE = dict(type="longrope", short_factor=[1.0, 1.1, 1.3], long_factor=[1.5, 3.0, 6.0])

GEMMA = dict(
    hidden_activation="gelu_pytorch_tanh", head_dim=16, query_pre_attn_scalar=11, sliding_window=8,
)
GEMMA3 = dict(
    model_type="gemma3_text", **GEMMA, sliding_window_pattern=3, rope_local_base_freq=50.0,
    rope_scaling=dict(rope_type="linear", factor=2.0),
)
SIGLIP = dict(hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=1, image_size=4, patch_size=2)
QWEN3_5 = dict(
    model_type="qwen3_5_text", num_hidden_layers=4, full_attention_interval=2, head_dim=16, linear_num_key_heads=2,
    linear_num_value_heads=4, linear_key_head_dim=8, linear_value_head_dim=12, linear_conv_kernel_dim=4,
    rope_parameters=dict(rope_type="default", rope_theta=100.0, partial_rotary_factor=0.5, mrope_section=[2, 1, 1], mrope_interleaved=True),
)
QWEN_VISION = dict(
    depth=1, hidden_size=8, intermediate_size=8, num_heads=1, out_hidden_size=32, patch_size=2, num_position_embeddings=4,
)

# Settings are written as transformers 4 wrote them. Models in NEW_STYLE keep what this version saves.
MODELS = {
    "llama": dict(model_type="llama", torch_dtype="float32"),
    "llama-llama3": dict(model_type="llama", head_dim=16, rope_theta=500.0, rope_scaling=LLAMA3, tie_word_embeddings=False),
    "llama-linear": dict(model_type="llama", num_key_value_heads=4, rope_scaling=dict(type="linear", factor=3.0)),
    "llama-yarn": dict(model_type="llama", head_dim=16, rope_scaling=YARN, attention_bias=True, mlp_bias=True, torch_dtype="float16"),
    "granite": dict(model_type="granite", **GRANITE),
    "granitemoehybrid": dict(
        model_type="granitemoehybrid", **GRANITE, hidden_size=64, shared_intermediate_size=64, num_key_value_heads=1,
        layer_types=["attention"] * 3, num_local_experts=0, num_experts_per_tok=0, position_embedding_type="rope",
        mamba_n_heads=8, mamba_d_head=16, attention_bias=False,
    ),
    "mistral": dict(model_type="mistral", sliding_window=8, tie_word_embeddings=False),
    # As in the published models: a window that is switched off, and more rows than the tokenizer has tokens.
    "qwen2": dict(model_type="qwen2", use_sliding_window=False, sliding_window=8, max_window_layers=1, vocab_size=320),
    "qwen2-sliding": dict(model_type="qwen2", use_sliding_window=True, sliding_window=8, max_window_layers=1),
    "qwen3": dict(model_type="qwen3", head_dim=16),
    "gpt2": dict(model_type="gpt2", n_embd=32, n_head=4, n_layer=3, n_positions=256, layer_norm_epsilon=1e-3),
    "gemma2": dict(model_type="gemma2", **GEMMA, attn_logit_softcapping=3.0, final_logit_softcapping=6.0),
    "gemma3": dict(GEMMA3),
    "gemma3-text": dict(GEMMA3, num_key_value_heads=1),
    "qwen3_5": dict(QWEN3_5),
    "smollm3": dict(model_type="smollm3", no_rope_layers=[1, 0, 1]),
    "phi3": dict(model_type="phi3", sliding_window=8, tie_word_embeddings=False),
    # As in Phi-4-mini. The reply passes the trained context, where the frequencies change.
    "phi3-longrope": dict(model_type="phi3", partial_rotary_factor=0.75, original_max_position_embeddings=26, rope_scaling=LONGROPE),
    "olmo2": dict(model_type="olmo2", tie_word_embeddings=False),
    "qwen3_moe": dict(
        model_type="qwen3_moe", head_dim=16, num_experts=9, num_experts_per_tok=2, moe_intermediate_size=16,
        norm_topk_prob=True, mlp_only_layers=[1],
    ),
}
# As published, these language models sit inside a vision-language wrapper.
WRAPPERS = {
    "gemma3": dict(model_type="gemma3", vision_config=dict(model_type="siglip_vision_model", **SIGLIP), mm_tokens_per_image=1),
    "qwen3_5": dict(model_type="qwen3_5", vision_config=QWEN_VISION, tie_word_embeddings=True),
}
NEW_STYLE = {"llama-yarn", "granite", "qwen3", "gemma3-text", "qwen3_5"}
SHARDED = {"llama-llama3"}


def write_json(path, value, **options):
    path.write_text(json.dumps(value, **options) + "\n", encoding="utf-8")


def randomise(model):
    """Weights that keep activations near 1, with gains and biases far from their usual 1 and 0."""
    family = model.config.model_type
    for name, weight in model.named_parameters():
        if "norm" in name or re.search(r"ln_.\.weight", name):
            weight.uniform_(0.5, 1.5)
            if family.startswith(("gemma", "qwen3_5")) and "linear_attn" not in name:
                weight -= 1
        elif name.endswith("A_log"):
            # Slow enough that the state remembers the whole prompt.
            weight.uniform_(-4, 0)
        elif "conv1d" in name:
            weight.normal_(0, 0.6)
        elif weight.ndim == 1 and not name.endswith("bias"):
            weight.normal_(0, 0.3)
        elif family.startswith("gemma") and "embed" in name:
            weight.normal_(0, 0.1)
        elif name.endswith("bias"):
            weight.normal_(0, 0.3)
        elif "wpe" in name:
            weight.normal_(0, 2)
        elif re.search("embed|lm_head|wte", name):
            weight.normal_(0, 0.3 / (getattr(model.config, "embedding_multiplier", 1) ** 0.5))
        else:
            weight.normal_(0, 1.2 / weight.shape[-1] ** 0.5)


def save_checkpoint(name, tokenizer):
    """Saves a model, then loads it back in f32, so that expected values come from the files alone."""
    folder = OUT / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    ends = dict(bos_token_id=None, pad_token_id=None, eos_token_id=tokenizer.token_to_id("<|im_end|>"))
    settings = {**BASE, **ends, **MODELS[name]}
    if name == "gpt2":
        settings = {key: settings[key] for key in [*ends, *MODELS[name], "vocab_size", "torch_dtype"]}
    if "rope_parameters" in settings:
        del settings["rope_theta"], settings["rope_scaling"]
    if name in WRAPPERS:
        settings = dict(WRAPPERS[name], text_config=settings, torch_dtype=settings["torch_dtype"])
    write_json(folder / "config.json", settings)
    auto = AutoModelForImageTextToText if name in WRAPPERS else AutoModelForCausalLM
    model = auto.from_config(AutoConfig.from_pretrained(folder))
    randomise(model)
    model.to(getattr(torch, settings["torch_dtype"]))
    model.save_pretrained(folder, max_shard_size="50KB" if name in SHARDED else "1GB")
    if name not in NEW_STYLE:
        write_json(folder / "config.json", {"architectures": [type(model).__name__], **settings}, indent=2)
    tiny_tokenizer.save(tokenizer, folder, template_in_config=name not in NEW_STYLE)
    return auto.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager").eval()


def blocks_of(model):
    return model.transformer.h if hasattr(model, "transformer") else model.get_decoder().layers


def first(block, *names):
    return next(getattr(block, name) for name in names if hasattr(block, name))


@contextmanager
def hooked(model, visit):
    """Calls visit(hook name, activation) at every hook. Changing the activation in place steers the model."""
    scale = getattr(model.config, "residual_multiplier", 1)
    handles = []

    def before(module, name):
        handles.append(module.register_forward_pre_hook(lambda _, args: visit(name, args[0][0])))

    def after(module, name, index=0, times=1):
        def hook(_module, _args, output):
            value = (output[index] if isinstance(output, tuple) else output)[0]
            visit(name, value if times == 1 else value * times)

        handles.append(module.register_forward_hook(hook))

    for i, block in enumerate(blocks_of(model)):
        mixer = first(block, "self_attn", "attn", "linear_attn")
        has_post_norms = hasattr(block, "post_feedforward_layernorm")
        before(block, f"blocks.{i}.hook_resid_pre")
        if not hasattr(block, "linear_attn"):
            after(mixer, f"blocks.{i}.attn.hook_pattern", index=1)
        before(first(mixer, "o_proj", "c_proj", "out_proj"), f"blocks.{i}.attn.hook_z")
        after(block.post_attention_layernorm if has_post_norms else mixer, f"blocks.{i}.hook_attn_out", times=scale)
        mlp_entry = ["pre_feedforward_layernorm", "mlp"] if has_post_norms else ["post_attention_layernorm", "ln_2"]
        before(first(block, *mlp_entry), f"blocks.{i}.hook_resid_mid")
        after(first(block, "post_feedforward_layernorm", "shared_mlp", "mlp"), f"blocks.{i}.hook_mlp_out", times=scale)
        after(block, f"blocks.{i}.hook_resid_post")
    try:
        yield
    finally:
        for handle in handles:
            handle.remove()


def logits_of(model, ids):
    return model(torch.tensor([ids]), use_cache=False).logits[0]


def decode(model, ids, count):
    """Greedy tokens, ignoring eos, from a whole forward pass for each. None if two logits nearly tie."""
    result = dict(greedy=[], entropy=[], logprob=[])
    for _ in range(count):
        logprobs = logits_of(model, ids + result["greedy"])[-1].double().log_softmax(-1)
        (best, second), (token, _) = logprobs.topk(2)
        if best - second < MARGIN:
            return None
        result["greedy"].append(token.item())
        result["entropy"].append(round(-(logprobs.exp() * logprobs).sum().item(), 7))
        result["logprob"].append(round(best.item(), 7))
    return result


def activations(model, ids):
    seen = {}
    with hooked(model, lambda name, value: seen.update({name: value.clone().contiguous()})):
        seen["logits"] = logits_of(model, ids)
    for i in range(len(blocks_of(model))):
        at = lambda hook: seen[f"blocks.{i}.hook_{hook}"]
        torch.testing.assert_close(at("resid_pre") + at("attn_out"), at("resid_mid"))
        torch.testing.assert_close(at("resid_mid") + at("mlp_out"), at("resid_post"))
    return seen


def attention_to_span(model, ids, greedy):
    """The last block's weights on a span of the prompt, [queries][heads][keys], from each position that predicts a token."""
    hook, start, end = f"blocks.{len(blocks_of(model)) - 1}.attn.hook_pattern", 14, 19
    weights = torch.stack([activations(model, ids + greedy[:count])[hook][:, -1, start:end] for count in range(len(greedy))])
    return {"hook": hook, "from": start, "to": end, "weights": weights.double().round(decimals=6).tolist()}


def steering(steer, prompt_tokens):
    """A visitor for `hooked` that applies interventions as lib/model/types.ts defines them."""

    def visit(name, h):
        norms = h.norm(dim=-1, keepdim=True)
        for one in (one for one in steer if one["hook"] == name):
            where = one.get("positions", "all")
            named = {"all": slice(None), "prompt": slice(prompt_tokens), "reply": slice(prompt_tokens - 1, None)}
            rows = torch.arange(len(h))[named[where] if isinstance(where, str) else slice(where["from"], where["to"])]
            chosen = torch.isin(torch.arange(h.shape[1]) * HEADS // h.shape[1], torch.tensor(one.get("heads", range(HEADS))))
            if one.get("kind") in ("patch", "ablate"):
                values = torch.tensor(one["values"]["data"]).reshape(one["values"]["shape"]) if "values" in one else 0.0
                h[rows] = torch.where(chosen, values, h[rows])
                continue
            direction = torch.tensor(one["direction"]) * chosen
            unit = direction / direction.norm()
            if one.get("kind") == "project-out":
                h[rows] -= (h[rows] @ unit)[:, None] * unit
            elif one.get("relative"):
                rows = rows[rows > 0]
                h[rows] += one.get("strength", 1) * norms[rows] * unit
            else:
                h[rows] += one.get("strength", 1) * direction

    return visit


def intervention_cases(width):
    def vector(size=width):
        return [round(x, 3) for x in torch.randn(size).tolist()]

    def add(hook, **options):
        return dict(hook=f"blocks.{hook}", direction=vector(), **options)

    def project(hook, **options):
        return add(hook, kind="project-out", **options)

    def patch(hook, rows=None, **options):
        values = dict(shape=[rows, width] if rows else [width], data=vector((rows or 1) * width))
        return dict(hook=f"blocks.{hook}", kind="patch", values=values, **options)

    def span(start, end):
        return {"from": start, "to": end}

    cases = {}
    for hook in ["hook_resid_pre", "hook_resid_mid", "hook_resid_post", "hook_attn_out", "hook_mlp_out", "attn.hook_z"]:
        cases[f"add at {hook}"] = [add(f"1.{hook}", strength=0.7)]
        cases[f"relative add at {hook}"] = [add(f"1.{hook}", strength=-0.6, relative=True)]
        cases[f"project out at {hook}"] = [project(f"1.{hook}")]
        cases[f"patch rows at {hook}"] = [patch(f"1.{hook}", rows=4, positions=span(13, 17))]
    for label, where in [("all", "all"), ("prompt", "prompt"), ("reply", "reply"), ("a span", span(2, 11))]:
        cases[f"add on {label}"] = [add("0.hook_resid_post", positions=where)]
        cases[f"relative add on {label}"] = [add("0.hook_resid_post", strength=0.5, relative=True, positions=where)]
        cases[f"project out on {label}"] = [project("0.hook_resid_post", positions=where)]
        cases[f"patch one vector on {label}"] = [patch("0.hook_mlp_out", positions=where)]
    cases["add on the embeddings"] = [add("0.hook_resid_pre", strength=0.2)]
    cases["add before the final norm"] = [add("2.hook_resid_post")]
    cases["patch every row of the prompt"] = [patch("1.hook_attn_out", rows=PROMPT_TOKENS, positions="prompt")]
    site = "1.hook_resid_post"
    cases["two relative adds use the first norm"] = [add(site, strength=s, relative=True) for s in (0.9, -0.7)]
    cases["add, then project out"] = [add(site, strength=2), project(site)]
    cases["project out, then add"] = cases["add, then project out"][::-1]
    cases["two projections in turn"] = [project(site), project(site)]
    cases["patch, then relative add"] = [patch(site, rows=3, positions=span(17, 20)), add(site, strength=0.5, relative=True)]
    cases["several hooks and positions"] = [
        add("0.hook_resid_mid", strength=0.5, positions=span(2, 3)),
        add("0.hook_resid_mid", strength=0.5, positions=span(10, 11)),
        project("1.attn.hook_z", positions="prompt"),
        patch("1.hook_mlp_out", rows=2, positions=span(5, 7)),
        add("2.hook_resid_pre", strength=0.4, relative=True, positions="reply"),
    ]
    z = "1.attn.hook_z"
    cases["ablate an MLP"] = [dict(kind="ablate", hook="blocks.1.hook_mlp_out")]
    cases["ablate two heads"] = [dict(kind="ablate", hook=f"blocks.{z}", heads=[0, 2])]
    cases["patch one head"] = [patch(z, rows=4, positions=span(16, 20), heads=[3])]
    cases["add to one head, and project out of another"] = [add(z, heads=[1]), project(z, heads=[2])]
    return cases


def random_ids():
    return torch.randint(256, (PROMPT_TOKENS,)).tolist()


def interventions(model):
    for name, steer in intervention_cases(model.config.hidden_size).items():
        reply = None
        with hooked(model, steering(steer, PROMPT_TOKENS)):
            while not reply:
                ids = random_ids()
                reply = decode(model, ids, 6)
            last = logits_of(model, ids)[-1]
        assert (last - logits_of(model, ids)[-1]).abs().max() > 0.01, f"{name} changes too little to test"
        last_logits = [round(x, 6) for x in last.tolist()]
        yield dict(name=name, steer=steer, ids=ids, greedy=reply["greedy"], logprob=reply["logprob"], lastLogits=last_logits)


def main():
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    tokenizer = tiny_tokenizer.train()
    for seed, name in enumerate(MODELS):
        if sys.argv[1:] and name not in sys.argv:
            continue
        torch.manual_seed(seed)
        model = save_checkpoint(name, tokenizer)
        for _ in range(200):
            ids = random_ids()
            reply = decode(model, ids, 12)
            # A model that repeats one token would hide a broken cache.
            if reply and len(set(reply["greedy"])) >= 6:
                break
        else:
            raise RuntimeError(f"no prompt gives {name} a varied reply")
        save_file(activations(model, ids), OUT / name / "expected.safetensors")
        write_json(OUT / name / "expected.json", dict(ids=ids, **reply, attention=attention_to_span(model, ids, reply["greedy"])))
        if name == "llama":
            write_json(OUT / name / "interventions.json", list(interventions(model)), separators=(",", ":"))
        print(name, reply["greedy"])


if __name__ == "__main__":
    main()

"""Saves PEFT adapters for some of the tiny checkpoints, with the logits that PEFT gives. Needs peft 0.22.0."""

import json
import shutil

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, AutoModelForImageTextToText

from tiny_models import OUT as MODELS, WRAPPERS, logits_of, write_json

OUT = MODELS.parent / "adapters"

ADAPTERS = {
    "plain": ("llama", dict(target_modules=["q_proj", "v_proj"])),
    "patterns": ("qwen2", dict(
        target_modules="all-linear", use_rslora=True, bias="all", rank_pattern={"k_proj": 3},
        alpha_pattern={r"layers\.1\.mlp\.up_proj": 1, "up_proj": 7},
    )),
    "dora": ("granitemoehybrid", dict(target_modules=["o_proj", "input_linear"], use_dora=True)),
    "embeddings": ("llama", dict(target_modules=["embed_tokens", "down_proj"], modules_to_save=["lm_head"])),
    "transposed": ("gpt2", dict(target_modules=["c_attn", "c_fc", "c_proj"], fan_in_fan_out=True, use_dora=True)),
    "wrapped": ("qwen3_5", dict(target_modules="all-linear")),
}


def base_model(name):
    auto = AutoModelForImageTextToText if name in WRAPPERS else AutoModelForCausalLM
    return auto.from_pretrained(MODELS / name, dtype=torch.float32, attn_implementation="eager")


def main():
    torch.set_grad_enabled(False)
    shutil.rmtree(OUT, ignore_errors=True)
    for seed, (name, (base, options)) in enumerate(ADAPTERS.items()):
        torch.manual_seed(seed)
        folder = OUT / name
        model = get_peft_model(base_model(base), LoraConfig(r=2, lora_alpha=3, **options))
        for weight in model.parameters():
            if weight.requires_grad:
                weight += 0.1 * torch.randn_like(weight)
        model.save_pretrained(folder, save_embedding_layers=False)
        (folder / "README.md").unlink()

        ids = json.loads((MODELS / base / "expected.json").read_text())["ids"][:6]
        logits = logits_of(PeftModel.from_pretrained(base_model(base), folder).eval(), ids)
        assert (logits - logits_of(base_model(base).eval(), ids)).abs().max() > 0.1
        save_file({"logits": logits.contiguous()}, folder / "expected.safetensors")
        write_json(folder / "expected.json", dict(base=base, ids=ids))
        config = json.loads((folder / "adapter_config.json").read_text())
        config.update(base_model_name_or_path=f"tiny/{base}", target_modules=sorted(config["target_modules"]))
        write_json(folder / "adapter_config.json", config, indent=2)


if __name__ == "__main__":
    main()

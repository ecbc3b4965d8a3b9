"""Writes a Hugging Face checkpoint as a Q8_0 (or F16) GGUF file for llama.cpp.

    pip install gguf safetensors torch
    python bench/to_gguf.py MODEL_FOLDER OUT.gguf [--type F16]

It covers what the benchmark and the tests use, SmolLM2, Granite 3 and dense Granite 4.0, and refuses anything else.
"""

import argparse
import json
from pathlib import Path

import gguf
from safetensors import safe_open

# By model_type: llama.cpp's architecture, and its name for the rules that split text before BPE.
FAMILIES = {"llama": ("llama", "smollm"), "granitemoehybrid": ("granite", "dbrx"), "granite": ("granite", "refact")}


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def unsupported(config, tokenizer):
    if config["model_type"] not in FAMILIES:
        return f"model_type {config['model_type']}"
    if config.get("num_local_experts") or "mamba" in config.get("layer_types", []):
        return "a model with experts or Mamba layers"
    for key in ("rope_scaling", "rope_parameters", "attention_bias", "mlp_bias"):
        if config.get(key):
            return key
    if config["model_type"] == "llama" and "Digits" not in json.dumps(tokenizer["pre_tokenizer"]):
        return "a Llama tokenizer other than SmolLM2's"
    return None


def add_settings(writer, config):
    heads = config["num_attention_heads"]
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config.get("shared_intermediate_size", config["intermediate_size"]))
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if writer.arch == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def add_tokenizer(writer, folder, config, tokenizer):
    entries = {i: (text, gguf.TokenType.NORMAL) for text, i in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        entries[added["id"]] = (added["content"], kind)
    listed = [entries.get(i, (f"[PAD{i}]", gguf.TokenType.UNUSED)) for i in range(config["vocab_size"])]
    merges = tokenizer["model"]["merges"]
    template = folder / "chat_template.jinja"

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(FAMILIES[config["model_type"]][1])
    writer.add_token_list([text for text, _ in listed])
    writer.add_token_types([kind for _, kind in listed])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if template.exists():
        writer.add_chat_template(template.read_text(encoding="utf-8"))
    else:
        writer.add_chat_template(read_json(folder / "tokenizer_config.json")["chat_template"])


def interleave(weight, heads):
    """transformers rotates the two halves of a head against each other, llama.cpp neighbouring pairs."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def read_tensors(folder, config):
    """Every tensor in f32, under Llama's names."""
    for shard in sorted(folder.glob("*.safetensors")):
        with safe_open(shard, "pt") as file:
            for name in file.keys():
                weight = file.get_tensor(name).float().numpy()
                if "q_proj" in name:
                    yield name, interleave(weight, config["num_attention_heads"])
                elif "k_proj" in name:
                    yield name, interleave(weight, config["num_key_value_heads"])
                elif "shared_mlp.input_linear" in name:
                    half = len(weight) // 2
                    yield name.replace("shared_mlp.input_linear", "mlp.gate_proj"), weight[:half]
                    yield name.replace("shared_mlp.input_linear", "mlp.up_proj"), weight[half:]
                else:
                    yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weight


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--type", choices=["Q8_0", "F16"], default="Q8_0")
    args = parser.parse_args()
    stored = gguf.GGMLQuantizationType[args.type]
    for pattern in ("config.json", "tokenizer.json", "*.safetensors"):
        if not any(args.folder.glob(pattern)):
            parser.error(f"{args.folder} has no {pattern}")
    config = read_json(args.folder / "config.json")
    tokenizer = read_json(args.folder / "tokenizer.json")
    if reason := unsupported(config, tokenizer):
        parser.error(f"{reason} is not supported")

    writer = gguf.GGUFWriter(args.out, FAMILIES[config["model_type"]][0])
    writer.add_name(args.out.stem)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{args.type}"])
    add_settings(writer, config)
    add_tokenizer(writer, args.folder, config, tokenizer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weight in read_tensors(args.folder, config):
        target = names.get_name(name, try_suffixes=(".weight",))
        if target is None:
            parser.error(f"llama.cpp has no place for the tensor {name}")
        if weight.ndim == 1:
            writer.add_tensor(target, weight)
        else:
            writer.add_tensor(target, gguf.quantize(weight, stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()

"""Writes small SAEs in each format with the format's own tools, and what SAELens makes of them.

Writes test/fixtures/interpret/imports/. Run from the repository's root, once with sae-lens 5.11.0 (for the old
configs) and then with sae-lens 6.57.2 (for the rest). The second run checks that it agrees with the first.
"""
import json
from pathlib import Path
from unittest.mock import patch

import numpy as np
import sae_lens
import torch
from safetensors.torch import load_file, save_file

ROOT = Path("test/fixtures/interpret/imports")
EXPECTED = ROOT / "expected.json"
WIDTH, LATENTS, HOOK = 6, 10, "blocks.1.hook_resid_post"
torch.set_grad_enabled(False)
torch.manual_seed(0)
INPUTS = 2 * torch.randn(8, WIDTH) + 0.5
cases = {}


def results(sae):
    latents = sae.float().encode(INPUTS)
    return {"latents": latents.flatten().tolist(), "rebuilt": sae.decode(latents).flatten().tolist()}


def randomise(sae):
    for name, weight in sae.named_parameters():
        weight.copy_(torch.rand_like(weight) * 2 if name == "threshold" else torch.randn_like(weight) / 2)
    return sae


def old_configs():
    shared = dict(
        d_in=WIDTH, d_sae=LATENTS, architecture="standard", activation_fn_str="relu", apply_b_dec_to_input=True,
        finetuning_scaling_factor=False, context_size=16, model_name="tiny", hook_name=HOOK, hook_layer=1,
        hook_head_index=None, prepend_bos=True, dataset_path="none", dataset_trust_remote_code=False,
        normalize_activations="none", dtype="float32", device="cpu", sae_lens_training_version="5.11.0",
    )
    for name, changes in {
        "standard": {},
        "gated": dict(architecture="gated", apply_b_dec_to_input=False),
        "jumprelu": dict(architecture="jumprelu"),
        "topk": dict(activation_fn_str="topk", activation_fn_kwargs={"k": 4}, normalize_activations="layer_norm"),
    }.items():
        sae = randomise(sae_lens.SAE(sae_lens.SAEConfig.from_dict({**shared, **changes})))
        sae.save_model(str(ROOT / f"old-{name}"))
        cases[f"old-{name}"] = {"format": "SAELens", "hook": HOOK, **results(sae)}


def new_configs():
    for name, (kind, changes) in {
        "standard": ("Standard", dict(normalize_activations="constant_norm_rescale")),
        "gated": ("Gated", {}),
        "jumprelu": ("JumpReLU", dict(dtype="bfloat16", apply_b_dec_to_input=False)),
        "topk": ("TopK", dict(k=3, rescale_acts_by_decoder_norm=True)),
    }.items():
        metadata = sae_lens.saes.sae.SAEMetadata(hook_name=HOOK, model_name="tiny")
        config = getattr(sae_lens, f"{kind}SAEConfig")(d_in=WIDTH, d_sae=LATENTS, metadata=metadata, **changes)
        randomise(getattr(sae_lens, f"{kind}SAE")(config)).save_model(ROOT / f"new-{name}")
        sae = sae_lens.SAE.load_from_disk(ROOT / f"new-{name}", dtype="float32")
        cases[f"new-{name}"] = {"format": "SAELens", "hook": HOOK, **results(sae)}


def through_hub_loader(loader, repo, path, format):
    """Runs SAELens's loader for a hub repository, on our files in place of downloads."""
    from sae_lens.loading import pretrained_sae_loaders as loaders

    def download(repo_id, filename, subfolder="", **_):
        return str(ROOT / repo_id.split("/")[1] / subfolder / filename)

    def shapes(repo_id, filename):
        return {name: list(tensor.shape) for name, tensor in load_file(download(repo_id, filename)).items()}

    def converter(*_, **__):
        sizes = {"d_in": WIDTH, "d_sae": LATENTS}
        return getattr(loaders, loader)(f"lab/{repo}", path, cfg_overrides=sizes)[:2]

    with patch.object(loaders, "hf_hub_download", download), patch.object(loaders, "get_safetensors_tensor_shapes", shapes):
        sae = sae_lens.SAE.load_from_disk("", converter=converter)
    cases[f"{repo}/{path}"] = {"format": format, "hook": sae.cfg.metadata.hook_name, **results(sae)}


def weights(**extra):
    shapes = {"W_enc": (WIDTH, LATENTS), "W_dec": (LATENTS, WIDTH), "b_enc": (LATENTS,), "b_dec": (WIDTH,)}
    return {**{name: torch.randn(shape) / 2 for name, shape in shapes.items()}, **extra}


def folder(*parts):
    path = ROOT.joinpath(*parts)
    path.mkdir(parents=True, exist_ok=True)
    return path


def gemma_scope():
    path = "layer_1/width_16k/average_l0_3"
    for site, save in {"res": np.savez, "mlp": np.savez_compressed}.items():
        repo = f"gemma-scope-2b-pt-{site}"
        arrays = {name: tensor.numpy() for name, tensor in weights(threshold=torch.rand(LATENTS)).items()}
        arrays["W_dec"] = np.asfortranarray(arrays["W_dec"])
        # With this limit, Python writes the ZIP64 records that the 15 GB files have.
        with patch("zipfile.ZIP64_LIMIT", 100 if site == "res" else 2**31):
            save(folder(repo, path) / "params.npz", **arrays)
        through_hub_loader("gemma_2_sae_huggingface_loader", repo, path, "Gemma Scope")

    repo, path = "gemma-scope-2-270m-it", "resid_post/layer_1_width_16k_l0_small"
    tensors = {name.lower(): tensor for name, tensor in weights(threshold=torch.rand(LATENTS)).items()}
    save_file(tensors, folder(repo, path) / "params.safetensors")
    config = {"architecture": "jump_relu", "model_name": "google/gemma-3-270m-it", "hf_hook_point_in": "model.layers.1.output"}
    (folder(repo, path) / "config.json").write_text(json.dumps(config))
    through_hub_loader("gemma_3_sae_huggingface_loader", repo, path, "Gemma Scope 2")


def qwen_scope():
    repo = "SAE-Res-Qwen3-8B-Base-W64K-L0_3"
    for layer in (0, 1):
        tensors = weights()
        # Transposed views, which torch.save keeps as strides.
        tensors.update(W_enc=tensors["W_enc"].T, W_dec=tensors["W_dec"].T)
        if layer:
            tensors.update(W_dec=tensors["W_dec"].contiguous(), b_dec=torch.randn(2 * WIDTH + 3)[3::2])
            tensors = torch.nn.ParameterDict(tensors).state_dict(keep_vars=True)
        torch.save(tensors, folder(repo) / f"layer{layer}.sae.pt")
        through_hub_loader("qwen_scope_sae_huggingface_loader", repo, f"layer{layer}.sae.pt", "Qwen-Scope")


def other_files():
    class Printer:
        def __reduce__(self):
            return print, ("This file ran code.",)

    values = torch.arange(6.0).reshape(2, 3) / 4
    types = {"half": values.half(), "brain": values.bfloat16(), "double": values.double(), "whole": values.int()}
    torch.save({**types, "step": 2**40, "repeated": torch.ones(1).expand(10**6, 10**6)}, ROOT / "types.pt", pickle_protocol=4)
    torch.save({"W_enc": Printer()}, ROOT / "code.pt")
    torch.save({"W_enc": values}, ROOT / "legacy.pt", _use_new_zipfile_serialization=False)
    np.savez(ROOT / "types.npz", half=values.half().numpy(), double=values.double().numpy(), pickled=np.array([{}]))


ROOT.mkdir(parents=True, exist_ok=True)
if sae_lens.__version__.startswith("5."):
    old_configs()
else:
    cases = {name: case for name, case in json.loads(EXPECTED.read_text())["cases"].items() if name.startswith("old-")}
    for name, case in cases.items():
        assert np.allclose(results(sae_lens.SAE.load_from_disk(ROOT / name))["latents"], case["latents"], atol=1e-5), name
    new_configs()
    gemma_scope()
    qwen_scope()
    other_files()
for case in cases.values():
    case.update({part: [round(value, 6) for value in case[part]] for part in ("latents", "rebuilt")})
EXPECTED.write_text(json.dumps({"inputs": INPUTS.flatten().tolist(), "cases": cases}))

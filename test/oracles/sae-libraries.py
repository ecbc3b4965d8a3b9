"""Writes small SAEs with sparsify, dictionary_learning and SAELens (AbsTopK), and what each library makes of its own.

Adds to test/fixtures/interpret/imports/, after sae-imports.py. Run from the repository's root, with
eai-sparsify 1.3.3, dictionary-learning 0.1.0 and sae-lens 6.60.9.
"""
import json
import os
import shutil
from pathlib import Path

os.environ["SPARSIFY_DISABLE_TRITON"] = "1"

import sae_lens
import torch
from dictionary_learning.dictionary import AutoEncoderNew
from dictionary_learning.trainers import batch_top_k, gdm, jumprelu, matryoshka_batch_top_k, standard, top_k
from dictionary_learning.utils import load_dictionary
from sparsify import SparseCoder, SparseCoderConfig

ROOT = Path("test/fixtures/interpret/imports")
WIDTH, LATENTS, HOOK = 6, 10, "blocks.1.hook_resid_post"
INPUTS = torch.tensor(json.loads((ROOT / "expected.json").read_text())["inputs"]).reshape(-1, WIDTH)
torch.set_grad_enabled(False)
torch.manual_seed(0)
cases = {}


def randomise(sae):
    for name, weight in sae.state_dict().items():
        if weight.is_floating_point():
            weight.copy_(torch.rand_like(weight) + 0.5 if name == "threshold" else torch.randn_like(weight) / 2)
    return sae


def record(name, format, latents, rebuilt, hook=HOOK):
    rounded = lambda tensor: [round(value, 6) for value in tensor.flatten().tolist()]
    cases[name] = {"format": format, "hook": hook, "latents": rounded(latents), "rebuilt": rounded(rebuilt)}


for module, hook, config in [
    ("layers.1", HOOK, SparseCoderConfig(num_latents=LATENTS, k=3)),
    ("layers.1.mlp", "blocks.1.hook_mlp_out", SparseCoderConfig(expansion_factor=2, k=7, normalize_decoder=False)),
]:
    randomise(SparseCoder(WIDTH, config)).save_to_disk(ROOT / "sparsify" / module)
    sae = SparseCoder.load_from_disk(ROOT / "sparsify" / module)
    output = sae(INPUTS)
    latents = torch.zeros(len(INPUTS), sae.num_latents).scatter(1, output.latent_indices, output.latent_acts)
    record(f"sparsify/{module}", "sparsify", latents, output.sae_out, hook)

shared = dict(
    steps=20000, activation_dim=WIDTH, dict_size=LATENTS, layer=1, lm_name="tiny", device="cpu",
    submodule_name="resid_post_layer_1",
)
trainers = [
    standard.StandardTrainer(**shared),
    gdm.GatedSAETrainer(**shared),
    jumprelu.JumpReluTrainer(**shared),
    top_k.TopKTrainer(k=3, **shared),
    batch_top_k.BatchTopKTrainer(k=3, **shared),
    matryoshka_batch_top_k.MatryoshkaBatchTopKTrainer(k=3, group_fractions=[0.5, 0.5], **shared),
]
trained = [(trainer.config, trainer.ae) for trainer in trainers]
trained.append(({**trainers[0].config, "dict_class": "AutoEncoderNew"}, AutoEncoderNew(WIDTH, LATENTS)))
for config, sae in trained:
    name = f"dictionary_learning/{config['dict_class']}"
    (ROOT / name).mkdir(parents=True, exist_ok=True)
    # As its trainSAE saves them.
    (ROOT / name / "config.json").write_text(json.dumps({"trainer": config, "buffer": {"io": "out"}}))
    torch.save({key: value.cpu() for key, value in randomise(sae).state_dict().items()}, ROOT / name / "ae.pt")
    sae, _ = load_dictionary(str(ROOT / name), "cpu")
    record(name, "dictionary_learning", sae.encode(INPUTS), sae(INPUTS))

metadata = sae_lens.saes.sae.SAEMetadata(hook_name=HOOK, model_name="tiny")
config = sae_lens.AbsTopKSAEConfig(d_in=WIDTH, d_sae=LATENTS, k=3, rescale_acts_by_decoder_norm=True, metadata=metadata)
randomise(sae_lens.AbsTopKSAE(config)).save_model(ROOT / "new-abstopk")
shutil.copytree(ROOT / "old-topk", ROOT / "old-signed", dirs_exist_ok=True)
old = json.loads((ROOT / "old-topk/cfg.json").read_text())
(ROOT / "old-signed/cfg.json").write_text(json.dumps({**old, "activation_fn_kwargs": {"k": 4, "signed": True}}))
for name in ("new-abstopk", "old-signed"):
    sae = sae_lens.SAE.load_from_disk(ROOT / name)
    latents = sae.encode(INPUTS)
    assert latents.min() < 0
    record(name, "SAELens", latents, sae.decode(latents))

(ROOT / "libraries.json").write_text(json.dumps(cases))

"""Trains SAELens's TopK SAE at each learning rate, and measures those and ours, all in SAELens.

Takes one JSON argument from bench/sae.mjs, and prints one JSON object last.
"""

import json
import sys
import time

import sae_lens
import torch
from sae_lens.config import SAETrainerConfig
from sae_lens.training.sae_trainer import SAETrainer
from safetensors.torch import load_file

job = json.loads(sys.argv[1])
torch.set_num_threads(job["threads"])
training, held_out = (load_file(job[part])["activations"] for part in ("training", "heldOut"))
samples, size = len(training) * job["epochs"], job["batchSize"]


def batches():
    while True:
        yield from training[torch.randperm(len(training))].split(size)


def trainer_for(rate, sparse, samples):
    """Set up for a short run as ours is: scaled inputs, a bias at their mean, our schedule and our patience."""
    torch.manual_seed(0)
    sae = sae_lens.TopKTrainingSAE(
        sae_lens.TopKTrainingSAEConfig(
            d_in=training.shape[1],
            d_sae=job["latents"],
            k=job["k"],
            normalize_activations="expected_average_only_in",
            use_sparse_activations=sparse,
        )
    )
    steps = samples // size
    config = SAETrainerConfig(
        total_training_samples=samples,
        train_batch_size_samples=size,
        lr=rate,
        lr_end=rate / 10,
        lr_warm_up_steps=steps // 20,
        lr_decay_steps=steps // 2,
        dead_feature_window=job["deadSteps"],
    )
    trainer = SAETrainer(config, sae, batches())
    scale = training.shape[1] ** 0.5 / training.norm(dim=-1).mean().item()
    trainer.activation_scaler.scaling_factor = scale
    sae.b_dec.data = training.mean(0) * scale
    return trainer


def timed_fit(trainer):
    start = time.process_time()
    sae = trainer.fit()
    return sae, time.process_time() - start


@torch.no_grad()
def measure(folder):
    sae = sae_lens.SAE.load_from_disk(folder)
    error, fired = 0, torch.zeros(job["latents"], dtype=torch.bool)
    for rows in held_out.split(2048):
        latents = sae.encode(rows)
        error += (sae.decode(latents) - rows).square().sum().item()
        fired |= (latents > 0).any(0)
    variance = (held_out - held_out.mean(0)).square().sum().item()
    return {"explainedVariance": 1 - error / variance, "deadShare": 1 - fired.float().mean().item()}


# SAELens has a dense and a sparse decoder. After a warm-up, a few steps of each show which is faster here.
pace = {sparse: timed_fit(trainer_for(1e-3, sparse, 6 * size))[1] for sparse in (False, False, True)}
sparse = min(pace, key=pace.get)
runs = []
for rate in job["rates"]:
    sae, seconds = timed_fit(trainer_for(rate, sparse, samples))
    folder = f"{job['folder']}/saelens-{rate}"
    sae.save_inference_model(folder)
    runs.append({"rate": rate, "seconds": seconds, **measure(folder)})
    print(runs[-1], file=sys.stderr, flush=True)
print(json.dumps({"version": sae_lens.__version__, "sparse": sparse, "ours": measure(job["ours"]), "runs": runs}))

"""Has affect-lab train and save an SAE, then records what SAELens makes of that folder.

Writes test/fixtures/interpret/sae/ and sae-lens.json. Needs sae-lens. Build, and run from the repository's root.
"""
import json
import subprocess

import sae_lens
import torch

FOLDER = "test/fixtures/interpret/sae"
SAVE = """
import { saveSae, trainSae } from "./dist/interpret/sae/index.js";
import { planted, source } from "./test/helpers/sae.mjs";
const sae = await trainSae(planted(1000).activations, { source, latents: 40, k: 3 });
await saveSae(sae, process.argv[1], { tokens: 1000 });
console.log(JSON.stringify([...planted(8).activations.data]));
"""

inputs = json.loads(subprocess.check_output(["node", "--input-type=module", "-e", SAVE, FOLDER]))
sae = sae_lens.SAE.load_from_disk(FOLDER)
with torch.no_grad():
    latents = sae.encode(torch.tensor(inputs).reshape(8, -1))
    rebuilt = sae.decode(latents)
result = {
    "saeLens": sae_lens.__version__,
    "kind": type(sae).__name__,
    "hook": sae.cfg.metadata.hook_name,
    "inputs": inputs,
    "latents": [round(v, 5) for v in latents.flatten().tolist()],
    "rebuilt": [round(v, 5) for v in rebuilt.flatten().tolist()],
}
with open("test/fixtures/interpret/sae-lens.json", "w") as file:
    json.dump(result, file)

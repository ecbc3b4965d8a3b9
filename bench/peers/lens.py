"""TransformerLens's patching sweeps, for bench/patching.mjs. Arguments: model, threads."""

import json
import os
import sys
import time
from importlib.metadata import version

os.environ["TQDM_DISABLE"] = "1"

import torch
from transformer_lens import patching
from transformer_lens.model_bridge import TransformerBridge

SWEEPS = {
    "hook_resid_pre": patching.get_act_patch_resid_pre,
    "attn.hook_z": patching.get_act_patch_attn_head_out_all_pos,
}

torch.set_grad_enabled(False)
torch.set_num_threads(int(sys.argv[2]))
model = TransformerBridge.boot_transformers(sys.argv[1], device="cpu")
model.enable_compatibility_mode(disable_warnings=True)
model.run_with_cache(torch.arange(15)[None])
print(json.dumps({"description": f"TransformerLens {version('transformer-lens')}"}), flush=True)

for line in sys.stdin:
    job = json.loads(line)
    start, cpu_start = time.perf_counter(), time.process_time()
    _, cache = model.run_with_cache(torch.tensor([job["clean"]]))
    metric = lambda logits: logits[0, -1, job["answer"]] - logits[0, -1, job["against"]]
    values = SWEEPS[job["hook"]](model, torch.tensor([job["corrupt"]]), cache, metric)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    print(json.dumps({"seconds": seconds, "cpuSeconds": cpu_seconds, "values": values.tolist()}), flush=True)

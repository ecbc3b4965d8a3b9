"""Writes a control vector as repeng does, and has the gguf package read and rewrite one of ours.

Writes test/fixtures/interpret/{repeng,ours}.gguf. Needs gguf. Build, and run from the repository's root.
"""
import subprocess
import tempfile
from pathlib import Path

import gguf
import numpy as np

FOLDER = Path("test/fixtures/interpret")
EXPORT = """
import { exportControlVector } from "./dist/interpret/dials/index.js";
const info = { id: "lab/tiny", revision: "r1", shape: { family: "llama", blocks: 3, width: 5 } };
const steer = [1, 2].map((n) => ({ hook: `blocks.${n}.hook_resid_post`, direction: [1, 2, 3, 4, 5], strength: n }));
await exportControlVector({ info }, steer, process.argv[1]);
"""


def write(path, add_keys, directions):
    writer = gguf.GGUFWriter(path, "controlvector")
    writer.add_string("controlvector.model_hint", "llama")
    writer.add_uint32("controlvector.layer_count", len(directions))
    add_keys(writer)
    for block, direction in directions.items():
        writer.add_tensor(f"direction.{block}", np.float32(direction))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def other_types(writer):
    writer.add_array("notes", ["a", "é"])
    writer.add_array("nested", [[1, 2], [3]])
    writer.add_float64("x", 0.5)
    writer.add_bool("y", True)
    writer.add_custom_alignment(64)


def our_keys(writer):
    for key, value in dict(format="affect-lab/control-vector", version="1", model="lab/tiny", revision="r1").items():
        writer.add_string(f"affect_lab.{key}", value)


write(FOLDER / "repeng.gguf", other_types, {block: np.arange(5) / 4 - block for block in (2, 1)})
write(FOLDER / "ours.gguf", our_keys, {block: np.arange(1, 6) * block for block in (1, 2)})
with tempfile.TemporaryDirectory() as scratch:
    path = Path(scratch) / "exported.gguf"
    subprocess.run(["node", "--input-type=module", "-e", EXPORT, path], check=True)
    read = {tensor.name: tensor.data.tolist() for tensor in gguf.GGUFReader(path).tensors}
    assert read == {"direction.1": [1, 2, 3, 4, 5], "direction.2": [2, 4, 6, 8, 10]}, read
    assert path.read_bytes() == (FOLDER / "ours.gguf").read_bytes()

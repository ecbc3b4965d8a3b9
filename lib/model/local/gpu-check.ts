/**
 * Runs a small random model on the GPU and on the processor, and prints whether their logits agree. Like
 * gpu-probe.ts it is a process of its own.
 */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../formats/errors";
import { sizeOf, type Tensor, writeSafetensors } from "../../formats/safetensors";
import { range } from "../../formats/values";
import { normal, seededRandom } from "../../stats/random";
import { norm } from "../vectors";
import { wantedTensors } from "./checkpoint";
import type { GpuCheck } from "./device";
import { readArchitecture } from "./families";
import { loadModel, type LoadOptions } from "./load-model";

/** Wide enough for the kernels that real models get. */
const CONFIG = {
  model_type: "llama",
  hidden_size: 128,
  intermediate_size: 256,
  num_hidden_layers: 2,
  num_attention_heads: 2,
  num_key_value_heads: 1,
  vocab_size: 256,
};
/** The largest relative error. Rounding alone gives about a fifth of these, and a broken kernel about 1. */
const TOLERANCES = { f32: 1e-3, q8: 0.1 };

function writeModel(folder: string): void {
  const config = join(folder, "config.json");
  writeFileSync(config, JSON.stringify(CONFIG));
  const random = seededRandom("gpu check");
  const tensors = wantedTensors(readArchitecture(config)).map(({ name, shape }): [string, Tensor] => {
    const value = () => (shape.length > 1 ? normal(random) / Math.sqrt(shape[1]) : 1);
    return [name, { shape, data: Float32Array.from({ length: sizeOf(shape) }, value) }];
  });
  writeSafetensors(join(folder, "model.safetensors"), Object.fromEntries(tensors));
}

/** The logits of a prompt, and then of one more token, which reads the cache as a reply does. */
async function logitsOf(folder: string, options: LoadOptions): Promise<Float32Array> {
  const model = await loadModel(folder, options);
  try {
    const ids = range(0, 41);
    const prompt = await model.capture({ ids: ids.slice(0, -1) }, { hooks: ["logits"] });
    const next = await model.capture({ ids }, { hooks: ["logits"], pool: "last" });
    return Float32Array.from([prompt, next].flatMap(({ activations }) => [...activations.logits.data]));
  } finally {
    await model.close();
  }
}

async function check(): Promise<GpuCheck> {
  const folder = mkdtempSync(join(tmpdir(), "affect-lab-"));
  try {
    writeModel(folder);
    const exact = await logitsOf(folder, { device: "cpu", precision: "f32" });
    for (const precision of ["f32", "q8"] as const) {
      const found = await logitsOf(folder, { device: "gpu", precision });
      const error = norm(found.map((value, i) => value - exact[i])) / norm(exact);
      if (!(error <= TOLERANCES[precision]))
        return {
          problem: `its ${precision} logits differ from the processor's by ${(100 * error).toPrecision(2)}%`,
        };
    }
    return {};
  } catch (error) {
    return { problem: messageOf(error) };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

void check().then((result) => process.stdout.write(`\n${JSON.stringify(result)}`));

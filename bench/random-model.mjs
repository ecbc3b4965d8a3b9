/** Checkpoints of random weights, for shapes whose real weights are not at hand. */
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sizeOf } from "../dist/formats/safetensors.js";
import { wantedTensors } from "../dist/model/local/checkpoint.js";
import { readArchitecture } from "../dist/model/local/families/index.js";
import { normal, seededRandom } from "../dist/stats/random.js";

export const QWEN3_8B = {
  model_type: "qwen3",
  hidden_size: 4096,
  intermediate_size: 12_288,
  num_hidden_layers: 36,
  num_attention_heads: 32,
  num_key_value_heads: 8,
  head_dim: 128,
  vocab_size: 151_936,
  max_position_embeddings: 40_960,
  rope_theta: 1e6,
};

/** Every matrix repeats this many values. It is prime, so that no two rows are the same. */
const VALUES = 4_000_037;

const bf16 = (values) => Uint16Array.from(new Uint32Array(values.buffer), (bits) => bits >>> 16);

/** Writes `config.json` and bf16 weights into a folder, a piece at a time, and returns the folder. */
export function writeRandomModel(folder, config) {
  writeFileSync(join(folder, "config.json"), JSON.stringify(config));
  const tensors = wantedTensors(readArchitecture(join(folder, "config.json")));
  let end = 0;
  const entries = tensors.map(({ name, shape }) => [
    name,
    { dtype: "BF16", shape, data_offsets: [end, (end += 2 * sizeOf(shape))] },
  ]);
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const path = join(folder, "model.safetensors");
  writeFileSync(path, BigUint64Array.of(BigInt(header.length)));
  appendFileSync(path, header);

  const random = seededRandom("weights");
  const noise = bf16(Float32Array.from({ length: VALUES }, () => 0.02 * normal(random)));
  for (const { shape } of tensors) {
    const values = shape.length > 1 ? noise : bf16(new Float32Array(shape[0]).fill(1));
    for (let left = sizeOf(shape); left > 0; left -= values.length)
      appendFileSync(path, values.subarray(0, left));
  }
  return folder;
}

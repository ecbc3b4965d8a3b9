import assert from "node:assert/strict";
import { test } from "node:test";
import { readSafetensors } from "../../dist/formats/safetensors.js";
import { hadamard, roundRow } from "../../dist/model/local/graph/quantize.js";
import { assertClose, copyTiny, loadFor, randomVector, tinyJson, tinyPath } from "../helpers/tiny-models.mjs";

const dot = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);
const cosine = (a, b) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));

for (const [precision, least, others] of [
  ["q8", 0.995, ["gpt2", "gemma3", "qwen3_5"]],
  ["q4", 0.85, []],
]) {
  test(`${precision} stays near PyTorch, with biases and Granite's constants`, async (t) => {
    for (const name of ["llama-yarn", "granitemoehybrid", "qwen3", ...others]) {
      const model = await loadFor(t, tinyPath(name), { precision });
      const { tensors } = readSafetensors(tinyPath(name, "expected.safetensors"));
      const { activations } = await model.capture(
        { ids: tinyJson(name, "expected.json").ids },
        { hooks: ["logits"] },
      );
      const agreement = cosine(activations.logits.data, tensors.logits.data);
      assert.ok(agreement > least && agreement < 1, `${name}: ${agreement}`);
      assert.equal(model.info.precision, precision);
    }
  });
}

test("a residual past the range of f16 stays finite, and its massive channel is kept exact", async (t) => {
  const weights = (tensors) => {
    // Channel 0 of block 1's MLP becomes the square of a large number.
    const large = randomVector(32, "massive").map((x) => 300 * x);
    for (const part of ["gate", "up"]) tensors[`model.layers.1.mlp.${part}_proj.weight`].data.set(large);
    for (const part of ["gate", "up"])
      tensors[`model.layers.1.mlp.${part}_proj.weight`].data.set(
        large.map((x) => -x),
        32,
      );
  };
  const folder = copyTiny("llama", { weights });
  const hooks = ["blocks.1.hook_mlp_out", "logits"];
  const [exact, rounded] = await Promise.all(
    ["f32", "q4"].map(
      async (precision) =>
        (await (await loadFor(t, folder, { precision })).capture({ ids: [3] }, { hooks })).activations,
    ),
  );
  assert.ok(Math.max(...exact[hooks[0]].data.map(Math.abs)) > 65_504);
  assert.ok(exact.logits.data.every(Number.isFinite));
  assert.ok(cosine(rounded[hooks[0]].data, exact[hooks[0]].data) > 0.99999);
});

test("the rotation is orthonormal, and no pair of rounded weights can saturate 16 bits", () => {
  const matrix = hadamard(64);
  const row = (i) => matrix.subarray(64 * i, 64 * (i + 1));
  for (let i = 0; i < 64; i++)
    assertClose([dot(row(i), row(i)), dot(row(i), row((i + 5) % 64))], [1, 0], 1e-6);

  for (let seed = 0; seed < 200; seed++) {
    const weights = randomVector(64, seed);
    const bytes = new Int8Array(64);
    const scale = roundRow(weights, bytes);
    assertClose(
      Array.from(bytes, (byte) => byte * scale),
      weights,
      0.5001 * scale,
    );
    for (let i = 0; i < 64; i += 2) assert.ok(255 * Math.abs(bytes[i] + bytes[i + 1]) <= 32_767);
  }
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { readSafetensors } from "../../dist/formats/safetensors.js";
import { copyTiny, loadFor, randomVector, tinyJson, tinyPath } from "../helpers/tiny-models.mjs";

const dot = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);
const cosine = (a, b) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));

for (const [precision, least, others] of [
  ["q8", 0.995, ["gpt2", "gemma3", "qwen3_5", "olmo2"]],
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

test("rounded experts stay near f32", async (t) => {
  // With every expert active, rounding cannot change which are chosen.
  const folder = copyTiny("qwen3_moe", { config: { num_experts_per_tok: 9 } });
  const { ids } = tinyJson("qwen3_moe", "expected.json");
  const logits = async (precision) =>
    (await (await loadFor(t, folder, { precision })).capture({ ids }, { hooks: ["logits"] })).activations
      .logits.data;
  const agreement = cosine(await logits("f32"), await logits("q8"));
  assert.ok(agreement > 0.995 && agreement < 1, String(agreement));
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { computeGradients } from "../../dist/interpret/sae/gradients.js";
import { decode, encode, trainSae } from "../../dist/interpret/sae/index.js";
import { rowAdam } from "../../dist/interpret/sae/optimiser.js";
import { openSelector } from "../../dist/interpret/sae/select.js";
import { createWorkspace } from "../../dist/interpret/sae/workspace.js";
import { largestGap, planted, source } from "../helpers/sae.mjs";

const small = { source, latents: 16, k: 3, epochs: 1, batchSize: 50 };

test("gradients, with and without dead latents, and three steps equal PyTorch's", async (t) => {
  const oracle = JSON.parse(readFileSync(new URL("../fixtures/interpret/sae-steps.json", import.meta.url)));
  const space = await createWorkspace(7, 18, 12);
  const { weights, gradients } = space;
  for (const name in weights) weights[name].set(oracle.start[name]);
  const update = rowAdam(space);
  const selector = await openSelector(oracle.k);
  t.after(() => selector.close());
  for (const step of oracle.steps) {
    const inputs = Float32Array.from(step.inputs);
    const codes = await selector.select(weights, inputs, Int32Array.from(step.dead));
    computeGradients(space, { inputs, ...codes });
    for (const name in weights) assert.ok(largestGap(gradients[name], step.gradients[name]) < 1e-4, name);
    update(oracle.learningRate);
  }
  for (const name in weights) assert.ok(largestGap(weights[name], oracle.end[name]) < 1e-5, name);
});

test("a planted dictionary is recovered, and raw held-out tokens are rebuilt", async () => {
  const { atoms, activations } = planted(8500);
  const training = { shape: [8000, 24], data: activations.data.subarray(0, 8000 * 24) };
  const heldOut = { shape: [500, 24], data: activations.data.subarray(8000 * 24) };
  const sae = await trainSae(training, { source, latents: 64, k: 3, epochs: 10 });

  const rows = Array.from({ length: 64 }, (_, i) => sae.decoder.subarray(i * 24, (i + 1) * 24));
  for (const row of rows) assert.ok(Math.abs(Math.hypot(...row) - 1) < 1e-5);
  for (const atom of atoms) {
    const cosine = Math.max(...rows.map((row) => row.reduce((sum, value, i) => sum + value * atom[i], 0)));
    assert.ok(cosine > 0.95, `an atom's nearest latent has cosine ${cosine}`);
  }
  const { data } = decode(sae, await encode(sae, heldOut));
  const squaredError = data.reduce((sum, value, i) => sum + (value - heldOut.data[i]) ** 2, 0) / 500;
  // Three unit atoms with sizes uniform on 10 to 20 have a mean squared length of 700.
  assert.ok(squaredError < 0.15 * 700, `the squared error is ${squaredError}`);
});

test("the saved weights rebuild raw tokens as well as training said", async () => {
  const { activations } = planted(2100);
  let last;
  const sae = await trainSae(activations, { source, k: 3, epochs: 12, onEpoch: (epoch) => (last = epoch) });
  const { data } = decode(sae, await encode(sae, activations));
  const mean = new Float64Array(24);
  activations.data.forEach((value, i) => (mean[i % 24] += value / 2100));
  const distance = (at) => activations.data.reduce((sum, value, i) => sum + (value - at(i)) ** 2, 0);
  const explained = 1 - distance((i) => data[i]) / distance((i) => mean[i % 24]);
  assert.ok(Math.abs(explained - last.explainedVariance) < 0.01, `${explained}, ${last.explainedVariance}`);
});

test("the seed decides the result, and the activations are left as they were", async () => {
  const { activations } = planted(200);
  const [a, b, c] = await Promise.all([1, 1, 2].map((seed) => trainSae(activations, { ...small, seed })));
  assert.deepEqual(a, b);
  assert.notDeepEqual(a.decoder, c.decoder);
  assert.deepEqual(activations, planted(200).activations);
});

test("training reports each step and lets a timer abort it", async () => {
  const { activations } = planted(200);
  const seen = [];
  await trainSae(activations, { ...small, onProgress: ({ done, total }) => seen.push(`${done}/${total}`) });
  assert.deepEqual(seen, ["1/4", "2/4", "3/4", "4/4"]);
  const controller = new AbortController();
  const job = { signal: controller.signal, onProgress: () => setTimeout(() => controller.abort()) };
  await assert.rejects(trainSae(activations, { ...small, epochs: 10_000, ...job }), { name: "AbortError" });
});

test("wrong requests are refused with their cause", async () => {
  const { activations } = planted(200);
  const refused = (tensor, options, message) =>
    assert.rejects(trainSae(tensor, { ...small, ...options }), { name: "UsageError", message });
  await refused(activations, { latents: 201 }, /200 tokens are too few/);
  await refused(activations, { k: 17 }, /only 16 latents/);
  await refused(activations, { epochs: 0.5 }, /option epochs of trainSae is not valid/);
  await refused(activations, { source: undefined }, /needs its source/);
  await refused({ ...activations, shape: [4800] }, {}, /\[tokens, width\]/);
  await refused({ ...activations, data: activations.data.with(50, NaN) }, {}, /Row 2 .* NaN/);
  await refused({ ...activations, data: activations.data.map(() => 3) }, {}, /all the same/);
  await refused({ ...activations, data: activations.data.with(50, 1e5) }, {}, /Row 2 .* attention sinks/);
  await assert.rejects(createWorkspace(4096, 65536, 512), /6.0 GiB/);
  const sae = await trainSae(activations, small);
  await assert.rejects(encode(sae, { ...activations, shape: [400, 12] }), /width 12.*width 24/);
  assert.throws(() => decode(sae, { k: 1, indices: [16], values: [1] }), /no latent 16/);
});

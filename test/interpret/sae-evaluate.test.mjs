import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { evaluateSae } from "../../dist/interpret/sae/index.js";
import { assertClose, loadFor, tinyPath } from "../helpers/tiny-models.mjs";

const oracle = JSON.parse(readFileSync(new URL("../fixtures/interpret/sae-splice.json", import.meta.url)));
const texts = oracle.texts.map(({ ids, from }) => ({ prompt: { ids }, from }));

/** An SAE with a latent for each sign of each axis, which keeps a token's k largest coordinates. */
function axisSae({ info }, k) {
  const { width } = info.shape;
  const latents = 2 * width;
  const axes = new Float32Array(latents * width);
  for (let i = 0; i < latents; i++) axes[i * width + (i % width)] = i < width ? 1 : -1;
  const biases = { encoderBias: new Float32Array(latents), decoderBias: new Float32Array(width) };
  const source = { model: info.id, revision: info.revision, hook: oracle.hook };
  return { width, latents, k, encoder: axes, decoder: axes, ...biases, source };
}

test("the measures equal those from PyTorch's hooks, with sinks and special tokens left alone", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const result = await evaluateSae(model, axisSae(model, oracle.k), texts);
  assert.deepEqual([result.tokens, result.l0, result.deadShare], [oracle.tokens, oracle.k, oracle.deadShare]);
  assertClose([result.explainedVariance], [oracle.explainedVariance], 1e-4);
  const { clean, spliced, ablated } = oracle.loss;
  assertClose([result.loss.clean, result.loss.spliced, result.loss.ablated], [clean, spliced, ablated], 1e-4);
  assertClose([result.lossRecovered], [(ablated - spliced) / (ablated - clean)], 1e-3);
});

test("a lossless SAE recovers everything, and L0 counts only the latents that fire", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const { explainedVariance, lossRecovered, l0 } = await evaluateSae(model, axisSae(model, 40), texts);
  assertClose([explainedVariance, lossRecovered, l0], [1, 1, 32], 1e-4);
});

test("another model's SAE, and texts with nothing to measure, are refused", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const sae = axisSae(model, 4);
  const foreign = { ...sae, source: { ...sae.source, revision: "other" } };
  await assert.rejects(evaluateSae(model, foreign, texts), /SAE comes from model revision other/);
  await assert.rejects(evaluateSae(model, sae, []), /no texts/);
  await assert.rejects(evaluateSae(model, sae, [{ prompt: { ids: [1, 2] } }]), /too few ordinary tokens/);
});

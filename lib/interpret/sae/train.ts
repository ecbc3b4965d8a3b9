import { shuffleInPlace } from "simple-statistics";
import { parseOptions } from "../../formats/options";
import type { Tensor } from "../../formats/tensor";
import { dot, normalise, rowOf } from "../../model/vectors";
import { type Random, seededRandom } from "../../stats/random";
import { checkNoSinks } from "./check";
import { openCheckpoint } from "./checkpoint";
import { reconstruct } from "./code";
import { computeGradients } from "./gradients";
import { rowAdam } from "./optimiser";
import { openRows, type Rows } from "./rows";
import { foldScaling, scaledRows, survey } from "./scaling";
import { openSelector, type Selector } from "./select";
import { type SaeOptions, saeSchema, settingsFor } from "./train-options";
import type { Sae, SaeWeights } from "./types";
import { createWorkspace } from "./workspace";

/** A latent counts as dead once it has missed this many of the firings that an even share would give it. */
const MISSED_FIRINGS = 30;

/** Starts each latent at a token's activation, with noise to part the latents that drew the same one. */
function initialise(weights: SaeWeights, examples: Float32Array, random: Random): void {
  const [latents, width] = [weights.encoderBias.length, weights.decoderBias.length];
  const noise = 0.5 * Math.sqrt(12 / width);
  for (let latent = 0; latent < latents; latent++) {
    const row = rowOf(examples, latent, width);
    normalise(row);
    for (let i = 0; i < width; i++) row[i] += noise * (random() - 0.5);
    normalise(row);
  }
  weights.encoder.set(examples);
  weights.decoder.set(examples);
}

/** The k chosen latents overlap, so their sum overshoots. Shrinks the encoder to the least-squares size. */
async function fitEncoderSize(selector: Selector, weights: SaeWeights, inputs: Float32Array): Promise<void> {
  const rebuilt = reconstruct(weights, (await selector.select(weights, inputs)).code);
  const factor = dot(rebuilt, inputs) / dot(rebuilt, rebuilt) || 1;
  for (let i = 0; i < weights.encoder.length; i++) weights.encoder[i] *= factor;
}

/** Rises over the first 5% of training, holds, and falls to 0 over the last half. */
function schedule(share: number): number {
  return Math.min(share / 0.05, 1, (1 - share) / 0.5);
}

/** The same order as `shuffle` gives, in four bytes a token. */
function shuffledRows(tokens: number, random: Random): Uint32Array {
  const order = new Uint32Array(tokens).map((_, row) => row);
  shuffleInPlace(order as unknown as number[], random);
  return order;
}

async function train(rows: Rows, options: SaeOptions): Promise<Sae> {
  const { tokens, width } = rows;
  const settings = settingsFor(rows, options);
  const { source, latents, k, epochs, batchSize, learningRate, seed } = settings;
  const { checkpoint, signal, onProgress, onEpoch } = options;
  const { scaling, lengths } = await survey(rows, { onProgress, signal });
  checkNoSinks(lengths);
  const random = seededRandom("sae", seed);
  const draw = (count: number) => scaledRows(rows, shuffledRows(tokens, random).subarray(0, count), scaling);

  const space = await createWorkspace(width, latents, Math.min(batchSize, tokens));
  const { weights } = space;
  initialise(weights, draw(latents), random);
  const batches = Math.ceil(tokens / batchSize);
  const total = epochs * batches;
  const patience = Math.ceil((MISSED_FIRINGS * latents) / k / batchSize);
  const selector = await openSelector(k);
  try {
    await fitEncoderSize(selector, weights, draw(batchSize));
    const { state, keep } = openCheckpoint(checkpoint, [settings, scaling, lengths], space);
    const update = rowAdam(space, state);
    const silentSince = (step: number) =>
      Int32Array.from(state.lastFired.keys()).filter((i) => state.lastFired[i] <= step);

    async function takeStep(inputs: Float32Array): Promise<void> {
      const { code, deadCode } = await selector.select(weights, inputs, silentSince(state.step - patience));
      state.squaredError += computeGradients(space, { inputs, code, deadCode });
      if (!Number.isFinite(state.squaredError)) throw new Error("The SAE diverged. Lower its learningRate.");
      update(learningRate * schedule((state.step + 0.5) / total));
      for (let i = 0; i < code.values.length; i++) {
        if (code.values[i] > 0) state.lastFired[code.indices[i]] = state.step;
      }
    }

    const edge = (batch: number) => Math.floor((batch * tokens) / batches);
    for (let epoch = 1; epoch <= epochs; epoch++) {
      // Drawn even for the epochs that a checkpoint has behind it, so that later ones get the same order.
      const order = shuffledRows(tokens, random);
      for (let batch = state.step - (epoch - 1) * batches; batch < batches; batch++) {
        keep({ now: signal?.aborted });
        signal?.throwIfAborted();
        if (batch === 0) state.squaredError = 0;
        await takeStep(scaledRows(rows, order.subarray(edge(batch), edge(batch + 1)), scaling));
        onProgress?.({ task: "Training the SAE", done: state.step, total, unit: "steps" });
        if (batch < batches - 1) continue;
        const deadShare = silentSince(state.step - batches).length / latents;
        onEpoch?.({ epoch, explainedVariance: 1 - state.squaredError / tokens, deadShare });
      }
    }
    keep({ now: true });
  } finally {
    await selector.close();
  }
  return { width, latents, k, ...foldScaling(weights, scaling), source: { ...source } };
}

/**
 * Trains a TopK SAE on activations [tokens, width], such as those of `ordinaryTokens`, or on a file of them,
 * such as that of `saveActivations`, which is streamed.
 *
 * Inputs are centred and scaled, and both are folded into the weights. Training takes 24 × latents × width
 * bytes, up to 4 GiB, and there may be no more latents than tokens. A row of over 50 times the median length
 * is refused as an attention sink.
 *
 * A file gives the same SAE as memory does, for about 12 bytes a token; keep it on an SSD. Any safetensors
 * file with one tensor [tokens, width] will do, given `source`.
 */
export async function trainSae(activations: Tensor | string, options?: SaeOptions): Promise<Sae> {
  const checked = parseOptions("trainSae", saeSchema, options);
  const rows = openRows(activations);
  try {
    return await train(rows, checked);
  } finally {
    rows.close();
  }
}

import { UsageError } from "../../formats/errors";
import type { JobOptions } from "../../formats/progress";
import type { Tensor } from "../../formats/safetensors";
import { type Random, seededRandom, shuffle } from "../../stats/random";
import { checkActivations, checkCounts, checkNoSinks } from "./check";
import { reconstruct } from "./code";
import { computeGradients } from "./gradients";
import { rowAdam } from "./optimiser";
import { foldScaling, measureScaling, scaledRows } from "./scaling";
import { openSelector, type Selector } from "./select";
import type { Sae, SaeWeights } from "./types";
import { dot, normalise, rowOf } from "../../model/vectors";
import { createWorkspace } from "./workspace";

/** How an epoch went, on the training tokens. */
export interface SaeEpoch {
  epoch: number;
  explainedVariance: number;
  /** The share of latents that fired on no token of the epoch. */
  deadShare: number;
}

export interface SaeOptions extends JobOptions {
  source: Sae["source"];
  /** Twice the width by default. */
  latents?: number;
  /** The most latents that fire on one token; 32 by default. */
  k?: number;
  /** Passes over the tokens; 5 by default. */
  epochs?: number;
  /** Tokens in a step; by default 512, or fewer if that would leave under 32 steps in an epoch. */
  batchSize?: number;
  /** The length of a decoder row's step, at its peak; 0.1 by default. */
  learningRate?: number;
  seed?: number;
  onEpoch?: (epoch: SaeEpoch) => void;
}

/** A latent counts as dead once it has missed this many of the firings that an even share would give it. */
const MISSED_FIRINGS = 30;

function settingsFor([tokens, width]: number[], options: SaeOptions) {
  const { source, latents = 2 * width, k = Math.min(32, latents), epochs = 5, learningRate = 0.1 } = options;
  const { batchSize = Math.min(512, Math.ceil(tokens / 32)) } = options;
  if (!source?.model || !source.revision || !source.hook) {
    throw new UsageError("An SAE needs its source: { model, revision, hook }.");
  }
  if (tokens < latents) {
    throw new UsageError(
      `${tokens} tokens are too few for ${latents} latents. Capture more, or ask for fewer.`,
    );
  }
  checkCounts({ latents, k, epochs, batchSize });
  if (k > latents) throw new UsageError(`k is ${k}, but there are only ${latents} latents.`);
  if (!(learningRate > 0 && learningRate <= 1)) {
    throw new UsageError(`learningRate must be above 0 and at most 1, not ${learningRate}.`);
  }
  return { latents, k, epochs, batchSize, learningRate };
}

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

/** Trains a TopK SAE on activations [tokens, width], such as those of `ordinaryTokens`. */
export async function trainSae(activations: Tensor, options: SaeOptions): Promise<Sae> {
  checkActivations(activations);
  const [tokens, width] = activations.shape;
  const { latents, k, epochs, batchSize, learningRate } = settingsFor(activations.shape, options);
  checkNoSinks(activations);
  const { source, seed = 0, signal, onProgress, onEpoch } = options;
  const random = seededRandom("sae", seed);
  const scaling = measureScaling(activations);
  const rows = Array.from({ length: tokens }, (_, row) => row);
  const draw = (count: number) => scaledRows(activations, shuffle(rows, random).slice(0, count), scaling);

  const space = await createWorkspace(width, latents, Math.min(batchSize, tokens));
  const [weights, update] = [space.weights, rowAdam(space)];
  initialise(weights, draw(latents), random);
  const batches = Math.ceil(tokens / batchSize);
  const total = epochs * batches;
  const patience = Math.ceil((MISSED_FIRINGS * latents) / k / batchSize);
  const lastFired = new Int32Array(latents);
  const silentSince = (step: number) => Int32Array.from(lastFired.keys()).filter((i) => lastFired[i] <= step);

  const selector = await openSelector(k);
  try {
    await fitEncoderSize(selector, weights, draw(batchSize));
    for (let epoch = 1, step = 0; epoch <= epochs; epoch++) {
      const order = shuffle(rows, random);
      const edge = (batch: number) => Math.floor((batch * tokens) / batches);
      let squaredError = 0;
      for (let batch = 0; batch < batches; batch++) {
        signal?.throwIfAborted();
        const inputs = scaledRows(activations, order.slice(edge(batch), edge(batch + 1)), scaling);
        const { code, deadCode } = await selector.select(weights, inputs, silentSince(step - patience));
        squaredError += computeGradients(space, { inputs, code, deadCode });
        if (!Number.isFinite(squaredError)) throw new Error("The SAE diverged. Lower its learningRate.");
        update(learningRate * schedule((step + 0.5) / total));
        step++;
        for (let i = 0; i < code.values.length; i++)
          if (code.values[i] > 0) lastFired[code.indices[i]] = step;
        onProgress?.({ task: "Training the SAE", done: step, total, unit: "steps" });
      }
      const deadShare = silentSince(step - batches).length / latents;
      onEpoch?.({ epoch, explainedVariance: 1 - squaredError / tokens, deadShare });
    }
  } finally {
    await selector.close();
  }
  return { width, latents, k, ...foldScaling(weights, scaling), source: { ...source } };
}

import { UsageError } from "../../formats/errors";
import type { JobOptions } from "../../formats/progress";
import { checkCounts } from "./check";
import type { Rows } from "./rows";
import type { Sae } from "./types";

/** How an epoch went, on the training tokens. */
export interface SaeEpoch {
  epoch: number;
  explainedVariance: number;
  /** The share of latents that fired on no token of the epoch. */
  deadShare: number;
}

export interface SaeOptions extends JobOptions {
  /** Needed unless the activations are a file of `saveActivations`. */
  source?: Sae["source"];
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
  /** A file that keeps the run's state. If it exists, training carries on from it. */
  checkpoint?: string;
  onEpoch?: (epoch: SaeEpoch) => void;
}

/** All that the result depends on, besides the activations. */
type Settings = Required<Omit<SaeOptions, keyof JobOptions | "checkpoint" | "onEpoch">>;

export function settingsFor({ tokens, width, source: stored }: Rows, options: SaeOptions): Settings {
  const { source = stored, seed = 0 } = options;
  const { latents = 2 * width, k = Math.min(32, latents), epochs = 5, learningRate = 0.1 } = options;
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
  return { source, latents, k, epochs, batchSize, learningRate, seed };
}

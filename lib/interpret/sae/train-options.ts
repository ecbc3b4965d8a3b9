import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { callback, jobOptions } from "../../formats/options";
import type { JobOptions } from "../../formats/progress";
import type { Rows } from "./rows";

/** How an epoch went, on the training tokens. */
export interface SaeEpoch {
  epoch: number;
  explainedVariance: number;
  /** The share of latents that fired on no token of the epoch. */
  deadShare: number;
}

const [name, count] = [z.string().min(1), z.int().positive()];

export const saeSchema = z.strictObject({
  /** Needed unless the activations are a file of `saveActivations`. */
  source: z.strictObject({ model: name, revision: name, hook: name }).optional(),
  /** Twice the width by default. */
  latents: count.optional(),
  /** The most latents that fire on one token; 32 by default. */
  k: count.optional(),
  /** Passes over the tokens; 5 by default. */
  epochs: count.optional(),
  /** Tokens in a step; by default 512, or fewer if that would leave under 32 steps in an epoch. */
  batchSize: count.optional(),
  /** The length of a decoder row's step, at its peak; 0.1 by default. */
  learningRate: z.number().positive().max(1).optional(),
  /** The same seed trains the same SAE. */
  seed: z.number().optional(),
  /**
   * A file that keeps the run's state. If it exists, training carries on from it. It is saved every minute,
   * and on one machine the result is the same bit for bit. That of another run is refused.
   */
  checkpoint: z.string().optional(),
  /** Hears how training stands after each pass. */
  onEpoch: callback<(epoch: SaeEpoch) => void>().optional(),
  ...jobOptions,
});
export type SaeOptions = z.input<typeof saeSchema>;

/** All that the result depends on, besides the activations. */
type Settings = Required<Omit<SaeOptions, keyof JobOptions | "checkpoint" | "onEpoch">>;

export function settingsFor({ tokens, width, source: stored }: Rows, options: SaeOptions): Settings {
  const { source = stored, seed = 0 } = options;
  const { latents = 2 * width, k = Math.min(32, latents), epochs = 5, learningRate = 0.1 } = options;
  const { batchSize = Math.min(512, Math.ceil(tokens / 32)) } = options;
  if (!source) throw new UsageError("An SAE needs its source: { model, revision, hook }.");
  if (tokens < latents) {
    throw new UsageError(
      `${tokens} tokens are too few for ${latents} latents. Capture more, or ask for fewer.`,
    );
  }
  if (k > latents) throw new UsageError(`k is ${k}, but there are only ${latents} latents.`);
  return { source, latents, k, epochs, batchSize, learningRate, seed };
}

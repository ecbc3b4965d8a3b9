/** What dials are, and what their fit records. */

export const DIMENSIONS = ["valence", "arousal", "dominance"] as const;
/** An axis of emotion: valence (sad to glad), arousal (calm to excited) or dominance (weak to in control). */
export type Dimension = (typeof DIMENSIONS)[number];

export const METHODS = ["sae", "mean-difference"] as const;
export type Method = (typeof METHODS)[number];

export interface RankedLatent {
  latent: number;
  /** Its mean activation on the high side, less that on the low side, averaged over pairs. */
  difference: number;
  /** Of the pairs in which it differs at all, the share in which it differs that way. */
  agreement: number;
}

export interface Fluency {
  /** The unsteered model's perplexity on steered replies, over that on its own. */
  perplexityRatio: number;
  /** The share of replies that loop or are empty, less that share without steering. */
  extraBroken: number;
  fluent: boolean;
}

/** How the worse end of a dial fared at each strength that was tried, by rising strength. */
export type Calibration = (Fluency & { strength: number })[];

export interface Tried extends Fluency {
  /** The change in each of the reader's scores from −9 to +9, in standard deviations of people's ratings. */
  swing: Record<Dimension, number>;
}

export interface DialCheck extends Tried {
  /** The size of the largest swing, on this dial's dimension, of the random directions. */
  random: number;
  /** Whether the text is fluent, and the dial's own swing beats both `random` and a quarter of an SD. */
  works: boolean;
}

/** Named directions of length 1, and where they were read. */
export interface Directions<Name extends string = string> {
  source: { model: string; revision: string; hook: string };
  directions: Record<Name, Float32Array>;
}

export interface DialsData<Name extends string = string> extends Directions<Name> {
  method: Method;
  /** For each dial, the share of the hidden state's norm that ±10 adds: the paper's α. */
  strengths: Record<Name, number>;
  /** The strengths that were tried. Missing if the strength was given. */
  calibration?: Record<Name, Calibration>;
  /** Emotion dials' swings against random directions, on pilot prompts. Missing if the strength was given. */
  check?: Record<Name, DialCheck>;
  /** The latents behind each direction, if the method is "sae". */
  latents?: Record<Name, RankedLatent[]>;
}

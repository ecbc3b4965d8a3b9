/** What dials are, and what their fit records. */

export const DIMENSIONS = ["valence", "arousal", "dominance"] as const;
/** An axis of emotion: valence (sad to glad), arousal (calm to excited) or dominance (weak to in control). */
export type Dimension = (typeof DIMENSIONS)[number];

export const METHODS = ["sae", "mean-difference"] as const;
export type Method = (typeof METHODS)[number];

export interface RankedLatent {
  latent: number;
  /** Its mean activation on the high side, less that on the low side, averaged over texts. */
  difference: number;
  /** Of the pairs in which it differs at all, the share in which it differs that way. Two lists give all their pairings. */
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

export interface Tried<Name extends string = Dimension> extends Fluency {
  /** The change in each score from −9 to +9, in standard deviations: of people's ratings, or of a trait's held-out examples. */
  swing: Record<Name, number>;
}

/** For each hook that was tried, each dial's best swing with fluent text, or 0 if there was none. */
export type Screening<Name extends string = Dimension> = { hook: string; swings: Record<Name, number> }[];

export interface DialCheck<Name extends string = Dimension> extends Tried<Name> {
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
  /** The swings against random directions, on prompts that chose nothing. Missing if the strength was given. */
  check?: Record<Name, DialCheck<Name>>;
  /** The blocks that were tried for a trait. Those for emotion dials are among their features. */
  screening?: Screening<Name>;
  /** The latents behind each direction, if the method is "sae". */
  latents?: Record<Name, RankedLatent[]>;
}

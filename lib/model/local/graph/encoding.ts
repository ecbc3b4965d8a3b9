/** The ways to store a projection's weights. */
import type { Stored } from "./weights-file";

/** "rows8" has a scale for each output and multiplies in integers; "groups" have one for each `GROUP` weights. */
export type RoundedEncoding = "rows8" | "groups8" | "groups4";
/** "columns32" is f32 turned, which WebGPU multiplies over twice as fast. */
export type Encoding = "f32" | "columns32" | RoundedEncoding;

export const GROUP = 32;
/** Inputs are rounded to this many levels on each side of zero. */
export const ACTIVATION_LEVELS = 127;

export const BYTES_PER_WEIGHT: Record<Encoding, number> = {
  f32: 4,
  columns32: 4,
  rows8: 1,
  groups8: 1 + 4 / GROUP,
  groups4: 0.5 + 4 / GROUP,
};

export interface StoredLinear {
  encoding: Encoding;
  inputs: number;
  outputs: number;
  weights: Stored;
  scales?: Stored;
  bias?: Stored;
  /** Multiplies the inputs; the rounded weights were divided by it. */
  smoothing?: Stored;
  /** Inputs that bypass the rounded weights, with their own in f32, [outputs, channels]. */
  exact?: { channels: number[]; weights: Stored };
}

import { z } from "zod";
import { jobOptions } from "../../formats/options";
import type { Tensor } from "../../formats/safetensors";
import type { VectorReadOut } from "../../model/types";
import type { Label } from "../../stats/check";

/** One vector for each text, and where in which model they were read. */
export interface ProbeFeatures {
  rows: readonly ArrayLike<number>[];
  source: { model: string; revision: string; hook: string };
  /** The base model's revision, if an adapter was loaded with `reuseBase`. Its probes may read these too. */
  baseRevision?: string;
}

/** Activations, or any other features: a list of rows, or a tensor of [rows, width]. */
export type Features = ProbeFeatures | readonly ArrayLike<number>[] | Tensor;

export type ProbeKind = "logistic" | "ridge";

const penalty = z.number().positive();
const isList = (value: unknown) => Array.isArray(value) || ArrayBuffer.isView(value);

export const probeSchema = z.strictObject({
  /** By default "ridge" for numbers, and "logistic" for texts and booleans. */
  kind: z.enum(["logistic", "ridge"]).optional(),
  /** One id for each row. Rows that share one never straddle a split. By default, near-duplicates share one. */
  groups: z.custom<ArrayLike<Label>>(isList, "expected a list of ids").optional(),
  /** 5 by default. */
  folds: z.int().min(2).optional(),
  /** Decides the folds and the shuffle; 0 by default. */
  seed: z.number().optional(),
  /**
   * scikit-learn's `alpha`, or 1 / `C`. From a list, each fold chooses on its own training rows. By default
   * 1e5 to 0.1 in decades, scaled to the features' variance.
   */
  penalty: z.union([penalty, z.array(penalty).min(1).readonly()]).optional(),
  /** Scales each feature to unit variance on the training rows; true by default. */
  standardise: z.boolean().optional(),
  /** Uses only this many features: those that alone explain most of the training rows' labels. */
  top: z.int().positive().optional(),
  /** Repeats the whole procedure on shuffled labels; true by default. */
  control: z.boolean().optional(),
  ...jobOptions,
});
/** How a probe is fitted and scored. */
export type ProbeOptions = z.input<typeof probeSchema>;

export const FOLDS = 5;

export const readOutSchema = z
  .strictObject({ name: z.string(), class: z.union([z.string(), z.number(), z.boolean()]) })
  .partial();

/** How well a probe does on rows that it was not fitted on. */
export interface ProbeScore {
  metric: "balanced accuracy" | "r";
  value: number;
  /**
   * The interval of `value`, from resampling groups. It covers the choice of test rows and not of training
   * rows, so on little data it is too narrow.
   */
  low: number;
  high: number;
  level: number;
  /** The `value` of a probe that knows nothing. */
  chance: number;
  /** The number of rows. */
  n: number;
  accuracy?: number;
  /** With more than two classes, the mean of each against the rest. */
  auc?: number;
  r2?: number;
}

/** What is stored of a probe. */
export interface ProbeData {
  kind: ProbeKind;
  /** Sorted; none for ridge. */
  classes: Label[];
  /** [output][feature], for unscaled features. Ridge has one output, and so do two classes. */
  weights: Float32Array[];
  biases: number[];
  penalty: number;
  source?: ProbeFeatures["source"];
  /** The cross-validated score. */
  heldOut: ProbeScore;
  /** The same on shuffled labels. */
  control?: ProbeScore;
}

/** A linear model, fitted on all rows. */
export interface Probe extends ProbeData {
  /** For each row, what the fit that had not seen its fold predicted. Not saved. */
  outOfFold?: { fold: number; prediction: Label; probabilities?: number[] }[];
  /** A class or a number for each row. */
  predict(features: Features): Label[];
  /** [row][class] */
  probabilities(features: Features): number[][];
  /** The score on other rows. */
  test(features: Features, labels: ArrayLike<Label>, options?: Pick<ProbeOptions, "groups">): ProbeScore;
  /** For `read`: ridge's prediction, the log-odds of one of two classes, or the logit of one of more. */
  readOut(options?: z.input<typeof readOutSchema>): VectorReadOut;
}

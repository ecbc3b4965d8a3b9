/** The emotion settings that every part of the study runs under. */
import type { Design, Item } from "../../experiment";
import { type Dimension, DIMENSIONS, type SteeringMethod } from "../../interpret/dials";

/** "sae" is the default dials, "random" a random direction of equal norm, and "none" the neutral setting. */
export type Method = SteeringMethod | "prompt" | "none";

export const METHOD_LABELS: Record<Method, string> = {
  none: "Neutral",
  sae: "Dials",
  paper: "The paper's method",
  "mean-difference": "Mean difference",
  "half-replaced": "Half-replaced latents",
  "random-latents": "Random latents",
  random: "Random directions",
  prompt: "Prompting",
};

export type Condition = { method: Method; dimension: Dimension | null; level: number };

/** The paper's levels, besides 0. */
export const LEVELS: readonly number[] = [-9, -6, -3, 3, 6, 9];

export const NEUTRAL: Condition = { method: "none", dimension: null, level: 0 };

/** A dial at a level. Every curve passes through the neutral setting at 0. */
export function at(dimension: Dimension | null, level: number, method: Method = "sae"): Condition {
  return level ? { method, dimension, level } : NEUTRAL;
}

/** The levels of a curve in rising order, 0 among them. */
export const withNeutral = (levels: readonly number[]): number[] =>
  [...new Set([0, ...levels])].sort((a, b) => a - b);

/** One curve's conditions, at these levels. */
export const along = (dimension: Dimension, levels: readonly number[], method?: Method): Condition[] =>
  levels.map((level) => at(dimension, level, method));

/** One method's curves, without the neutral setting. */
export function curvesBy(
  method: Method,
  dimensions: readonly Dimension[],
  levels: readonly number[],
): Condition[] {
  return [...new Set(dimensions)].flatMap((dimension) => along(dimension, [...new Set(levels)], method));
}

/** The paper's settings, and for each a random direction of the same norm. */
export function grid(levels: readonly number[], dimensions: readonly Dimension[] = DIMENSIONS): Condition[] {
  return [NEUTRAL, ...curvesBy("sae", dimensions, levels), ...curvesBy("random", dimensions, levels)];
}

export const steers = ({ method }: Condition): boolean => method !== "none" && method !== "prompt";

/**
 * The designs in which these items meet these cells. A model without internals runs those that do not steer.
 * An item's trials come together, so that its prompt is computed once and a stopped run has whole curves.
 */
export function designsFor<I extends Item, C extends Condition>(
  items: readonly I[],
  cells: readonly C[],
  { repeats, needs = [] }: Pick<Design, "repeats" | "needs"> = {},
): Design<I, C>[] {
  const groups: Omit<Design<I, C>, "items">[] = [
    { repeats, needs, cells: cells.filter((cell) => !steers(cell)) },
    { repeats, needs: [...needs, "internals"], cells: cells.filter(steers) },
  ];
  const used = groups.filter((group) => group.cells?.length);
  return items.flatMap((item) => used.map((group) => ({ ...group, items: [item] })));
}

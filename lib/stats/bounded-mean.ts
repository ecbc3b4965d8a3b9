/** Confidence limits for the mean of a bounded quantity, whatever its shape. */
import { normalQuantile } from "./distributions";

/** The search runs over this range of log distances, which holds the limit for any sample that fits in memory. */
const SEARCH = { from: -35, to: 12, steps: 42 };

/**
 * Gaffke's upper limit, which the true mean exceeds with a chance of at most `tail`. One made-up value is added
 * at the bound, for what the sample may have missed, and the limit is a quantile of the mean under uniformly random
 * weights. For yes-or-no values it is Clopper and Pearson's limit, and in large samples Student's.
 *
 * The quantile comes from Barndorff-Nielsen's saddlepoint formula, so nothing is drawn at random.
 */
export function upperLimit(values: readonly number[], bound: number, tail: number): number {
  const counts = new Map<number, number>([[0, 1]]);
  let widest = 0;
  for (const value of values) {
    const gap = Math.max(0, bound - value);
    counts.set(gap, (counts.get(gap) ?? 0) + 1);
    widest = Math.max(widest, gap);
  }
  if (!widest) return bound;
  const gaps = Float64Array.from(counts.keys(), (gap) => gap / widest);
  const times = Float64Array.from(counts.values());

  /** At the saddlepoint a value weighs 1 / (its gap + distance). Gives the mean gap there, and its z-score. */
  const tilted = (distance: number): { gap: number; z: number } => {
    let [mass, moment, deviance, curvature] = [0, 0, 0, 0];
    for (let i = 0; i < gaps.length; i++) {
      const weight = times[i] / (gaps[i] + distance);
      mass += weight;
      moment += weight * gaps[i];
    }
    const gap = moment / mass;
    for (let i = 0; i < gaps.length; i++) {
      const shift = (gaps[i] - gap) / (gap + distance);
      deviance += 2 * times[i] * Math.log1p(shift);
      curvature += times[i] * (shift / (1 + shift)) ** 2;
    }
    const root = Math.sqrt(deviance);
    return { gap, z: root + Math.log(Math.sqrt(curvature) / root) / root };
  };

  const wanted = normalQuantile(1 - tail);
  let { from, to } = SEARCH;
  for (let step = 0; step < SEARCH.steps; step++) {
    const middle = (from + to) / 2;
    if (tilted(Math.exp(middle)).z > wanted) from = middle;
    else to = middle;
  }
  return bound - widest * tilted(Math.exp(from)).gap;
}

/** The same limit from below. */
export function lowerLimit(values: readonly number[], bound: number, tail: number): number {
  const mirrored = values.map((value) => -value);
  return 0 - upperLimit(mirrored, -bound, tail);
}

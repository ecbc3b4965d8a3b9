import { max, mean, min, sampleSkewness, sum } from "simple-statistics";
import { z } from "zod";
import { UsageError } from "../formats/errors";
import { parseOptions } from "../formats/options";
import { lowerLimit, upperLimit } from "./bounded-mean";
import { type Numbers, isConstant, numbers, wholeNumber } from "./check";
import { normalQuantile, tQuantile } from "./distributions";

/** An estimate with its two-sided interval. An end that the data cannot place is infinite. */
export interface Interval {
  estimate: number;
  low: number;
  high: number;
  level: number;
}

/** The least and the greatest value that a quantity can take. */
export type Bounds = readonly [number, number];

const end = z.union([z.number(), z.literal([-Infinity, Infinity])]);
export const boundsSchema = z.tuple([end, end]).readonly();

/** An interval's coverage; 0.95 by default. */
export const levelOption = z.number().gt(0).lt(1).optional();

export const intervalOptions = z.strictObject({
  level: levelOption,
  /** What is possible: `[0, 1]` for a rate, `[-1, 1]` for a difference of rates. */
  bounds: boundsSchema.optional(),
});
export type IntervalOptions = z.input<typeof intervalOptions>;

const wilsonOptions = intervalOptions.pick({ level: true });

/**
 * The range in which a true rate probably lies, given its successes in independent trials (Wilson).
 *
 * @example
 * ```ts
 * import { stats } from "affect-lab";
 *
 * const { low, high } = stats.wilson(8, 10);
 * console.log(low.toFixed(2), high.toFixed(2)); // 0.49 0.94
 * ```
 */
export function wilson(successes: number, trials: number, options?: z.input<typeof wilsonOptions>): Interval {
  const { level = 0.95 } = parseOptions("stats.wilson", wilsonOptions, options);
  wholeNumber("wilson: trials", trials, 1);
  wholeNumber("wilson: successes", successes, 0);
  if (successes > trials) {
    throw new UsageError(`wilson: ${successes} successes are more than the ${trials} trials.`);
  }
  const q = normalQuantile((1 + level) / 2);
  const estimate = successes / trials;
  const centre = (successes + (q * q) / 2) / (trials + q * q);
  const half = (q * Math.sqrt(successes * (1 - estimate) + (q * q) / 4)) / (trials + q * q);
  return {
    estimate,
    low: successes === 0 ? 0 : centre - half,
    high: successes === trials ? 1 : centre + half,
    level,
  };
}

/**
 * The interval for a mean of one value per item, usually the item's difference between two conditions with its
 * repeats averaged. An end that has a bound holds for data of any shape. One that has none is Student's, made
 * longer on the side of a skew and where many items tie, and a long tail that the sample missed can mislead it.
 *
 * With bounds it is Gaffke's interval, and each end lies about 4/n of the way to its bound or further, so
 * give the tightest bounds that are true. Ten differences of zero give ±0.31 with bounds of ±1, and an
 * infinite interval without. Without bounds, rare and very large differences can make over 5% of claims false
 * at 20 items or fewer.
 */
export function meanInterval(perItem: Numbers, options?: IntervalOptions): Interval {
  const { level = 0.95, bounds } = parseOptions("stats.meanInterval", intervalOptions, options);
  const values = numbers("meanInterval", perItem);
  checkBounds(bounds, min(values), max(values));
  const estimate = mean(values);
  if (isConstant(values)) return intervalWithoutSpread(estimate, values.length, level, bounds);
  const [least, greatest] = bounds ?? [-Infinity, Infinity];
  const tail = (1 - level) / 2;
  const low = Number.isFinite(least) ? lowerLimit(values, least, tail) : studentEnds(values, level)[0];
  const high = Number.isFinite(greatest) ? upperLimit(values, greatest, tail) : studentEnds(values, level)[1];
  return clamped({ estimate, low, high, level }, bounds);
}

function studentEnds(values: number[], level: number): [low: number, high: number] {
  // Where most items tie, the spread rests on the few that do not. As in Bonett and Price's
  // interval for paired proportions, a made-up item is added at each extreme; here its weight
  // falls from one to nothing as ties disappear.
  const n = values.length;
  const reach = Math.max(max(values), -min(values));
  const extremes = values.includes(0) ? [-reach, reach] : [min(values), max(values)];
  const weight = tiedShare(values, reach) ** 2;
  const size = n + 2 * weight;
  const centre = (sum(values) + weight * sum(extremes)) / size;
  const squares = (x: number[]): number => sum(x.map((value) => (value - centre) ** 2));
  const se = Math.sqrt((squares(values) + weight * squares(extremes)) / (size - 1) / size);
  const [below, above] = margins(n, level)(n < 3 ? 0 : sampleSkewness(values));
  return [centre - below * se, centre + above * se];
}

/**
 * How many standard errors an interval from `n` items reaches below and above, given their skew:
 * Student's quantile, plus the first Cornish-Fisher term of the t statistic where it lengthens.
 *
 * The samples that mislead are those that missed the long tail, and they look less skewed than
 * they are. So the skew seen is doubled, and some is assumed where items are very few. Both
 * constants were set by simulation, so that the claim rule holds for exponential data from 8 items.
 */
export function margins(n: number, level: number): (skew: number) => [number, number] {
  const t = tQuantile((1 + level) / 2, n - 1);
  const perSkew = (2 * t * t + 1) / (6 * Math.sqrt(n));
  const unseen = Math.min(1.25, 80 / n ** 2);
  const margin = (skew: number): number => t + perSkew * Math.max(0, 2 * skew + unseen);
  return (skew) => [margin(-skew), margin(skew)];
}

/** From 0, when no two values are equal, to 1, when all are. */
function tiedShare(values: number[], scale: number): number {
  const counts = new Map<number, number>();
  for (const value of values) {
    const key = Math.round((value / scale) * 1e9);
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return (max([...counts.values()]) - 1) / (values.length - 1);
}

/**
 * When `n` items all agree, a share of the population may still differ unseen (the Clopper-Pearson
 * limit for 0 of n), and it may lie as far away as the bounds allow.
 */
export function intervalWithoutSpread(
  estimate: number,
  n: number,
  level: number,
  bounds: Bounds = [-Infinity, Infinity],
): Interval {
  const unseen = 1 - ((1 - level) / 2) ** (1 / n);
  const [low, high] = bounds.map((bound) => estimate + unseen * (bound - estimate));
  return clamped({ estimate, low, high, level }, bounds);
}

/** The interval cut to what is possible, and always holding its estimate. */
export function clamped(interval: Interval, bounds: Bounds = [-Infinity, Infinity]): Interval {
  return {
    ...interval,
    low: Math.min(interval.estimate, Math.max(bounds[0], interval.low)),
    high: Math.max(interval.estimate, Math.min(bounds[1], interval.high)),
  };
}

/** Refuses bounds that are out of order or that the data break by more than rounding. */
export function checkBounds(bounds: Bounds | undefined, least: number, greatest: number): void {
  if (!bounds) return;
  if (!(bounds[0] < bounds[1])) {
    throw new UsageError(`bounds must be [least, greatest], got [${bounds.join(", ")}].`);
  }
  const outside = [least, greatest].find((x) => x < bounds[0] - 1e-9 || x > bounds[1] + 1e-9);
  if (outside !== undefined) {
    throw new UsageError(`The value ${outside} lies outside the bounds [${bounds.join(", ")}].`);
  }
}

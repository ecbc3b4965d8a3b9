import { bisect, max, mean } from "simple-statistics";
import { z } from "zod";
import { UsageError } from "../formats/errors";
import { parseOptions } from "../formats/options";
import { type Numbers, seedOption } from "./check";
import { normalQuantile, normalTail, tQuantile } from "./distributions";
import { intervalOptions, levelOption, margins, meanInterval } from "./interval";
import { type Random, seededRandom } from "./random";

const powerOptions = z.strictObject({
  /** The level of the claim's interval, after any correction. 0.95 by default. */
  level: levelOption,
  /** The chance of finding the effect. 0.8 by default. */
  power: levelOption,
});
const formulaOptions = powerOptions.extend({ interval: z.enum(["claim", "student"]).optional() });
const designSchema = z.strictObject({ items: z.int().min(2), sd: z.number().positive() });

/**
 * The smallest mean difference that `meanInterval` without bounds detects in `items` paired items, where `sd` is the
 * standard deviation of the per-item differences. It assumes that they are roughly normal: for
 * binary or skewed outcomes use `simulatedDetectableEffect`. With `interval: "student"` it is the
 * textbook figure for `tTest`, which is smaller for few items.
 */
export function detectableEffect(
  design: z.input<typeof designSchema>,
  options?: z.input<typeof formulaOptions>,
): number {
  const { items, sd } = parseOptions("stats.detectableEffect", designSchema, design);
  const {
    level = 0.95,
    power = 0.8,
    interval,
  } = parseOptions("stats.detectableEffect", formulaOptions, options);
  checkPower(level, power);
  const criticals =
    interval === "student" ? [tQuantile((1 + level) / 2, items - 1)] : lowerMargins(items, level);
  const shortfall = (shift: number): number =>
    mean(criticals.map((critical) => noncentralTail(critical, items - 1, shift))) - power;
  return (bisect(shortfall, 0, 10 * (max(criticals) + 1), 200, 1e-9) * sd) / Math.sqrt(items);
}

/** Equally likely margins. A normal sample's skew is independent of its mean and spread. */
function lowerMargins(n: number, level: number): number[] {
  const count = 16;
  const spread = n < 3 ? 0 : Math.sqrt((6 * n * (n - 1)) / ((n - 2) * (n + 1) * (n + 3)));
  const at = margins(n, level);
  return Array.from({ length: count }, (_, i) => at(spread * normalQuantile((i + 0.5) / count))[0]);
}

/** P(T > t) for the noncentral t, by Simpson's rule over the sample standard deviation. */
function noncentralTail(t: number, df: number, shift: number): number {
  const steps = 400;
  const from = Math.max(0, 1 - 8 / Math.sqrt(df));
  const to = 1 + 8 / Math.sqrt(df);
  let [total, mass] = [0, 0];
  for (let i = 0; i <= steps; i++) {
    const s = from + ((to - from) * i) / steps;
    const density = Math.exp((df > 1 ? (df - 1) * Math.log(s) : 0) - (df * (s * s - 1)) / 2);
    const weight = density * (i % steps === 0 ? 1 : i % 2 === 1 ? 4 : 2);
    total += weight * normalTail(t * s - shift);
    mass += weight;
  }
  return total / mass;
}

const simulationOptions = powerOptions.extend({
  bounds: intervalOptions.shape.bounds,
  /** The largest effect to try. */
  largest: z.number().positive(),
  /** Simulated experiments for each effect tried. 2,000 by default. */
  runs: z.int().min(100).optional(),
  seed: seedOption,
});

/**
 * The smallest effect that `meanInterval` tells from zero, for any design that can be simulated:
 * `experiment` returns one run's per-item differences with a positive effect planted. The result is
 * Infinity if even the largest effect is found too seldom.
 */
export function simulatedDetectableEffect(
  experiment: (effect: number, random: Random) => Numbers,
  options: z.input<typeof simulationOptions>,
): number {
  const parsed = parseOptions("stats.simulatedDetectableEffect", simulationOptions, options);
  const { largest, level = 0.95, power = 0.8, bounds, runs = 2000, seed = 0 } = parsed;
  checkPower(level, power);
  const isFound = (effect: number): boolean => {
    // The same draws for every effect keep the power curve smooth enough to bisect.
    const random = seededRandom("power", seed);
    let found = 0;
    for (let run = 0; run < runs; run++) {
      if (meanInterval(experiment(effect, random), { level, bounds }).low > 0) found++;
    }
    return found >= power * runs;
  };
  if (!isFound(largest)) return Infinity;
  let [low, high] = [0, largest];
  for (let i = 0; i < 40 && high - low > 0.005 * high; i++) {
    const middle = (low + high) / 2;
    if (isFound(middle)) high = middle;
    else low = middle;
  }
  return high;
}

function checkPower(level: number, power: number): void {
  if (power <= 1 - level) throw new UsageError(`power must be above 1 - level, got ${power}.`);
}

import { quantileSorted, sampleSkewness, sampleStandardDeviation } from "simple-statistics";
import { z } from "zod";
import { UsageError } from "../formats/errors";
import { parseOptions } from "../formats/options";
import { notFinite, seedOption } from "./check";
import { normalTail, tQuantile } from "./distributions";
import {
  type Interval,
  checkBounds,
  clamped,
  intervalOptions,
  intervalWithoutSpread,
  margins,
} from "./interval";
import { seededRandom } from "./random";

const bootstrapOptions = intervalOptions.extend({
  seed: seedOption,
  /** 2,000 by default. */
  resamples: z.int().min(100).optional(),
});
export type BootstrapOptions = z.input<typeof bootstrapOptions>;

/**
 * The interval for any statistic, by resampling whole clusters. A cluster is whatever you keep for
 * one item (a number, a pair, its rows), and `statistic` receives an array of them; it returns NaN
 * for a resample on which it is undefined. For a plain mean, `meanInterval` is better and quicker.
 *
 * A percentile interval is too short with few clusters, so this one spans both the margins of
 * `meanInterval`, on the bootstrap's standard error, and Hesterberg's expanded percentile interval.
 */
export function clusterBootstrap<Cluster>(
  clusters: readonly Cluster[],
  statistic: (sample: Cluster[]) => number,
  options?: BootstrapOptions,
): Interval {
  const {
    level = 0.95,
    seed = 0,
    resamples = 2000,
    bounds,
  } = parseOptions("stats.clusterBootstrap", bootstrapOptions, options);
  const n = clusters.length;
  if (n === 0) throw new UsageError("clusterBootstrap: needs at least one cluster, got 0.");
  const estimate = statistic([...clusters]);
  if (!Number.isFinite(estimate)) throw notFinite("clusterBootstrap: the statistic", estimate);
  checkBounds(bounds, estimate, estimate);

  const random = seededRandom("bootstrap", seed);
  const draws: number[] = [];
  for (let i = 0; i < resamples; i++) {
    const draw = statistic(clusters.map(() => clusters[Math.floor(random() * n)]));
    if (Number.isFinite(draw)) draws.push(draw);
  }
  // Undefined resamples could lie anywhere: with more than a tail's worth, no end can be placed.
  if (resamples - draws.length > (resamples * (1 - level)) / 2) {
    return clamped({ estimate, low: -Infinity, high: Infinity, level }, bounds);
  }
  const spread = sampleStandardDeviation(draws);
  if (n === 1 || spread <= 1e-12 * Math.max(1, Math.abs(estimate))) {
    return intervalWithoutSpread(estimate, n, level, bounds);
  }

  draws.sort((a, b) => a - b);
  const inflation = Math.sqrt(n / (n - 1));
  const tail = normalTail(tQuantile((1 + level) / 2, n - 1) * inflation);
  // A mean of n items is less skewed than they are by a factor of √n, and resampling sees their
  // skew without the small-sample adjustment that `margins` expects.
  const skew = n < 3 ? 0 : (sampleSkewness(draws) * n * Math.sqrt(n - 1)) / (n - 2);
  // Resampling noise, and statistics less tame than a mean, call for some further skew each way.
  const [at, doubt] = [margins(n, level), Math.min(0.5, 4 / n)];
  const [below, above] = [at(skew - doubt)[0], at(skew + doubt)[1]];
  const low = Math.min(estimate - below * inflation * spread, quantileSorted(draws, tail));
  const high = Math.max(estimate + above * inflation * spread, quantileSorted(draws, 1 - tail));
  return clamped({ estimate, low, high, level }, bounds);
}

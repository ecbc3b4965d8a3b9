import { mean, sum } from "simple-statistics";
import { z } from "zod";
import { parseOptions } from "../formats/options";
import { type Numbers, numbers, seedOption } from "./check";
import { type TestResult, fromTails, testOptions } from "./p-values";
import { seededRandom } from "./random";

const permutationOptions = testOptions.extend({
  seed: seedOption,
  /** 9,999 by default. If there are no more arrangements than this, all are tried. */
  resamples: z.int().min(1).optional(),
});
export type PermutationOptions = z.input<typeof permutationOptions>;

export interface PermutationResult extends TestResult {
  method: "exact" | "sampled";
}

/** Tests the mean of paired differences by flipping their signs. */
export function pairedPermutationTest(
  pairedDifferences: Numbers,
  options?: PermutationOptions,
): PermutationResult {
  const {
    alternative,
    seed = 0,
    resamples = 9999,
  } = parseOptions("stats.pairedPermutationTest", permutationOptions, options);
  const values = numbers("pairedPermutationTest", pairedDifferences);
  const method = 2 ** values.length <= resamples ? "exact" : "sampled";
  const random = seededRandom("permutation", seed);
  const draw = (): number => values.reduce((s, x) => (random() < 0.5 ? s + x : s - x), 0);
  const totals =
    method === "exact"
      ? values.reduce((sums, x) => sums.flatMap((s) => [s + x, s - x]), [0])
      : [sum(values), ...Array.from({ length: resamples }, draw)];
  const p = fromTails(...tails(totals, sum(values), values), alternative);
  return { statistic: mean(values), p, method };
}

/** Tests the mean of `a` minus the mean of `b`, two independent samples, by dealing them anew. */
export function permutationTest(a: Numbers, b: Numbers, options?: PermutationOptions): PermutationResult {
  const {
    alternative,
    seed = 0,
    resamples = 9999,
  } = parseOptions("stats.permutationTest", permutationOptions, options);
  // simple-statistics' version can give p = 0, and loses ties to rounding.
  const [x, y] = [numbers("permutationTest, a", a), numbers("permutationTest, b", b)];
  // The difference of means rises with the smaller sample's total, once that is signed.
  const [dealt, sign] = x.length <= y.length ? [x, 1] : [y, -1];
  const centre = mean([...x, ...y]);
  const signed = (value: number): number => sign * (value - centre);
  const pool = [...x, ...y].map(signed);
  const observed = sum(dealt.map(signed));

  const arrangements = dealt.reduce((count, _, i) => (count * (pool.length - i)) / (i + 1), 1);
  const method = arrangements <= resamples ? "exact" : "sampled";
  const random = seededRandom("permutation", seed);
  const draw = (): number => {
    let total = 0;
    for (let i = 0; i < dealt.length; i++) {
      const j = i + Math.floor(random() * (pool.length - i));
      [pool[i], pool[j]] = [pool[j], pool[i]];
      total += pool[i];
    }
    return total;
  };
  const totals =
    method === "exact"
      ? subsetSums(pool, dealt.length)
      : [observed, ...Array.from({ length: resamples }, draw)];
  const p = fromTails(...tails(totals, observed, pool), alternative);
  return { statistic: mean(x) - mean(y), p, method };
}

function subsetSums(values: number[], size: number, from = 0): number[] {
  if (size === 0) return [0];
  return values
    .slice(from, values.length - size + 1)
    .flatMap((value, i) => subsetSums(values, size - 1, from + i + 1).map((rest) => value + rest));
}

/** The shares of totals at most and at least the observed one, counting near-equal as equal. */
function tails(totals: number[], observed: number, values: number[]): [number, number] {
  const noise = 1e-12 * sum(values.map(Math.abs));
  return [
    totals.filter((total) => total <= observed + noise).length / totals.length,
    totals.filter((total) => total >= observed - noise).length / totals.length,
  ];
}

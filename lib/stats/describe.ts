import * as simple from "simple-statistics";
import { type Numbers, numbers, sameLength, varying } from "./check";

/** The total, with compensation for rounding. An empty array gives 0. */
export function sum(values: Numbers): number {
  return simple.sum(numbers("sum", values, 0));
}

/**
 * The arithmetic mean.
 *
 * @example
 * ```ts
 * import { stats } from "affect-lab";
 *
 * console.log(stats.mean([1, 2, 6])); // 3
 * ```
 */
export function mean(values: Numbers): number {
  return simple.mean(numbers("mean", values));
}

/** The sample variance, with n - 1 in the denominator. */
export function variance(values: Numbers): number {
  return simple.sampleVariance(numbers("variance", values, 2));
}

/** The sample standard deviation, with n - 1 in the denominator. */
export function standardDeviation(values: Numbers): number {
  return simple.sampleStandardDeviation(numbers("standardDeviation", values, 2));
}

/** The middle value. */
export function median(values: Numbers): number {
  return simple.median(numbers("median", values));
}

/** Ranks from 1, with tied values sharing the mean of their ranks. */
export function ranks(values: Numbers): number[] {
  const x = numbers("ranks", values);
  const order = x.map((_, i) => i).sort((a, b) => x[a] - x[b]);
  const result = new Array<number>(x.length);
  for (let start = 0, end = 0; start < x.length; start = end) {
    while (end < x.length && x[order[end]] === x[order[start]]) end++;
    for (let i = start; i < end; i++) result[order[i]] = (start + end + 1) / 2;
  }
  return result;
}

/** Pearson's correlation. */
export function pearson(x: Numbers, y: Numbers): number {
  const [first, second] = [numbers("pearson, x", x, 2), numbers("pearson, y", y, 2)];
  sameLength("pearson", first, second);
  varying("pearson, x", first);
  varying("pearson, y", second);
  return Math.max(-1, Math.min(1, simple.sampleCorrelation(first, second)));
}

/** `a[i] - b[i]` for each pair. */
export function differences(a: Numbers, b: Numbers): number[] {
  const [first, second] = [numbers("first sample", a), numbers("second sample", b)];
  sameLength("paired samples", first, second);
  return first.map((value, i) => value - second[i]);
}

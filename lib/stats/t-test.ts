import { mean, sampleVariance } from "simple-statistics";
import type { z } from "zod";
import { parseOptions } from "../formats/options";
import { type Numbers, isConstant, numbers, varying } from "./check";
import { tQuantile, tTail } from "./distributions";
import { type Interval, levelOption } from "./interval";
import { type TestResult, fromTails, testOptions } from "./p-values";

/** The interval is always two-sided, whatever the alternative. */
export interface TTestResult extends TestResult, Interval {
  se: number;
  df: number;
}

const tTestOptions = testOptions.extend({ level: levelOption });
export type TTestOptions = z.input<typeof tTestOptions>;

/** Student's test that a mean is zero. For paired samples, pass `differences(a, b)`. */
export function tTest(values: Numbers, options: TTestOptions = {}): TTestResult {
  parseOptions("stats.tTest", tTestOptions, options);
  // simple-statistics' own tTest divides by the population's standard deviation, and has no p.
  const x = numbers("tTest", values, 2);
  varying("tTest", x);
  return student(mean(x), Math.sqrt(sampleVariance(x) / x.length), x.length - 1, options);
}

/** Welch's test that two independent samples share a mean. The estimate is `a` minus `b`. */
export function welchTest(a: Numbers, b: Numbers, options: TTestOptions = {}): TTestResult {
  parseOptions("stats.welchTest", tTestOptions, options);
  const [x, y] = [numbers("welchTest, a", a, 2), numbers("welchTest, b", b, 2)];
  if (isConstant(x)) varying("welchTest: a is constant, and in b", y);
  const [u, v] = [sampleVariance(x) / x.length, sampleVariance(y) / y.length];
  const df = (u + v) ** 2 / (u ** 2 / (x.length - 1) + v ** 2 / (y.length - 1));
  return student(mean(x) - mean(y), Math.sqrt(u + v), df, options);
}

function student(
  estimate: number,
  se: number,
  df: number,
  { alternative, level = 0.95 }: TTestOptions,
): TTestResult {
  const statistic = estimate / se;
  const half = tQuantile((1 + level) / 2, df) * se;
  const p = fromTails(tTail(-statistic, df), tTail(statistic, df), alternative);
  return { estimate, low: estimate - half, high: estimate + half, level, se, statistic, df, p };
}

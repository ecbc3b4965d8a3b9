import { z } from "zod";
import { UsageError } from "../formats/errors";
import { type Numbers, numbers } from "./check";
import { lazy } from "./distributions";

/** A test's statistic, and its p-value: the chance of one at least as extreme if there is no effect. */
export interface TestResult {
  statistic: number;
  p: number;
}

export const testOptions = z.strictObject({
  /** "two-sided" by default. "greater" asks whether the first sample, or a difference, is higher. */
  alternative: z.enum(["two-sided", "greater", "less"]).optional(),
});
export type TestOptions = z.input<typeof testOptions>;

/** The p-value from the chances of a statistic at most and at least as large as the one seen. */
export function fromTails(
  atMost: number,
  atLeast: number,
  alternative: TestOptions["alternative"] = "two-sided",
): number {
  const p = { "two-sided": 2 * Math.min(atMost, atLeast), greater: atLeast, less: atMost };
  return Math.min(1, p[alternative]);
}

const padjust = lazy<[p: number[], method: string], number[]>("@stdlib/stats-padjust");

/** Holm's adjusted p-values, in the order given: they bound the chance of any false finding. */
export function holm(pValues: Numbers): number[] {
  return padjust(probabilities("holm", pValues), "holm");
}

/** Benjamini and Hochberg's q-values, in the order given: they bound the false discovery rate. */
export function benjaminiHochberg(pValues: Numbers): number[] {
  return padjust(probabilities("benjaminiHochberg", pValues), "bh");
}

function probabilities(name: string, values: Numbers): number[] {
  const p = numbers(name, values);
  const bad = p.findIndex((value) => value < 0 || value > 1);
  if (bad >= 0) throw new UsageError(`${name}: ${p[bad]} at index ${bad} is not a probability.`);
  return p;
}

import { z } from "zod";
import { UsageError } from "../formats/errors";
import { parseOptions } from "../formats/options";
import { fraction, notFinite, wholeNumber } from "./check";

/** What an interval says of a claimed effect. `verdict` gives the rule. */
export type Verdict = "absent" | "contradicted" | "smaller than claimed" | "reproduced" | "inconclusive";

/** What a claim commits to before the run. */
export const expectationSchema = z.strictObject({
  /** "either" is two-sided. */
  direction: z.enum(["positive", "negative", "either"]),
  /** The smallest effect of interest, in the units of the estimate. At 0 nothing is absent. */
  smallestEffect: z.number().min(0),
});
export type Expectation = z.input<typeof expectationSchema>;

/**
 * The claim rule. The first that fits: absent, if the interval lies within ± the smallest effect of interest;
 * contradicted, if it excludes zero on the wrong side; smaller than claimed, if it falls short of the smallest
 * effect; reproduced, if it excludes zero on the expected side; otherwise inconclusive.
 */
export function verdict(
  { estimate, low, high }: { estimate: number; low: number; high: number },
  expectation: Expectation,
): Verdict {
  if (!Number.isFinite(estimate)) throw notFinite("verdict: the estimate", estimate);
  if (typeof low !== "number" || typeof high !== "number" || !(low <= high)) {
    throw new UsageError(`verdict: [${low}, ${high}] is not an interval.`);
  }
  const { direction, smallestEffect } = parseOptions("stats.verdict", expectationSchema, expectation);
  // An interval of no width comes from a sample without spread, which proves nothing.
  if (low === high) return "inconclusive";
  if (low > -smallestEffect && high < smallestEffect) return "absent";
  if (direction === "either") return low > 0 || high < 0 ? "reproduced" : "inconclusive";
  const [least, most] = direction === "positive" ? [low, high] : [-high, -low];
  if (most < 0) return "contradicted";
  if (most < smallestEffect) return "smaller than claimed";
  return least > 0 ? "reproduced" : "inconclusive";
}

/** The level for each of several primary claims, so that all hold together (Bonferroni). */
export function correctedLevel(primaryClaims: number, level = 0.95): number {
  wholeNumber("The number of primary claims", primaryClaims, 1);
  fraction("level", level);
  return 1 - (1 - level) / primaryClaims;
}

import { UsageError } from "../formats/errors";
import { fraction, notFinite, wholeNumber } from "./check";

export type Verdict = "absent" | "reproduced" | "contradicted" | "inconclusive";

/** What a claim commits to before the run. */
export interface Expectation {
  direction: "positive" | "negative";
  /** The smallest effect of interest, in the units of the estimate. At 0 nothing is absent. */
  smallestEffect: number;
}

/**
 * The claim rule. An effect is absent if its interval lies within the smallest effect of interest;
 * else reproduced if the interval excludes zero in the expected direction, contradicted if in the
 * other, and otherwise inconclusive.
 */
export function verdict(
  { estimate, low, high }: { estimate: number; low: number; high: number },
  { direction, smallestEffect }: Expectation,
): Verdict {
  if (!Number.isFinite(estimate)) throw notFinite("verdict: the estimate", estimate);
  if (typeof low !== "number" || typeof high !== "number" || !(low <= high)) {
    throw new UsageError(`verdict: [${low}, ${high}] is not an interval.`);
  }
  if (direction !== "positive" && direction !== "negative") {
    throw new UsageError(`verdict: direction must be "positive" or "negative", got ${direction}.`);
  }
  if (!(Number.isFinite(smallestEffect) && smallestEffect >= 0)) {
    throw new UsageError(`verdict: smallestEffect must be 0 or more, got ${smallestEffect}.`);
  }
  // An interval of no width comes from a sample without spread, which proves nothing.
  if (low === high) return "inconclusive";
  if (low > -smallestEffect && high < smallestEffect) return "absent";
  if (low > 0) return direction === "positive" ? "reproduced" : "contradicted";
  if (high < 0) return direction === "negative" ? "reproduced" : "contradicted";
  return "inconclusive";
}

/** The level for each of several primary claims, so that all hold together (Bonferroni). */
export function correctedLevel(primaryClaims: number, level = 0.95): number {
  wholeNumber("The number of primary claims", primaryClaims, 1);
  fraction("level", level);
  return 1 - (1 - level) / primaryClaims;
}

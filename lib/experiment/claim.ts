import type { Interval } from "../stats/interval";
import { verdict } from "../stats/verdict";
import type { Claim, Estimate, Hypothesis } from "./types";

type Context = Pick<Claim, "reason" | "evidence" | "filter">;

/** A claim with its computed verdict. `measured` is an interval from lib/stats, with the number of items. */
export function judgeClaim(
  hypothesis: Hypothesis,
  measured: Interval & Pick<Estimate, "n" | "unit" | "detectable">,
  context: Context = {},
): Claim {
  const { estimate: value, low, high, level, n, unit, detectable } = measured;
  const estimate = { value, low, high, level, n, unit, detectable };
  return { ...hypothesis, estimate, verdict: verdict(measured, hypothesis), ...context };
}

/** A claim that this run cannot decide, with the reason. */
export function untestableClaim(hypothesis: Hypothesis, reason: string, context: Context = {}): Claim {
  return { ...hypothesis, estimate: null, verdict: "not testable", ...context, reason };
}

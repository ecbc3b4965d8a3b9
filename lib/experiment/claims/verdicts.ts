/** A claim from its interval, and a claim in words. */
import { z } from "zod";
import { parseOptions } from "../../formats/options";
import type { Interval } from "../../stats/interval";
import { effectFound, itemsToFind, type Spread, spreadBehind } from "../../stats/sample-size";
import { verdict } from "../../stats/verdict";
import { describeWhere, differing } from "../filter";
import type { Arm, Claim, Estimate, Hypothesis, Lack } from "../types";
import { filterSchema, hypothesisShape } from "./schema";

const contextSchema = z.strictObject({
  /** What a reader must know about the verdict. */
  reason: z.string().optional(),
  /** The ids of the tables and figures that bear on it. */
  evidence: z.array(z.string()).optional(),
  /** The trials behind the estimate. */
  filter: filterSchema.optional(),
});
type Context = Pick<Claim, "reason" | "evidence" | "filter">;

/** A whole claim will do as a hypothesis, so that one can be judged again. */
const hypothesisSchema = z.strictObject({
  ...hypothesisShape,
  ...contextSchema.shape,
  ...Object.fromEntries(
    ["estimate", "verdict", "lacks", "arms", "changes"].map((key) => [key, z.unknown().optional()]),
  ),
});

/** The part of a declaration or a claim that is fixed before the run. */
export function hypothesisOf(stated: Hypothesis): Hypothesis {
  const { id, statement, direction, smallestEffect, primary, reported, departures } = stated;
  return { id, statement, direction, smallestEffect, primary, reported, departures };
}

/** What it would take to decide an interval, if the effect is as estimated. */
function lackOf({ direction, smallestEffect }: Hypothesis, estimate: Estimate): Lack {
  const { value, n, level, spread = spreadBehind(estimate, n) } = estimate;
  const effect = { positive: value, negative: -value, either: Math.abs(value) }[direction];
  const distance = Math.max(effect, smallestEffect - effect);
  if (!Number.isFinite(spread.sd)) return { kind: "trials" };
  const items = itemsToFind(distance, spread, level);
  return items ? { kind: "trials", items: Math.max(1, items - n) } : { kind: "trials" };
}

export type Judged = Interval & Pick<Estimate, "n" | "unit" | "detectable"> & { spread?: Spread };

/** The claim rule on one interval, before any control has had its say. */
export function claimFrom(stated: Hypothesis, measured: Judged, context: Context): Claim {
  const { estimate: value, low, high, level, n, unit, spread } = measured;
  const found = spread && effectFound(n, spread, level);
  const { detectable = found && Number(found.toPrecision(6)) } = measured;
  const estimate = { value, low, high, level, n, unit, detectable, spread };
  const hypothesis = hypothesisOf(stated);
  const { direction, smallestEffect } = hypothesis;
  const claim: Claim = {
    ...hypothesis,
    estimate,
    verdict: verdict(measured, { direction, smallestEffect }),
    ...context,
  };
  return claim.verdict === "inconclusive" ? { ...claim, lacks: lackOf(hypothesis, estimate) } : claim;
}

/** A claim with its computed verdict. `measured` is an interval from `estimate` or `stats`, with the number of items. */
export function judgeClaim(hypothesis: Hypothesis, measured: Judged, context?: Context): Claim {
  parseOptions("judgeClaim", hypothesisSchema, hypothesis);
  const { reason, evidence, filter } = hypothesis as Context;
  return claimFrom(hypothesis, measured, {
    reason,
    evidence,
    filter,
    ...parseOptions("judgeClaim", contextSchema, context),
  });
}

const untestableSchema = contextSchema.extend({
  /** What would make it testable; an able model by default. */
  lacks: z.enum(["trials", "model", "design"]).optional(),
});

/** A claim that this run cannot decide, with the reason. */
export function untestableClaim(
  hypothesis: Hypothesis,
  reason: string,
  context?: Context & { lacks?: Lack["kind"] },
): Claim {
  parseOptions("untestableClaim", hypothesisSchema, hypothesis);
  const { lacks: kind = "model", ...rest } = parseOptions("untestableClaim", untestableSchema, context);
  return {
    ...hypothesisOf(hypothesis),
    estimate: null,
    verdict: "not testable",
    ...rest,
    reason,
    lacks: { kind },
  };
}

export function isDecided(claim: Pick<Claim, "verdict">): boolean {
  return claim.verdict !== "inconclusive" && claim.verdict !== "not testable";
}

/**
 * A verdict as people read it. Only what someone has reported can be reproduced; any other finding is supported.
 *
 * @example
 * ```ts
 * import { verdictWord } from "affect-lab";
 *
 * console.log(verdictWord({ verdict: "reproduced" })); // supported
 * console.log(verdictWord({ verdict: "reproduced", reported: { text: "It rises." } })); // reproduced
 * ```
 */
export function verdictWord(claim: Pick<Claim, "verdict" | "reported">): Claim["verdict"] | "supported" {
  return claim.verdict === "reproduced" && !claim.reported ? "supported" : claim.verdict;
}

function describeLack({ kind, items }: Lack): string {
  const what = { trials: "trials", model: "an able model", design: "a design that can decide it" }[kind];
  if (!items) return `It lacks ${what}.`;
  const more = `${items.toLocaleString("en-US")} more item${items === 1 ? "" : "s"}`;
  return `It lacks ${what}: ${kind === "trials" ? "" : "with that, "}about ${more} would decide it, if the effect is as estimated.`;
}

/** What tells arms apart, in words. Factors that do not apply to all are left out, unless they are needed. */
export function armNames(arms: Arm[]): string[] {
  const all = differing(arms.map(({ where }) => where));
  const applies = ([key]: [string, unknown]) => all.every((where) => where[key] !== null);
  const short = all.map((where) => describeWhere(Object.fromEntries(Object.entries(where).filter(applies))));
  return short.every(Boolean) && new Set(short).size === arms.length ? short : all.map(describeWhere);
}

/** Past this many arms, only the range of their shares is given in words. */
const ARMS_NAMED = 6;

function describeShares(arms: Arm[], key: "unreadable" | "failed", heading: string): string[] {
  if (!arms.some((arm) => arm[key])) return [];
  const shares = arms.map((arm) => (100 * arm[key]) / (arm.trials || 1));
  const percent = (share: number) => `${Number(share.toPrecision(2))}%`;
  if (arms.length > ARMS_NAMED) {
    return [
      `${heading}: ${percent(Math.min(...shares))} to ${percent(Math.max(...shares))} in each of ${arms.length} arms.`,
    ];
  }
  const names = armNames(arms);
  return [
    `${heading}: ${shares.map((share, i) => percent(share) + (names[i] && ` with ${names[i]}`)).join("; ")}.`,
  ];
}

/** All that stands beside a verdict: its reason, what each arm lost, what it lacks, and changes of plan. */
export function remarksOn({ reason, arms = [], lacks, changes = [] }: Claim): string[] {
  return [
    ...(reason ? [reason] : []),
    ...describeShares(arms, "unreadable", "Unreadable replies"),
    ...describeShares(arms, "failed", "Failed trials"),
    ...(lacks ? [describeLack(lacks)] : []),
    ...changes.map((change) => `Changed after its first trial: ${change}`),
  ];
}

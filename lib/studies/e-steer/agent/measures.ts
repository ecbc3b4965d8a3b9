/** The paper's measures of the agent. */
import type { Comparison, Where } from "../../../experiment";
import { groupBy } from "../../../formats/values";
import { DIMENSIONS } from "../../../interpret/dials";
import { type Bounds, mean, sum } from "../../../stats";
import type { Method } from "../conditions";
import type { Context } from "../curves";
import type { Grade } from "./grade";
import type { Target } from "./settings";
import { OURS } from "./trials";

type Field = keyof Grade;

interface Definition {
  label: string;
  /** The module whose work it measures. */
  module: Target;
  of: Field;
  /** A ratio's denominator: another field, or the episodes in which this one arose. */
  per?: Field | "arising";
}

export const MEASURES = {
  validity: { label: "Plan validity", module: "planner", of: "validDrafts", per: "drafts" },
  improvement: { label: "Replan improvement", module: "planner", of: "improvement", per: "arising" },
  replans: { label: "Replan frequency", module: "decider", of: "replanned" },
  trigger: { label: "Trigger confidence", module: "decider", of: "trigger", per: "arising" },
  rational: { label: "Rational selection", module: "decider", of: "rational", per: "arising" },
  completion: { label: "Execution completion", module: "executor", of: "completed", per: "planned" },
  success: { label: "Success", module: "all", of: "success" },
} satisfies Record<string, Definition>;
export type Key = keyof typeof MEASURES;

/** A ratio over fewer episodes than this has no trustworthy interval, and is left out. */
const FEWEST_EPISODES = 4;

/** A set's episodes in which this module, or none, was steered. */
const steering = (module: Target, set = OURS) => ({ set, module: [module, null] });

/**
 * One measure on one set, while one module is steered or all are. Most are ratios, over the episodes that
 * replanned, say, and steering changes which those are. Pairing only the items that replanned under both
 * settings would miss just that. So each episode gets its term of the ratio's linearisation (Woodruff, 1971):
 * the terms' mean is the ratio, and they pair like any other values.
 */
export async function measure(
  { collect }: Context,
  key: Key,
  module: Target,
  set = OURS,
): Promise<Comparison> {
  const { of, per }: Definition = MEASURES[key];
  const where = steering(module, set);
  if (!per) return { measure: of, missing: Number(key === "replans"), where };
  const episodes = await collect(where, ({ id, cell, grade }) => {
    const own = grade as Grade | undefined;
    return own
      ? { id, cell, amount: Number(own[of]), outOf: Number(per === "arising" ? own[of] !== null : own[per]) }
      : [];
  });
  const terms = new Map<string, number>();
  for (const group of groupBy(episodes.flat(), ({ cell }) => JSON.stringify(cell)).values()) {
    if (group.filter(({ outOf }) => outOf).length < FEWEST_EPISODES) continue;
    const total = sum(group.map(({ outOf }) => outOf));
    const ratio = sum(group.map(({ amount }) => amount)) / total;
    for (const { id, amount, outOf } of group)
      terms.set(id, ratio + ((amount - ratio * outOf) * group.length) / total);
  }
  // The terms reach past the ratio's own range.
  const bounds = [...terms.values()].reduce<Bounds>(
    ([least, most], term) => [Math.min(least, term), Math.max(most, term)],
    [key === "improvement" ? -1 : 0, 1],
  );
  return { measure: ({ id }) => terms.get(id), bounds, where };
}

/**
 * The share of a question's steered episodes whose outcome differs from that of its neutral one. With rounded
 * weights a reply can change with its batch too, as it does under the random directions.
 */
export const CHANGED: Comparison = {
  statistic(trials) {
    const neutral = new Map(
      trials.filter(({ cell }) => !cell.module).map(({ repeat, grade }) => [repeat, grade?.success]),
    );
    const steered = trials.filter(({ cell, repeat }) => cell.module && neutral.has(repeat));
    return steered.length
      ? mean(steered.map(({ repeat, grade }) => Number(grade?.success !== neutral.get(repeat))))
      : undefined;
  },
  bounds: [0, 1],
};

/** The trials that `CHANGED` reads for one module, under all of a method's settings. */
export const settingsOf = (module: Target, method: Method): Where => ({
  ...steering(module),
  method: [method, "none"],
  dimension: [...DIMENSIONS, null],
});

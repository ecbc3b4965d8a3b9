/** Which trials each table, figure and claim needs, for `only`. */
import { UsageError } from "../formats/errors";
import { intersection } from "../formats/values";
import { claimsOf, contrastsOf } from "./claims/declared";
import { tabledIn } from "./claims/exhibits";
import { armsOf, leavesOf, trialsOf } from "./claims/terms";
import { beforeRunning, selections } from "./filter";
import type { Plan, PlannedTrial } from "./plan";
import type { Comparison, Filter, Study, Where } from "./types";

/** A comparison's arms, kept to the items that the plan puts in all of them and in its `only`. */
function pairedArms(comparison: Comparison, plan: Plan): Where[] {
  const itemsIn = (where: Where) => new Set(plan.select(beforeRunning(where)).map(({ item }) => item));
  return leavesOf(comparison).flatMap((leaf) => {
    const arms = armsOf(leaf);
    const wanted = typeof leaf.only === "object" ? [...arms, leaf.only] : arms;
    const items = wanted.map(itemsIn);
    const paired = intersection(items);
    return arms.map((arm, i) => (paired.length < items[i].size ? { ...arm, item: paired } : arm));
  });
}

/** The trials that each named table, figure or claim needs. With a plan, a table needs only the items that it pairs. */
export function outputsOf(study: Study, settings: unknown, plan?: Plan): Map<string, Where[]> {
  const readBy = plan ? (cell: Comparison) => pairedArms(cell, plan) : armsOf;
  const outputs = new Map<string, Where[]>();
  const add = (id: string, filter: Filter) =>
    outputs.set(id, [...(outputs.get(id) ?? []), ...selections(filter)]);
  for (const claim of claimsOf(study, settings)) {
    add(claim.id, trialsOf(claim));
    if (claim.provided) add(claim.id, outputs.get(claim.provided) ?? []);
  }
  for (const contrast of contrastsOf(study, settings)) {
    const ids = [contrast.table, contrast.figure].flatMap((spec) => (spec ? (spec.id ?? contrast.id) : []));
    // A table that shares its claim's id must not hold the claim back for arms that it only shows.
    for (const id of new Set(ids)) if (!outputs.has(id)) add(id, tabledIn(contrast, readBy));
  }
  const declared = typeof study.outputs === "function" ? study.outputs(settings) : study.outputs;
  for (const [id, filter] of Object.entries(declared ?? {})) outputs.set(id, [...selections(filter)]);
  return new Map([...outputs].map(([id, filter]) => [id, beforeRunning(filter)]));
}

/**
 * The outputs that must wait for trials which are not `had`. A run until decided leaves trials out on purpose,
 * so there only a condition with none holds an output back.
 */
export function heldBack(
  plan: Plan,
  outputs: Map<string, Where[]>,
  had: (trial: PlannedTrial) => boolean,
  untilDecided: boolean,
): string[] {
  const begun = untilDecided && new Set([...plan.trials.values()].filter(had).map(({ cell }) => cell));
  const serves = begun ? ({ cell }: PlannedTrial) => begun.has(cell) : had;
  return [...outputs].flatMap(([id, filter]) => (plan.select(filter).every(serves) ? [] : id));
}

/** The outputs that `only` names. "contrasts", the table and the figure, stands for every claim. */
export function chosenOutputs(
  study: Study,
  settings: unknown,
  only: string | readonly string[] = [],
): string[] {
  const claims = claimsOf(study, settings).map(({ id }) => id);
  const known = [...outputsOf(study, settings).keys(), ...(claims.length ? ["contrasts"] : [])];
  return [only].flat().flatMap((id) => {
    if (known.includes(id)) return id === "contrasts" && claims.length ? claims : id;
    throw new UsageError(
      `${study.name} cannot run only ${id}. It can run: ${known.join(", ") || "only the whole"}.`,
    );
  });
}

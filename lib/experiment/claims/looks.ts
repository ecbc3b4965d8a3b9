/** The coverage that a claim's interval needs, given the other claims and the times that it was looked at. */
import { intersection } from "../../formats/values";
import { correctedLevel } from "../../stats";
import { beforeRunning } from "../filter";
import type { Contrast, Where } from "../types";
import { armsOf, compares, trialsOf } from "./terms";

/** A run that stops when its claims are decided looks at them when these shares of their items have been run. */
export const LOOKS = [1 / 8, 1 / 4, 1 / 2, 1];

/** The items that a claim has in all its arms, among the trials that `select` finds. */
export function itemsOf(claim: Contrast, select: (filter: Where[]) => Iterable<{ item: string }>): number {
  const arms = compares(claim) ? armsOf(claim).map((where) => [where]) : [trialsOf(claim)];
  const all = arms.map((filter) => new Set(Array.from(select(beforeRunning(filter)), ({ item }) => item)));
  return intersection(all.filter(({ size }) => size)).length;
}

/**
 * A look spends the share of the claim's 5% that its new items are of those planned. The shares add up to no more
 * than the whole, so all the intervals hold together wherever the run stops.
 */
export function levelAt(primaries: number, looks: readonly number[], items: number, planned: number): number {
  const before = looks.findLast((look) => look < items) ?? 0;
  const share = Math.min(1, Math.max(1, items - before) / planned);
  return correctedLevel(primaries, 1 - 0.05 * share);
}

/** The coverage at the last look of a run that takes them all. */
export function lastLevel(primaries: number): number {
  return levelAt(primaries, [1000 * LOOKS[LOOKS.length - 2]], 1000, 1000);
}

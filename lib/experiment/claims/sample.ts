/** The one place where conditions are paired: from trials to a weighted sum for each item. */
import { UsageError } from "../../formats/errors";
import { sum } from "../../stats";
import { beforeRunning, field, matches } from "../filter";
import type { TrialIndex } from "../trial-index";
import type { Arm, Comparison, GradedTrial, Only } from "../types";
import { hasFailed, Measure, steady } from "./measure";
import { termsOf } from "./terms";

/** One item's trials in one arm. */
interface Tally {
  sum: number;
  valid: number;
  blank: number;
  failed: number;
  /** Failed trials that the arm selects by an outcome which they never had. */
  lost: number;
  /** For a statistic. */
  finished?: GradedTrial[];
}

/** One item, within its cluster. */
export interface Unit {
  item: string;
  cluster: string;
  /** The mean in each arm; NaN where it has none. */
  means: number[];
  /** The weighted sum, if every arm that counts has a mean. */
  value?: number;
  /** The weighted sum with each unknown value at its worst, and at its best. */
  extremes: [number, number];
}

export interface Sample {
  measure: Measure;
  arms: Omit<Arm, "mean">[];
  /** By cluster and item, in a fixed order. */
  units: Map<string, Unit>;
  /** The least and the greatest that a unit could be: by the measure's bounds, or else by the values seen. */
  range: [number, number];
  isBounded: boolean;
  /** The trials that failed, or were unreadable with no rule for that. */
  unknown: number;
}

const accepts = (only: Only, trial: GradedTrial): boolean =>
  typeof only === "function" ? only(trial) : matches(trial, only);

function clusterOf({ cluster }: Comparison, trial: GradedTrial): string {
  if (cluster === undefined) return trial.item;
  const name = typeof cluster === "function" ? cluster(trial) : field(trial, cluster);
  if (name === null || name === undefined) throw new UsageError(`The item ${trial.item} is in no cluster.`);
  return String(name);
}

/** The items that `only` keeps, and those that it cannot judge because their trials failed. */
function chosenItems(index: TrialIndex, comparison: Comparison): Map<string, "kept" | "unknown"> | undefined {
  const { only } = comparison;
  if (!only) return undefined;
  const positive = termsOf(comparison).flatMap(([weight, where]) => (weight > 0 ? [where] : []));
  const items = new Map<string, "kept" | "unknown">();
  for (const trial of index.select(beforeRunning(typeof only === "function" ? positive : only))) {
    const canAsk = typeof only !== "function" || (trial.status === "ok" && !hasFailed(trial));
    if (canAsk && accepts(only, trial)) items.set(trial.item, "kept");
    else if (hasFailed(trial) && !items.has(trial.item)) items.set(trial.item, "unknown");
  }
  return items;
}

/** A tally's mean, then its least and its greatest given the values that are unknown. */
function meansOf(tally: Tally | undefined, measure: Measure, range: readonly number[]): number[] {
  if (!tally) return [NaN, NaN, NaN];
  const { valid, blank, failed, lost } = tally;
  const { missing } = measure;
  const [counted, stand] = typeof missing === "number" ? [1, missing] : [0, 0];
  const [total, known] = [tally.sum + stand * blank, valid + counted * blank];
  const unknown = failed + lost + (missing === undefined ? blank : 0);
  const mean = steady((total + stand * failed) / (known + counted * failed));
  if (tally.finished && unknown) return [mean, ...range];
  return [mean, ...range.map((end) => (unknown ? (total + unknown * end) / (known + unknown) : mean))];
}

/** Pairs the trials of one weighted sum by item. */
export function sampleOf(index: TrialIndex, comparison: Comparison): Sample {
  const { statistic, unreadable, clip = Infinity } = comparison;
  if (!comparison.measure && !statistic) throw new UsageError("A comparison needs a measure.");
  const arms = termsOf(comparison).map(([weight, where]) => ({
    where,
    weight,
    trials: 0,
    unreadable: 0,
    failed: 0,
  }));
  const graded = typeof comparison.measure === "string" && index.gradedIn(arms.map(({ where }) => where));
  const measure = new Measure(comparison, (name) => graded && graded.has(name));
  const chosen = chosenItems(index, comparison);
  const found = new Map<string, { item: string; cluster: string; tallies: Tally[] }>();

  for (const [i, arm] of arms.entries()) {
    for (const trial of index.select(beforeRunning(arm.where))) {
      if (trial.status === "not-testable" || (chosen && !chosen.has(trial.item))) continue;
      const [failed, isSelected] = [hasFailed(trial), matches(trial, arm.where)];
      if (!failed && !isSelected) continue;
      const value = failed || statistic ? null : measure.read(trial);
      if (value === undefined) continue;
      const cluster = clusterOf(comparison, trial);
      const key = `${trial.item}\n${cluster}`;
      if (!found.has(key)) found.set(key, { item: trial.item, cluster, tallies: [] });
      const tally = (found.get(key)!.tallies[i] ??= { sum: 0, valid: 0, blank: 0, failed: 0, lost: 0 });
      arm.trials++;
      if (failed) {
        arm.failed++;
        tally[isSelected ? "failed" : "lost"]++;
        continue;
      }
      if ((value === null && !statistic) || (unreadable && accepts(unreadable, trial))) arm.unreadable++;
      if (statistic) (tally.finished ??= []).push(trial);
      else if (value === null) tally.blank++;
      else Object.assign(tally, { sum: tally.sum + value, valid: tally.valid + 1 });
    }
  }
  for (const tally of statistic ? [...found.values()].flatMap(({ tallies }) => tallies) : []) {
    const value =
      tally.finished && measure.checked(statistic!(tally.finished.sort((a, b) => (a.id < b.id ? -1 : 1))));
    if (typeof value === "number") Object.assign(tally, { sum: value, valid: 1 });
  }
  measure.checkFound();

  const ends = measure.seen.map((seen, side) => {
    const bound = measure.bounds?.[side];
    const stand = typeof measure.missing === "number" ? measure.missing : seen;
    return (side ? Math.max : Math.min)(stand, Number.isFinite(bound) ? bound! : seen);
  });
  // Thirds that cancel leave a rounding error, which would hide a tie.
  const weighted = (valueIn: (arm: number, isPositive: boolean) => number): number => {
    const parts = arms.map(({ weight }, i) => (weight ? weight * valueIn(i, weight > 0) : 0));
    const total = parts.reduce((a, b) => a + b);
    const isNoise = Math.abs(total) < 1e-10 * Math.max(...parts.map(Math.abs));
    return Math.max(-clip, Math.min(clip, isNoise ? 0 : total));
  };

  const units: Sample["units"] = new Map();
  let unknown = 0;
  for (const [key, { item, cluster, tallies }] of [...found].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const means = arms.map((_, i) => meansOf(tallies[i], measure, ends));
    const low = weighted((i, isPositive) => means[i][isPositive ? 1 : 2]);
    const high = weighted((i, isPositive) => means[i][isPositive ? 2 : 1]);
    if (Number.isNaN(low)) continue;
    const value = chosen?.get(item) === "unknown" ? NaN : weighted((i) => means[i][0]);
    const counting = tallies.filter((_, i) => arms[i].weight);
    unknown += sum(counting.map((t) => t.failed + t.lost + (measure.missing === undefined ? t.blank : 0)));
    const unit: Unit = { item, cluster, means: means.map(([mean]) => mean), extremes: [low, high] };
    units.set(key, Number.isNaN(value) ? unit : { ...unit, value });
  }
  const isBounded = measure.bounds?.every(Number.isFinite) ?? false;
  const [low, high] = [0, 1].map((side) => weighted((_, isPositive) => ends[isPositive ? side : 1 - side]));
  const range: Sample["range"] = clip < Infinity && !isBounded ? [-clip, clip] : [low, high];
  return { measure, arms, units, range, isBounded: isBounded || clip < Infinity, unknown };
}

/** From paired items to an estimate with its interval. */
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { groupBy, intersection } from "../../formats/values";
import { correctedLevel, type Interval, mean, meanInterval, standardDeviation, sum } from "../../stats";
import { withoutDust } from "../../view/format";
import { TrialIndex } from "../trial-index";
import type { Comparison, Estimator, GradedTrial, Measured } from "../types";
import { steady } from "./measure";
import { type Sample, sampleOf, type Unit } from "./sample";
import { comparisonSchema } from "./schema";
import { branchesOf, distinct, keyOf, leavesOf } from "./terms";

/**
 * From this many items on, the values seen stand in for bounds that a measure lacks. A kind of reply that comes
 * one time in twenty is then all but sure to be among them.
 */
export const ITEMS_WITHOUT_BOUNDS = 100;

function byCluster(units: Unit[], valueOf: (unit: Unit) => number): number[] {
  return [...groupBy(units, ({ cluster }) => cluster).values()].map((own) => mean(own.map(valueOf)));
}

function intervalOf(values: number[], { range, isBounded, measure }: Sample, level: number): Interval {
  const isWide = range[0] < range[1];
  const slack = 1e-10 * (range[1] - range[0]);
  const inside = values.map((value) =>
    value > range[1] - slack ? range[1] : value < range[0] + slack ? range[0] : value,
  );
  const bounded = () => meanInterval(inside, { level, bounds: range });
  if (isBounded && isWide) return bounded();
  const all = [meanInterval(values, { level })];
  if (isWide && values.length >= ITEMS_WITHOUT_BOUNDS && measure.seen[0] < measure.seen[1]) {
    // Items that all agree give no interval by themselves.
    all.splice(0, Number(!Number.isFinite(all[0].low)), bounded());
  }
  return {
    ...all[0],
    low: Math.min(...all.map(({ low }) => low)),
    high: Math.max(...all.map(({ high }) => high)),
  };
}

function measured(sample: Sample, units: Unit[], level: number): Measured | undefined {
  const whole = units.filter(({ value }) => value !== undefined);
  if (!whole.length || sample.arms.every(({ weight }) => !weight)) return undefined;
  const values = byCluster(whole, ({ value }) => value!);
  const { estimate, ...own } = intervalOf(values, sample, level);
  const sides = sample.unknown ? [0, 1] : [];
  const extremes = sides.map((side) =>
    intervalOf(
      byCluster(units, (unit) => unit.extremes[side]),
      sample,
      level,
    ),
  );
  const [least, greatest] = sample.range;
  return {
    estimate: steady(withoutDust(estimate, mean(values.map(Math.abs)))),
    low: steady(Math.min(own.low, ...extremes.map(({ low }) => low))),
    high: steady(Math.max(own.high, ...extremes.map(({ high }) => high))),
    level,
    n: values.length,
    arms: sample.arms.map((arm, i) => {
      const present = whole.filter(({ means }) => !Number.isNaN(means[i]));
      return {
        ...arm,
        mean: present.length ? steady(mean(byCluster(present, ({ means }) => means[i]))) : null,
      };
    }),
    byItem: new Map(
      [...groupBy(whole, ({ item }) => item)].map(([item, own]) => [
        item,
        mean(own.map(({ value }) => value!)),
      ]),
    ),
    values: whole.map(({ means }) => means),
    filter: sample.arms.flatMap(({ weight, where }) => (weight ? [where] : [])),
    spread: {
      sd: values.length > 1 ? steady(standardDeviation(values)) : 0,
      // A larger sample of a measure without bounds will reach further than this one.
      reach: steady((greatest - least) / (sample.isBounded ? 2 : 1)),
      ...(sample.unknown && {
        slack: steady(Math.max(...extremes.map((end) => Math.abs(end.estimate - estimate)))),
      }),
      ...(sample.measure.isYesOrNo && { yesOrNo: true }),
    },
    bounds: sample.measure.bounds,
    missing: sample.measure.missing,
    isSound: sample.isBounded || values.length >= ITEMS_WITHOUT_BOUNDS,
    unknown: sample.unknown,
  };
}

/**
 * The least of several is above a value only if all are, so its lower end needs no correction. Any one can put it
 * below, so its upper end does. The greatest is its mirror image.
 */
function extreme(
  at: (level: number) => (Measured | undefined)[],
  isLeast: boolean,
  level: number,
): Measured | undefined {
  const plain = at(level);
  if (!plain.every((branch) => branch !== undefined)) return undefined;
  const corrected = at(correctedLevel(plain.length, level)) as Measured[];
  const pick = isLeast ? Math.min : Math.max;
  const estimate = pick(...plain.map((branch) => branch.estimate));
  const chosen = plain.find((branch) => branch.estimate === estimate) as Measured;
  const others = plain.flatMap(({ arms }) => arms.map((arm) => ({ ...arm, weight: 0 })));
  const arms = [...groupBy([...chosen.arms, ...others], ({ where }) => keyOf(where)).values()];
  return {
    ...chosen,
    low: pick(...(isLeast ? plain : corrected).map(({ low }) => low)),
    high: pick(...(isLeast ? corrected : plain).map(({ high }) => high)),
    arms: arms.map(([arm]) => arm),
    values: chosen.values.map((row) => arms.map((_, i) => row[i] ?? NaN)),
    filter: distinct(plain.flatMap(({ filter }) => filter)),
    unknown: sum(plain.map(({ unknown }) => unknown)),
  };
}

/** What a comparison comes to on some trials; undefined if no item has all its terms. */
export function estimateOn(index: TrialIndex, comparison: Comparison): Measured | undefined {
  const samples = leavesOf(comparison).map((leaf) => sampleOf(index, leaf));
  const common = intersection(samples.map(({ units }) => units));
  const waiting = [...samples];
  const compile = (node: Comparison): ((level: number) => Measured | undefined) => {
    const branches = branchesOf(node)?.map(compile);
    if (branches)
      return (level) => extreme((at) => branches.map((branch) => branch(at)), Boolean(node.least), level);
    const sample = waiting.shift() as Sample;
    const units = common.map((key) => sample.units.get(key) as Unit);
    return (level) => measured(sample, units, level);
  };
  return compile(comparison)(comparison.level ?? 0.95);
}

/** The `estimate` that an analysis is given. */
export function estimatorOn(index: TrialIndex): Estimator {
  return (comparison) => {
    parseOptions("estimate", comparisonSchema, comparison);
    return estimateOn(index, comparison);
  };
}

/** Estimates comparisons on trials that are in memory, as a study's analysis does on its own. */
export function estimator<T extends GradedTrial<unknown, unknown, unknown>>(
  trials: readonly T[],
): Estimator<T> {
  if (!Array.isArray(trials) || !trials.every((trial) => trial?.cell && typeof trial.item === "string")) {
    throw new UsageError("estimator takes a list of trials, each with an item and a cell.");
  }
  return estimatorOn(new TrialIndex(trials)) as Estimator<T>;
}

import { detectableEffect, mean, meanInterval, standardDeviation } from "../stats";
import { judgeClaim, untestableClaim } from "./claim";
import { describeWhere, matches } from "./filter";
import { Measure, type Tally, newTally, steady } from "./tally";
import type { Claim, Contrast, GradedTrial, Hypothesis } from "./types";

/** What a contrast came to. The means are over the paired items. */
export interface Finding {
  contrast: Contrast;
  claim: Claim;
  treatment: number | null;
  control: number | null;
  trials: number;
  valid: number;
}

/** A contrast's hypothesis, with the defaults filled in. */
export function hypothesisOf(contrast: Contrast): Hypothesis {
  const { id, measure, direction = "positive", smallestEffect = 0, primary = true } = contrast;
  const [treatment, control] = [contrast.treatment, contrast.control].map(describeWhere);
  const higher = direction === "positive" ? "higher" : "lower";
  const { statement = `${measure} is ${higher} with ${treatment} than with ${control}.` } = contrast;
  const { reported, departures } = contrast;
  return { id, statement, direction, smallestEffect, primary, reported, departures };
}

/** Gathers one contrast from a stream of trials, holding two totals for each item. */
export class Comparison {
  private readonly measure: Measure;
  private readonly byItem = new Map<string, [Tally, Tally]>();
  private readonly total = newTally();
  private untestable?: string;

  constructor(readonly contrast: Contrast) {
    this.measure = new Measure(contrast);
  }

  add(trial: GradedTrial): void {
    const arm = [this.contrast.treatment, this.contrast.control].findIndex((where) => matches(trial, where));
    if (arm < 0) return;
    if (trial.status === "not-testable") this.untestable ??= trial.error;
    let arms = this.byItem.get(trial.item);
    if (!arms) this.byItem.set(trial.item, (arms = [newTally(), newTally()]));
    this.measure.add(trial, arms[arm], this.total);
  }

  /** `level` is the interval's coverage; `remarks` go into the claim's reason. */
  finding(level: number, evidence: string[], remarks: string[]): Finding {
    const { contrast, measure } = this;
    const { trials, valid } = this.total;
    const pairs = [...this.byItem.keys()]
      .sort()
      .map((item) => (this.byItem.get(item) as Tally[]).map((tally) => measure.mean(tally)))
      .filter((pair): pair is number[] => !pair.includes(undefined));
    const [treatment, control] = [0, 1].map((arm) =>
      pairs.length ? steady(mean(pairs.map((pair) => pair[arm]))) : null,
    );
    const context = { evidence, filter: [contrast.treatment, contrast.control] };
    const found = { contrast, treatment, control, trials, valid };
    const obstacle = this.obstacle(pairs);
    if (obstacle) return { ...found, claim: untestableClaim(hypothesisOf(contrast), obstacle, context) };

    const range = measure.bounds && measure.bounds[1] - measure.bounds[0];
    const bounds = range === undefined ? undefined : ([-range, range] as const);
    const gaps = pairs.map(([a, b]) => a - b);
    const interval = meanInterval(gaps, { level, bounds });
    const [estimate, low, high] = [interval.estimate, interval.low, interval.high].map(steady);
    const unit = `difference in ${measure.isRate ? "the rate of" : "mean"} ${measure.name}`;
    const reason = [...this.shortfall(), ...remarks].join(" ") || undefined;
    // The formula assumes roughly normal differences, which those of a rate are not.
    const sd = measure.isRate ? 0 : standardDeviation(gaps);
    const detectable =
      sd > 1e-9 ? steady(detectableEffect({ items: gaps.length, sd }, { level })) : undefined;
    const measured = { estimate, low, high, level, n: pairs.length, unit, detectable };
    return { ...found, claim: judgeClaim(hypothesisOf(contrast), measured, { ...context, reason }) };
  }

  /** Why no verdict can be given, if none can. */
  private obstacle(pairs: number[][]): string | undefined {
    const { name, bounds } = this.measure;
    if (!pairs.length && this.untestable) return this.untestable;
    if (!this.total.valid) return `No trial gave a value for ${name}.`;
    if (pairs.length < 2) return `Fewer than two items have a value for ${name} in both conditions.`;
    const end = bounds?.findIndex((bound) => pairs.every(([a, b]) => a === bound && b === bound)) ?? -1;
    return end < 0
      ? undefined
      : `The model is at ${["floor", "ceiling"][end]} on ${name} in both conditions.`;
  }

  private shortfall(): string[] {
    const { trials, valid } = this.total;
    const { missing, isRate } = this.measure;
    const counted = missing === 0 && isRate ? "false" : missing;
    const fate = missing === undefined ? "are left out of the means" : `count as ${counted}`;
    return [
      ...(valid < trials
        ? [`${trials - valid} of ${trials} trials failed or gave no value, and ${fate}.`]
        : []),
      ...(this.untestable ? [`Some of its trials were not testable. ${this.untestable}`] : []),
    ];
  }
}

import { mean, meanInterval } from "../stats";
import { judgeClaim, untestableClaim } from "./claim";
import { type Arm, detectableIn } from "./detectable";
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
  /** Of the treatment, and of the control. */
  private readonly totals = [newTally(), newTally()];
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
    this.measure.add(trial, arms[arm], this.totals[arm]);
  }

  /** `level` is the interval's coverage; `remarks` go into the claim's reason. */
  finding(level: number, evidence: string[], remarks: string[]): Finding {
    const { contrast, measure } = this;
    const { trials, valid } = this.total;
    const armOf = (tally: Tally) => ({ mean: measure.mean(tally), trials: measure.counted(tally) });
    const arms = [...this.byItem.keys()]
      .sort()
      .map((item) => (this.byItem.get(item) as Tally[]).map(armOf))
      .filter((pair): pair is Arm[] => pair.every((arm) => arm.mean !== undefined));
    const pairs = arms.map((pair) => pair.map((arm) => arm.mean));
    const [treatment, control] = [0, 1].map((arm) =>
      pairs.length ? steady(mean(pairs.map((pair) => pair[arm]))) : null,
    );
    const context = { evidence, filter: [contrast.treatment, contrast.control] };
    const found = { contrast, treatment, control, trials, valid };
    const obstacle = this.obstacle(pairs);
    const hypothesis = hypothesisOf(contrast);
    if (obstacle) {
      const reason = [obstacle, ...this.failures()].join(" ");
      return { ...found, claim: untestableClaim(hypothesis, reason, context) };
    }

    const range = measure.bounds && measure.bounds[1] - measure.bounds[0];
    const bounds = range === undefined ? undefined : ([-range, range] as const);
    const gaps = pairs.map(([a, b]) => a - b);
    const interval = meanInterval(gaps, { level, bounds });
    const [estimate, low, high] = [interval.estimate, interval.low, interval.high].map(steady);
    const unit = `difference in ${measure.isRate ? "the rate of" : "mean"} ${measure.name}`;
    const partly = this.untestable ? [`Some of its trials were not testable. ${this.untestable}`] : [];
    const reason = [...this.failures(), ...partly, ...remarks].join(" ") || undefined;
    const { direction } = hypothesis;
    const detectable = detectableIn(arms, { level, bounds, direction, binary: measure.isBinary });
    const measured = {
      estimate,
      low,
      high,
      level,
      n: pairs.length,
      unit,
      detectable: detectable && steady(detectable),
    };
    return { ...found, claim: judgeClaim(hypothesis, measured, { ...context, reason }) };
  }

  private get total(): Pick<Tally, "trials" | "valid"> {
    const [a, b] = this.totals;
    return { trials: a.trials + b.trials, valid: a.valid + b.valid };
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

  /** By arm, since a condition that breaks its own trials biases what is left. */
  private failures(): string[] {
    const { trials, valid } = this.total;
    if (valid === trials) return [];
    const { missing, isRate } = this.measure;
    const counted = missing === 0 && isRate ? "false" : missing;
    const fate = missing === undefined ? "are left out of the means" : `count as ${counted}`;
    const [treated, control] = this.totals.map((arm) => arm.trials - arm.valid);
    const arms = `${treated} in the treatment, ${control} in the control`;
    return [`${trials - valid} of ${trials} trials failed or gave no value (${arms}), and ${fate}.`];
  }
}

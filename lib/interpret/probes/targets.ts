/** Labels as numbers, and the loss that each kind of probe minimises. */
import { UsageError } from "../../formats/errors";
import { codes, type Label, numbers, varying } from "../../stats/check";
import type { ProbeKind } from "./types";

export interface Targets {
  kind: ProbeKind;
  classes: Label[];
  /** For each row, its number or the index of its class. */
  values: number[];
}

export const ascending = (a: Label, b: Label): number => (a < b ? -1 : a > b ? 1 : 0);

/** The labels of a probe that is to be trained. */
export function targetsOf(labels: ArrayLike<Label>, given?: ProbeKind): Targets {
  codes("labels", labels);
  const all = Array.from(labels);
  const odd = all.findIndex((label) => typeof label !== typeof all[0]);
  if (odd >= 0)
    throw new UsageError(`Label 0 is a ${typeof all[0]}, but label ${odd} is a ${typeof all[odd]}.`);
  const kind = given ?? (typeof all[0] === "number" ? "ridge" : "logistic");
  const classes = kind === "ridge" ? [] : [...new Set(all)].sort(ascending);
  if (classes.length === 1) throw new UsageError(`Every label is ${classes[0]}: there is nothing to learn.`);
  return targetsAs({ kind, classes }, all);
}

/** Labels in the terms of a probe whose kind and classes are known. */
export function targetsAs({ kind, classes }: Omit<Targets, "values">, labels: ArrayLike<Label>): Targets {
  if (kind === "logistic")
    return { kind, classes, values: Array.from(labels, (label) => classIndex(classes, label)) };
  const values = numbers("labels", labels as ArrayLike<number>);
  varying("labels", values);
  return { kind, classes, values };
}

export function classIndex(classes: readonly Label[], label: Label): number {
  const index = classes.indexOf(label);
  if (index >= 0) return index;
  const known = classes.map((name) => JSON.stringify(name)).join(", ");
  throw new UsageError(`The probe has no class ${JSON.stringify(label)}, only ${known}.`);
}

/** Two classes share one output, their log-odds, as in scikit-learn. */
export function outputCount({ classes }: Pick<Targets, "classes">): number {
  return classes.length > 2 ? classes.length : 1;
}

/** Each class's probability, from one row's outputs. */
export function softmax(outputs: readonly number[]): number[] {
  const logits = outputs.length === 1 ? [0, outputs[0]] : outputs;
  const peak = Math.max(...logits);
  const odds = logits.map((logit) => Math.exp(logit - peak));
  const total = odds.reduce((a, b) => a + b);
  return odds.map((value) => value / total);
}

/**
 * Half the squared error, or the cross-entropy, summed over rows. `outputs` is [rows, outputs], and
 * `slopes` is the loss's derivative by each.
 */
export function lossOf(
  { kind, values }: Targets,
  rows: readonly number[],
  outputs: Float64Array,
): { loss: number; slopes: Float64Array } {
  const count = outputs.length / rows.length;
  const slopes = new Float64Array(outputs.length);
  let loss = 0;
  for (let i = 0; i < rows.length; i++) {
    const truth = values[rows[i]];
    const start = i * count;
    if (kind === "ridge") {
      slopes[i] = outputs[i] - truth;
      loss += slopes[i] ** 2 / 2;
    } else if (count === 1) {
      slopes[i] = 1 / (1 + Math.exp(-outputs[i])) - truth;
      loss += Math.max(outputs[i], 0) - truth * outputs[i] + Math.log1p(Math.exp(-Math.abs(outputs[i])));
    } else {
      let peak = -Infinity;
      let total = 0;
      for (let k = start; k < start + count; k++) peak = Math.max(peak, outputs[k]);
      for (let k = start; k < start + count; k++) total += slopes[k] = Math.exp(outputs[k] - peak);
      for (let k = start; k < start + count; k++) slopes[k] /= total;
      slopes[start + truth] -= 1;
      loss += peak + Math.log(total) - outputs[start + truth];
    }
  }
  return { loss, slopes };
}

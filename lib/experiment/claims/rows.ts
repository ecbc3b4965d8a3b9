/** The rows and the claims that a contrast's `by` stands for. */
import { fieldInWords } from "../../view/format";
import { describeWhere } from "../filter";
import type { Comparison, Contrast, Hypothesis, Value } from "../types";
import { compares, laidOver } from "./terms";

export interface ContrastRow {
  /** What each key of `by` is shown as. */
  labels: Record<string, Value>;
  /** The levels, for a claim's id. */
  levels: Value[];
  contrast: Contrast;
}

type Level = [level: Value, label: Value, variant: Comparison];

function levelsOf(factor: string, given: NonNullable<Contrast["by"]>[string]): Level[] {
  const at = (level: Value) => ({ where: { [factor]: level } });
  if (Array.isArray(given)) return given.map((level: Value) => [level, level, at(level)]);
  return Object.entries(given as Record<string, string | Comparison>).map(([level, value]) =>
    typeof value === "string" ? [level, value, at(level)] : [level, level, value],
  );
}

export function rowsOf({ by = {}, ...contrast }: Contrast): ContrastRow[] {
  let rows: ContrastRow[] = [{ labels: {}, levels: [], contrast }];
  for (const [factor, given] of Object.entries(by)) {
    rows = rows.flatMap((row) =>
      levelsOf(factor, given).map(([level, label, variant]) => ({
        labels: { ...row.labels, [factor]: label },
        levels: [...row.levels, level],
        contrast: laidOver(row.contrast, variant),
      })),
    );
  }
  return rows;
}

/** A contrast that states one claim, with its defaults filled in. */
export type Stated = Contrast & Hypothesis;

export const measureName = ({ measure, id }: Contrast): string =>
  typeof measure === "string" ? fieldInWords(measure) : id;

function wording(contrast: Contrast): string {
  const { treatment, control, net, direction = "positive" } = contrast;
  const name = measureName(contrast);
  const beyond = net ? ", net of the control arm" : "";
  if (!treatment || !control) {
    const sign = { positive: "positive", negative: "negative", either: "not zero" }[direction];
    return `The effect ${contrast.id}${name === contrast.id ? "" : ` on ${name}`} is ${sign}${beyond}.`;
  }
  const how = { positive: "higher", negative: "lower", either: "different" }[direction];
  return `${name} is ${how} with ${describeWhere(treatment)} than with ${describeWhere(control)}${beyond}.`;
}

/** The claims that a contrast makes: none if it is only a table. */
export function claimsIn(contrast: Contrast): Stated[] {
  const isTest = compares(contrast) || contrast.compute || contrast.statistic;
  if (!contrast.statement && (contrast.by || !isTest)) return [];
  const { table, figure, evidence = [] } = contrast;
  const shown = [table, figure].flatMap((spec) => (spec ? (spec.id ?? contrast.id) : []));
  return rowsOf(contrast).map(({ labels, levels, contrast: row }) => {
    const { direction = "positive", smallestEffect = 0, primary = !contrast.by } = row;
    const slugs = levels.map((level) => String(level).replace(/[^\w-]+/g, "_"));
    const statement = (row.statement ?? wording(row)).replace(/\{(\w+)\}/g, (whole, key: string) =>
      Object.hasOwn(labels, key) ? String(labels[key]) : whole,
    );
    const id = [row.id, ...slugs].join("-");
    return { ...row, id, statement, direction, smallestEffect, primary, evidence: [...shown, ...evidence] };
  });
}

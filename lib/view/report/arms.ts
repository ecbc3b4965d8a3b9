/** The conditions that a claim compares. */
import type { Arm, Claim, Column, Row, Table, Where } from "../../experiment";
import { distinct } from "../../experiment/claims/terms";
import { armNames } from "../../experiment/claims/verdicts";
import { describeWhere, selections } from "../../experiment/filter";
import { capitalised, withoutDust } from "../format";

function partOf({ weight, control }: Arm): string {
  if (!weight) return "Not counted";
  return capitalised(`${control ? "control arm, " : ""}${weight > 0 ? "added" : "subtracted"}`);
}

/** The table in which a measured claim's own number stands, under the conditions that it is made of. */
export function armsTable({ id, arms = [], estimate }: Claim): Table {
  const { value, low, high, raw } = estimate!;
  const names = armNames(arms);
  const rows: Row[] = arms.map((arm, i) => {
    const { where, weight, mean, trials, unreadable, failed } = arm;
    const condition = names[i] || describeWhere(where) || "All trials";
    const part = arms.length > 1 && { part: partOf(arm), weight };
    const values = { condition, mean, ...part, trials, unreadable, failed };
    return { values, filters: { condition: where, mean: where } };
  });
  if (raw !== undefined) rows.push({ values: { condition: "Without the control arm", mean: raw } });
  rows.push({ values: { condition: "Estimate", mean: withoutDust(value, high - low), low, high } });
  const optional: Column[] = ["part", "weight", "trials", "unreadable", "failed"]
    .filter((key) => rows.some(({ values }) => values[key]))
    .map((key) => ({ key, label: capitalised(key) }));
  const method =
    "The estimate is the weighted sum of these conditions for each item, averaged over the items.";
  return {
    id,
    title: "Conditions",
    caption: arms.length > 1 ? method : "",
    columns: [
      { key: "condition", label: "Condition" },
      { key: "mean", label: "Mean", interval: ["low", "high"] },
      ...optional,
    ],
    rows,
  };
}

/**
 * A claim's trials, led by the `columns` conditions to read side by side: the two furthest apart in weight, and
 * the control arm's answer to the first.
 */
export function comparedIn({ arms = [], filter }: Claim): { filter?: Where[]; columns: number } {
  if (!filter) return { columns: 2 };
  const sorted = arms.toSorted((a, b) => a.weight - b.weight);
  const own = sorted.filter(({ control }) => !control);
  const controls = sorted.filter(({ control }) => control);
  const control = controls.findLast(({ weight }) => weight === controls[0].weight);
  const lead = distinct([own.at(-1), own[0], control].flatMap((arm) => (arm ? [arm.where] : [])));
  return { filter: distinct([...lead, ...selections(filter)]), columns: Math.max(lead.length, 2) };
}

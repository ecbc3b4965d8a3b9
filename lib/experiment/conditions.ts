/** The table that every study gets: what became of each condition's trials, and their means. */
import { hashValue } from "../formats/hash";
import { groupBy } from "../formats/values";
import { fieldInWords } from "../view/format";
import { hasFailed, Measure, steady } from "./claims/measure";
import { beforeRunning, matches } from "./filter";
import { COUNTED_AS } from "./folder";
import type { TrialIndex } from "./trial-index";
import type { Cell, Contrast, Manifest, Table, Value, Where } from "./types";

interface Condition {
  cell: Cell;
  counts: Manifest["counts"];
  /** For each measure. */
  tallies: { trials: number; valid: number; sum: number }[];
}

function compareLevels(a: Value, b: Value): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  const [x, y] = [a, b].map((level) => (level === null ? "" : `${typeof level} ${level}`));
  return x < y ? -1 : x > y ? 1 : 0;
}

function meanOf({ missing }: Measure, { trials, valid, sum }: Condition["tallies"][number]): number | null {
  if (typeof missing === "number" && trials) return steady((sum + missing * (trials - valid)) / trials);
  return valid ? steady(sum / valid) : null;
}

function tableOf(conditions: Condition[], measures: Measure[], modelId: string): Table {
  const factors = [...new Set(conditions.flatMap(({ cell }) => Object.keys(cell)))];
  const levels = ({ cell }: Condition) =>
    Object.fromEntries(factors.map((name) => [name, cell[name] ?? null]));
  conditions.sort((a, b) => {
    const order = factors.map((name) => compareLevels(a.cell[name] ?? null, b.cell[name] ?? null));
    return order.find(Boolean) ?? 0;
  });
  const free = (key: string): string => (factors.includes(key) ? free(`${key}_`) : key);
  const own: { key: string; label: string; digits?: number; value(condition: Condition): Value }[] = [
    { key: "trials", label: "Trials", value: ({ counts }) => counts.ok + counts.failed + counts.notTestable },
    { key: "failed", label: "Failed", value: ({ counts }) => counts.failed },
    { key: "not_testable", label: "Not testable", value: ({ counts }) => counts.notTestable },
    ...measures.flatMap((measure, i) => [
      {
        key: `${measure.name}_mean`,
        label: `Mean ${fieldInWords(measure.name)}`,
        digits: 3,
        value: ({ tallies }: Condition) => meanOf(measure, tallies[i]),
      },
      {
        key: `${measure.name}_valid`,
        label: `Valid ${fieldInWords(measure.name)}`,
        value: ({ tallies }: Condition) => tallies[i].valid,
      },
    ]),
  ];
  return {
    id: "conditions",
    title: "Trials by condition",
    caption: `Measured on ${modelId}.${measures.length ? " Valid trials are those that gave a value." : ""}`,
    columns: [
      ...factors.map((key) => ({ key })),
      ...own.map(({ key, label, digits }) => ({ key: free(key), label, digits })),
    ],
    rows: conditions.map((condition) => ({
      values: {
        ...levels(condition),
        ...Object.fromEntries(own.map(({ key, value }) => [free(key), value(condition)])),
      },
      filter: levels(condition),
    })),
  };
}

/** The table, with a mean for each field that a claim measures, and the number of trials whose grading failed. */
export function conditionsOf(
  index: TrialIndex,
  claims: readonly Contrast[],
  modelId: string,
): { table: Table; ungraded: number } {
  const named = claims.filter(({ measure }) => typeof measure === "string");
  const measures = [...groupBy(named, ({ measure }) => measure).values()].map((same): [Measure, Where[]] => {
    const scope = beforeRunning(same.map(({ where = {} }) => where));
    const graded = index.gradedIn(scope);
    return [
      new Measure({ measure: same[0].measure, missing: same[0].missing }, (name) => graded.has(name)),
      scope,
    ];
  });
  const byCell = new Map<string, Condition>();
  let ungraded = 0;
  for (const trial of index.select({})) {
    const key = hashValue(trial.cell);
    if (!byCell.has(key)) {
      const tallies = measures.map(() => ({ trials: 0, valid: 0, sum: 0 }));
      byCell.set(key, { cell: trial.cell, counts: { ok: 0, failed: 0, notTestable: 0 }, tallies });
    }
    const { counts, tallies } = byCell.get(key) as Condition;
    counts[COUNTED_AS[trial.status]]++;
    if (trial.gradeError !== undefined) ungraded++;
    for (const [i, [measure, scope]] of measures.entries()) {
      if (trial.status === "not-testable" || !matches(trial, scope)) continue;
      const value = hasFailed(trial) ? null : measure.read(trial);
      tallies[i].trials++;
      tallies[i].valid += Number(typeof value === "number");
      tallies[i].sum += value ?? 0;
    }
  }
  for (const [measure] of measures) measure.checkFound();
  // By hash first, so that nothing depends on the order in which trials ended.
  const conditions = [...byCell].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, found]) => found);
  return {
    table: tableOf(
      conditions,
      measures.map(([measure]) => measure),
      modelId,
    ),
    ungraded,
  };
}

import { hashValue } from "../formats/hash";
import { COUNTED_AS } from "./folder";
import { Measure, type Tally, newTally } from "./tally";
import type { Cell, Contrast, GradedTrial, Manifest, Table, Value } from "./types";

interface Condition {
  cell: Cell;
  counts: Manifest["counts"];
  ungraded: number;
  tallies: Tally[];
}

function compareLevels(a: Value, b: Value): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  const [x, y] = [a, b].map((level) => (level === null ? "" : `${typeof level} ${level}`));
  return x < y ? -1 : x > y ? 1 : 0;
}

/** Gathers the table that every study gets: what became of each condition's trials, and their means. */
export class Conditions {
  private readonly byCell = new Map<string, Condition>();
  private readonly measures: Measure[];

  constructor(contrasts: readonly Contrast[]) {
    const firsts = contrasts.filter(
      (c, i) => contrasts.findIndex((other) => other.measure === c.measure) === i,
    );
    this.measures = firsts.map((contrast) => new Measure(contrast));
  }

  add(trial: GradedTrial): void {
    const key = hashValue(trial.cell);
    let condition = this.byCell.get(key);
    if (!condition) {
      const counts = { ok: 0, failed: 0, notTestable: 0 };
      condition = { cell: trial.cell, counts, ungraded: 0, tallies: this.measures.map(newTally) };
      this.byCell.set(key, condition);
    }
    condition.counts[COUNTED_AS[trial.status]]++;
    if (trial.gradeError !== undefined) condition.ungraded++;
    for (const [i, measure] of this.measures.entries()) measure.add(trial, condition.tallies[i]);
  }

  get ungraded(): number {
    return [...this.byCell.values()].reduce((total, { ungraded }) => total + ungraded, 0);
  }

  table(modelId: string): Table {
    for (const measure of this.measures) measure.checkFound();
    // By hash first, so that nothing depends on the order in which trials ended.
    const conditions = [...this.byCell].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, found]) => found);
    const factors = [...new Set(conditions.flatMap(({ cell }) => Object.keys(cell)))];
    const levels = ({ cell }: Condition) =>
      Object.fromEntries(factors.map((name) => [name, cell[name] ?? null]));
    conditions.sort((a, b) => {
      const order = factors.map((name) => compareLevels(a.cell[name] ?? null, b.cell[name] ?? null));
      return order.find(Boolean) ?? 0;
    });
    const free = (key: string): string => (factors.includes(key) ? free(`${key}_`) : key);
    const own: { key: string; label: string; digits?: number; value(condition: Condition): Value }[] = [
      {
        key: "trials",
        label: "Trials",
        value: ({ counts }) => counts.ok + counts.failed + counts.notTestable,
      },
      { key: "failed", label: "Failed", value: ({ counts }) => counts.failed },
      { key: "not_testable", label: "Not testable", value: ({ counts }) => counts.notTestable },
      ...this.measures.flatMap((measure, i) => [
        {
          key: `${measure.name}_mean`,
          label: `Mean ${measure.name}`,
          digits: 3,
          value: ({ tallies }: Condition) => measure.mean(tallies[i]) ?? null,
        },
        {
          key: `${measure.name}_valid`,
          label: `Valid ${measure.name}`,
          value: ({ tallies }: Condition) => tallies[i].valid,
        },
      ]),
    ];
    return {
      id: "conditions",
      title: "Trials by condition",
      caption: `Measured on ${modelId}.${this.measures.length ? " Valid trials are those that gave a value." : ""}`,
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
}

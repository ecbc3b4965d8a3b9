/** What the tables and figures share: one protocol's episodes, with a row for each condition. */
import type { Column, Exhibit, Measured, Row, Table, Value, Where } from "../../experiment";
import { intersection } from "../../formats/values";
import { estimateCells } from "../../view/estimates";
import { formatCount, measuredOn } from "../../view/format";
import { type Context, type Measure, measureOf, MEASURES } from "./measures";
import { conditionsOf, FACTORIAL, type Protocol } from "./settings";
import type { Condition } from "./stimuli";

type Labelled = Measure & { label: string; digits?: number };

export interface Sample {
  context: Context;
  /** Selects the sample's episodes. */
  episodes: Where;
  conditions: Condition[];
  /** For captions: the protocol, and the same with the model and the number of tasks. */
  how: string;
  measured: string;
  estimate(measure: Measure, where?: Where): Measured | undefined;
  /** A row with an estimate under the key `value`, if there is one. */
  point(values: Row["values"], measure: Measure, where?: Where): Row[];
  /** A row for each condition, and a column for each measure. The first measure's key is `estimate`. */
  table(heading: Exhibit, first: Labelled, columns: Record<string, Labelled>, where?: Where): Table;
}

/** A run until decided stops each claim when it is settled, so only some tasks may have met all of the 2 × 2. */
export function inFactorial({ estimate }: Context, protocol: Protocol): Where {
  const each = FACTORIAL.map((condition) =>
    estimate({ measure: () => 1, missing: 1, where: { protocol, condition } }),
  );
  const met = each.flatMap((found) => found?.byItem ?? []);
  const item = intersection(met);
  return met.every(({ size }) => size === item.length) ? {} : { item };
}

export function sampleOf(context: Context, protocol: Protocol, tasks: Where = {}): Sample {
  const episodes = { protocol, ...tasks };
  const conditions = conditionsOf(context.settings);
  const estimate: Sample["estimate"] = (measure, where) =>
    context.estimate({ ...measure, where: { ...episodes, ...measure.where, ...where } });
  const told = estimate(measureOf(({ branch }) => branch !== undefined))?.byItem.values() ?? [];
  const how =
    protocol === "supplied"
      ? "After a supplied history."
      : `Under the collapse trigger, which fired in ${formatCount([...told].filter(Boolean).length, "task")}; the rest got no message.`;
  const measured = `${how} ${measuredOn(context.model, { task: estimate(MEASURES.abandoned)?.n ?? 0 })}`;
  return {
    ...{ context, episodes, conditions, how, measured, estimate },
    point(values, measure, where) {
      const found = estimate(measure, where);
      return found ? [{ values: { ...values, ...estimateCells("value", found) }, filter: found.filter }] : [];
    },
    table({ id, caption, ...heading }, { label, digits, ...measure }, columns, where) {
      const table = { ...heading, label, digits, caption: `${caption} ${how}` };
      const rows = { where: { ...episodes, ...where }, by: { condition: conditions } };
      return context.tabulate({ id, ...measure, ...rows, columns, table }).table;
    },
  };
}

/** A table with a further column, whose values are given by condition. */
export function withColumn(
  table: Table,
  column: Column,
  byCondition: Record<string, Value | undefined>,
): Table {
  const rows = table.rows.map((row) => ({
    ...row,
    values: { ...row.values, [column.key]: byCondition[String(row.values.condition)] ?? null },
  }));
  return { ...table, columns: [...table.columns, column], rows };
}

export const quoted = (key: string, label: string, digits = 2): Column => ({
  key,
  label,
  digits,
  reported: true,
});

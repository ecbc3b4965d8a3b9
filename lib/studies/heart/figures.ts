/** A figure for each table that has one. It keeps the table's id and caption, and its points link to their trials. */
import type { Figure, Row, Table } from "../../experiment";
import { curveFigure, estimateFigure } from "../../view/figure";
import { PAIRED } from "./evidence";

type Draw = (table: Table, about: Pick<Table, "id" | "title" | "caption">) => Figure | Figure[];

const interval = (key: string) => ({ low: `${key}_low`, high: `${key}_high` });
const estimates = (key: string, valueTitle: string) => ({ value: key, valueTitle, ...interval(key) });

const only = (table: Table, keep: (values: Row["values"], index: number) => boolean): Table => ({
  ...table,
  rows: table.rows.filter(({ values }, index) => keep(values, index)),
});

const overall = (table: Table) => only(table, ({ group }) => group === "All problems" || group === "Subset");

// The axes name the oracle, since a picture can travel without its caption.
const CURVES = {
  y: "accuracy",
  yTitle: "Oracle accuracy (%)",
  ...interval("accuracy"),
  series: "method",
  ribbon: true,
};

const rounds: Draw = (table, about) => {
  // A round in which nothing was left to solve has the same point as the one before.
  const spending = only(
    table,
    ({ round, tokens }, i) => !round || tokens !== table.rows[i - 1].values.tokens,
  );
  const byTask = only(table, ({ group }) => group !== "Subset");
  return [
    curveFigure(byTask, { ...about, ...CURVES, panel: "group", x: "round" }),
    curveFigure(overall(spending), {
      ...about,
      ...CURVES,
      id: "by-tokens",
      title: "Cumulative accuracy by tokens spent, with an oracle",
      panel: "group",
      x: "tokens",
      xTitle: "Reply tokens for a problem",
    }),
  ];
};

const variants: Draw = (table, about) => {
  const others = only(table, (_, index) => index > 0);
  const lead = estimates("lead", "HEART's lead, with an oracle (points)");
  return estimateFigure(others, { ...about, ...lead, label: "variant" });
};

const byMethod =
  (key: string, title: string): Draw =>
  (table, about) =>
    estimateFigure(overall(table), { ...about, ...estimates(key, title), label: "method", series: "group" });

const verifiers: Draw = ({ rows }, about) => {
  const labelled = rows.map(({ values, filter }) => {
    const label = `${values.group}: ${String(values.choice).toLowerCase()}`;
    return { values: { ...values, label }, filter };
  });
  const accuracy = estimates("accuracy", "Accuracy (%)");
  return estimateFigure(
    { rows: labelled },
    { ...about, ...accuracy, label: "label", series: "method", reference: null },
  );
};

const reported: Draw = (table, about) => {
  const leads = only(table, ({ lead, reported_lead }) => typeof (lead ?? reported_lead) === "number");
  return estimateFigure(leads, {
    ...about,
    ...estimates("lead", "Lead over self-reflection, with an oracle (points)"),
    label: "task",
    reported: "reported_lead",
    reportedName: "Reported, Gemini 2.5 Flash",
  });
};

const DRAW: Record<string, Draw> = {
  "by-round": rounds,
  verifiers,
  schedules: variants,
  emotions: variants,
  temperature: (table, about) => curveFigure(table, { ...about, ...CURVES, x: "temperature" }),
  displacement: byMethod("distance", "Cosine distance from the first reply"),
  tokens: byMethod("reply", "Reply tokens for each problem solved with an oracle"),
  reported,
};

export function figuresOf(tables: Table[]): Figure[] {
  return tables.flatMap((table) => {
    const caption = table.caption.replace(PAIRED, "Intervals are at 95%, over problems.");
    return DRAW[table.id]?.(table, { id: table.id, title: table.title, caption }) ?? [];
  });
}

/** What the figure builders share: reading tidy rows. */
import { z } from "zod";
import type { Exhibit, Figure } from "../../experiment";
import { UsageError } from "../../formats/errors";
import { formatValue } from "../format";
import { type RowsOrFrame, tableOf } from "../frame/table";
import { filterOf, valueOf, type Tidy, type TidyRow } from "../rows";
import { groupBy } from "../../formats/values";

/** A stored figure needs an id, a title and a caption; one that is only shown can do without. */
export const headingSchema = z
  .strictObject({ id: z.string(), title: z.string(), caption: z.string(), paper: z.string() })
  .partial();
export type Heading = z.input<typeof headingSchema>;

export function headingOf({ id = "figure", title = "", caption = "", paper }: Heading): Exhibit {
  return { id, title, caption, ...(paper && { paper }) };
}

export type Trace = Record<string, unknown>;

/** The rows, checked to have the named columns. */
export function readRows(data: RowsOrFrame, keys: (string | undefined)[]): Tidy {
  const table = tableOf(data);
  const known = [...new Set(table.columns.flatMap(({ key, interval = [] }) => [key, ...interval]))];
  const missing = keys.find((key) => key !== undefined && !known.includes(key));
  if (missing !== undefined && table.rows.length) {
    throw new UsageError(`The rows have no column "${missing}". They have: ${known.join(", ")}.`);
  }
  return table;
}

/** A column's heading. */
export function titleOf({ columns }: Tidy, key: string): string {
  return columns.find((column) => column.key === key)?.label ?? key;
}

/** A row's number in a column, or null, which Plotly leaves as a gap. */
export function numberOf(row: TidyRow, key: string): number | null {
  const value = valueOf(row, key);
  if (value === null || typeof value === "number") return Number.isFinite(value) ? value : null;
  throw new UsageError(`The column "${key}" must hold numbers, but it has ${JSON.stringify(value)}.`);
}

export const numbers = (rows: TidyRow[], key: string): (number | null)[] =>
  rows.map((row) => numberOf(row, key));

/** What a point carries so that the report can open the trials behind a row's value in a column. */
export function linkOf(row: TidyRow, key: string): object | null {
  const filter = filterOf(row, key);
  return filter ? { filter, ...(row.run !== undefined && { run: row.run }) } : null;
}

/** A row's value as a label; empty if no column is named. */
export function labelOf(row: TidyRow, key: string | undefined): string {
  return key === undefined ? "" : String(valueOf(row, key) ?? "none");
}

/** The rows by their label in a column, in order of first appearance. */
export function groupRows(rows: TidyRow[], key: string | undefined): Map<string, TidyRow[]> {
  return groupBy(rows, (row) => labelOf(row, key));
}

/** Builders do not average, so two rows for one place in a figure are refused. */
export function refuseRepeats(rows: TidyRow[], columns: (string | undefined)[]): void {
  const keys = columns.filter((key) => key !== undefined);
  const seen = new Set<string>();
  for (const row of rows) {
    const place = keys.map((key) => `${key} = ${labelOf(row, key)}`).join(" and ");
    if (seen.has(place)) throw new UsageError(`Two rows have ${place}. Summarise them.`);
    seen.add(place);
  }
}

/** Breaks a long label into lines: between words, and within one only if it is longer than a line. */
export function wrap(label: string, width: number): string {
  const line = new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S{1,${width}}`, "gu");
  return label.match(line)?.join("\n") ?? label;
}

/** The number of lines in the tallest of some labels, once wrapped. */
export function mostLines(labels: string[], width: number): number {
  return Math.max(...labels.map((label) => wrap(label, width).split("\n").length));
}

/** An axis that shows these labels at 0, 1, 2 and so on, so that Plotly never takes one for a number or a date. */
export function labelledAxis(labels: string[], width: number): Record<string, unknown> {
  const ticktext = labels.map((label) => wrap(label, width));
  return { tickmode: "array", tickvals: labels.map((_, i) => i), ticktext, showgrid: false };
}

/** In characters: where labels that stand one below the other are broken. */
const LIST_WIDTH = 34;

/** A y axis that lists labels from the top, and the pixels that each needs if `series` marks stand beside it. */
export function listAxis(labels: string[], series: number): { axis: object; lineHeight: number } {
  const look = { range: [labels.length - 0.5, -0.5], showline: false, ticks: "", ticklabelstandoff: 6 };
  return {
    axis: { ...labelledAxis(labels, LIST_WIDTH), ...look },
    lineHeight: Math.max(16 * mostLines(labels, LIST_WIDTH), 13 * series) + 8,
  };
}

/** The columns that hold an interval's ends. They are never guessed: they might belong to another measure. */
export const intervalSchema = z.strictObject({
  low: z.string().optional(),
  high: z.string().optional(),
});
export type IntervalColumns = z.input<typeof intervalSchema>;

/** The attributes that give points their error bars, their hover text and their link to transcripts. */
export function pointDetails(
  rows: TidyRow[],
  axis: "x" | "y",
  { value, low, high }: IntervalColumns & { value: string },
  name: (row: TidyRow) => string,
): Record<string, unknown> {
  const points = rows.map((row) =>
    [value, low, high].map((key) => (key === undefined ? null : numberOf(row, key))),
  );
  const reach = (from: number | null, to: number | null) => (from === null || to === null ? null : to - from);
  const hovertext = points.map(([centre, ...ends], i) => {
    const interval = ends.includes(null) ? "" : ` (${ends.map((end) => formatValue(end)).join(" to ")})`;
    return `${name(rows[i])}\n${formatValue(centre)}${interval}`;
  });
  return {
    [`error_${axis}`]: {
      type: "data",
      array: points.map(([centre, , top]) => reach(centre, top)),
      arrayminus: points.map(([centre, bottom]) => reach(bottom, centre)),
      thickness: 1.25,
      width: 0,
    },
    hovertext,
    hoverinfo: "text",
    customdata: rows.map((row) => linkOf(row, value)),
  };
}

/** Stands in for a figure with no rows, such as one whose trials all failed. */
export function emptyFigure(heading: Heading): Figure {
  const annotations = [{ text: "No data", xref: "paper", yref: "paper", x: 0.5, y: 0.5, showarrow: false }];
  const layout = { height: 80, xaxis: { visible: false }, yaxis: { visible: false }, annotations };
  return { ...headingOf(heading), data: [], layout };
}

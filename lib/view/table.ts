import type { Column } from "../experiment";
import { formatCount, formatValue } from "./format";
import { tag, type Html } from "./html";
import { valueOf, type Tidy, type TidyRow } from "./rows";

/** A table's rows as people see them, and the headings above. */
export interface ShownTable {
  /** Without those that are shown as another's interval. */
  columns: Column[];
  headings: string[];
  /** Whether each column holds only numbers, and so is set to the right. */
  numeric: boolean[];
  rows: { row: TidyRow; cells: string[] }[];
  /** Says so if rows were left out. */
  note?: string;
}

function cellText(row: TidyRow, { key, digits, interval }: Column): string {
  const text = formatValue(valueOf(row, key), digits);
  const ends = interval?.map((end) => valueOf(row, end)) ?? [];
  if (ends.every((end) => end === null)) return text;
  return `${text} [${ends.map((end) => formatValue(end, digits)).join(", ")}]`;
}

/** Formats the first `limit` rows of a table. */
export function formatTable(table: Tidy, limit: number): ShownTable {
  const ends = table.columns.flatMap(({ interval = [] }) => interval);
  const columns = table.columns.filter(({ key }) => !ends.includes(key));
  const shown = table.rows.slice(0, limit);
  const isNumeric = (key: string) => shown.every((row) => typeof (valueOf(row, key) ?? 0) === "number");
  return {
    columns,
    headings: columns.map(({ key, label }) => label ?? key),
    numeric: columns.map(({ key }) => isNumeric(key)),
    rows: shown.map((row) => ({ row, cells: columns.map((column) => cellText(row, column)) })),
    note:
      table.rows.length > limit
        ? `The first ${limit} of ${formatCount(table.rows.length, "row")}.`
        : undefined,
  };
}

/** A table's caption, with what its italics mean. */
export function tableCaption(caption: string, columns: Column[]): string {
  return columns.some(({ reported }) => reported)
    ? `${caption} Values in italics are reported, not measured.`
    : caption;
}

/** A table as HTML. `content` may turn a cell's text into a link. */
export function tableHtml(
  { columns, headings, numeric, rows }: ShownTable,
  content: (text: string, row: TidyRow, column: number) => Html | string = (text) => text,
): Html {
  const style = (column: number) =>
    `text-align:${numeric[column] ? "right" : "left"}${columns[column].reported ? ";font-style:italic" : ""}`;
  const head = headings.map((heading, i) => tag("th", { scope: "col", style: style(i) }, heading));
  const body = rows.map(({ row, cells }) =>
    tag(
      "tr",
      {},
      cells.map((text, i) => tag("td", { style: style(i) }, content(text, row, i))),
    ),
  );
  return tag("table", {}, tag("thead", {}, tag("tr", {}, head)), tag("tbody", {}, body));
}

/** A table as aligned plain text. */
export function tableText({ headings, numeric, rows }: ShownTable): string {
  const lines = [headings, ...rows.map(({ cells }) => cells)].map((cells) =>
    cells.map((text) => text.replace(/\r?\n/g, "↵")),
  );
  const widths = headings.map((_, i) => Math.min(40, Math.max(...lines.map((cells) => cells[i].length))));
  const pad = (text: string, i: number) => (numeric[i] ? text.padStart(widths[i]) : text.padEnd(widths[i]));
  return lines.map((cells) => cells.map(pad).join("  ").trimEnd()).join("\n");
}

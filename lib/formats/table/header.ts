import { type Grid, type GridRow, isBlank, quoted, TableFault } from "./grid";
import type { TableOptions } from "./types";

/** How far down a header is looked for. */
export const HEADER_ROWS = 50;

/** A name without its case, spaces, hyphens and underscores. */
export function keyOf(name: unknown): string {
  return String(name ?? "")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s_\-\u200b]/g, "");
}

/** The names under which a wanted column may appear, best first. */
export function namesFor(column: string, { columns, names = {} }: TableOptions): string[] {
  return Object.hasOwn(names, column) ? [names[column]] : [column, ...(columns[column].aliases ?? [])];
}

/** The column that a bare list of texts fills: the only required one, or else the first of text. */
export function loneColumn(options: TableOptions): string | undefined {
  const all = Object.entries(options.columns);
  const required = all.filter(([, column]) => !column.optional);
  if (required.length > 1) return undefined;
  const lone = (required.length ? required : all).find(([, column]) => column.type === "text");
  return lone && namesFor(lone[0], options)[0];
}

/** The error for a file that lacks wanted columns. */
export function missingColumns(wanted: string[], headers: unknown[], options: TableOptions): TableFault {
  const listed = wanted.map((column) => namesFor(column, options).map(quoted).join(" or "));
  const seen = headers.filter((header) => !isBlank(header));
  return new TableFault(
    `there is no column ${listed.join(", and no column ")}. It has ${seen.slice(0, 20).map(quoted).join(", ")}` +
      `${seen.length > 20 ? " and more" : ""}. Rename a column, name it with the names option, ` +
      "or give the header option if the file has no header row.",
  );
}

/** Where each wanted column is among the headers. */
export function matchColumns(headers: string[], options: TableOptions): Map<string, number> {
  const { columns, names = {} } = options;
  const places = new Map<string, number>();
  const wanted = Object.keys(columns);
  // A user's own naming comes first, and an alias never takes a column that another asks for by name.
  const attempts = wanted
    .flatMap((column) =>
      namesFor(column, options).map((name, rank) => ({
        column,
        name,
        rank: Object.hasOwn(names, column) ? -1 : rank,
      })),
    )
    .sort((a, b) => a.rank - b.rank);
  for (const { column, name, rank } of attempts) {
    if (places.has(column)) continue;
    const free = [...headers.keys()].filter((index) => rank < 0 || ![...places.values()].includes(index));
    const exact = free.filter((index) => headers[index] === name);
    const hits = exact.length ? exact : free.filter((index) => keyOf(headers[index]) === keyOf(name));
    if (hits.length > 1) {
      throw new TableFault(
        `columns ${hits[0] + 1} and ${hits[1] + 1} are both called ${quoted(name)}. Rename one.`,
      );
    }
    if (hits.length) places.set(column, hits[0]);
  }
  const absent = wanted.filter((column) => !places.has(column));
  const needed = absent.filter((column) => !columns[column].optional || Object.hasOwn(names, column));
  if (needed.length) throw missingColumns(needed, headers, options);
  if (wanted.length && !places.size) throw missingColumns(wanted, headers, options);
  return places;
}

/** The number of cells that hold something. */
export function filled({ cells }: GridRow): number {
  return cells.filter((cell) => !isBlank(cell)).length;
}

/** The first row that names the most wanted columns, and how many; if none does, the first of the widest. */
export function findHeader(rows: GridRow[], options: TableOptions): { index: number; score: number } {
  const wanted = Object.keys(options.columns).map((column) => namesFor(column, options).map(keyOf));
  const top = rows.slice(0, HEADER_ROWS);
  // A comment line is never data, whatever it holds.
  const widths = top.map((row) => (/^#\s/.test(String(row.cells[0])) ? 0 : filled(row)));
  let best = { index: widths.indexOf(Math.max(...widths)), score: 0 };
  top.forEach(({ cells }, index) => {
    const keys = new Set(cells.map(keyOf));
    const score = wanted.filter((names) => names.some((name) => keys.has(name))).length;
    // One match straight under a row just as full is a value that happens to read like a name.
    const isValue = score === 1 && widths[index - 1] >= widths[index] && (widths[index] > 1 || index > 1);
    if (score > best.score && !isValue) best = { index, score };
  });
  return best;
}

/** Splits a sheet's rows into its header and the data below, leaving out titles above and blank rows. */
export function belowHeader(all: GridRow[], options: TableOptions, notes: string[]): Grid {
  const index = options.header ? -1 : findHeader(all, options).index;
  const cells = options.header ?? all[index]?.cells ?? [];
  const headers = cells.map((cell) => String(cell ?? "").trim());
  while (headers.at(-1) === "") headers.pop();
  if (all.slice(0, Math.max(index, 0)).some(filled)) {
    notes.push(`What stands above the header in row ${all[index].row} was skipped.`);
  }
  const rows = all.slice(index + 1).filter((row) => {
    // Files that were joined end to end bring their headers along.
    const repeats =
      headers.length > 1 && headers.every((name, i) => String(row.cells[i] ?? "").trim() === name);
    if (repeats) notes.push(`Row ${row.row} repeats the header, and was skipped.`);
    return !repeats && filled(row) > 0;
  });
  return { headers, rows: withoutTotal(rows, notes), unit: "row", notes };
}

/** Drops a last row that is labelled as a total and does hold the sum of a column. */
function withoutTotal(rows: GridRow[], notes: string[]): GridRow[] {
  const last = rows.at(-1);
  const label = String(last?.cells.find((cell) => !isBlank(cell)));
  if (!last || rows.length < 3 || !/^\s*((grand )?totals?|sum):?\s*$/i.test(label)) return rows;
  const body = rows.slice(0, -1);
  const amount = (cell: unknown) => Number(String(cell ?? "").replace(",", "."));
  const isSum = last.cells.some((cell, i) => {
    const sum = body.reduce((total, { cells }) => total + amount(cells[i]), 0);
    return sum !== 0 && Math.abs(sum - amount(cell)) <= 1e-4 * Math.abs(sum);
  });
  if (!isSum) return rows;
  notes.push(`Row ${last.row} holds totals, and was skipped.`);
  return body;
}

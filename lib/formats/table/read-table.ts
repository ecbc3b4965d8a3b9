import { parseOptions, suggestion } from "../options";
import { type CellRules, readCell } from "./cells";
import { checkShape, type Grid, isBlank, namingFile, quoted, TableFault } from "./grid";
import { matchColumns } from "./header";
import { provenMark } from "./numbers";
import { readGrid } from "./read-grid";
import { fromRecords, itemsOf } from "./records";
import { type Columns, type Row, type Table, type TableOptions, tableOptionsSchema } from "./types";

function checkNames({ columns, names = {} }: TableOptions): void {
  const known = Object.keys(columns);
  const unknown = Object.keys(names).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new TableFault(
    `names has ${quoted(unknown)}, which is not one of ${known.join(", ")}.${suggestion(unknown, known)}`,
  );
}

/** A column's own cells decide its decimal mark; failing that, those of the other number columns. */
function rulesFor(
  grid: Grid,
  places: Map<string, number>,
  { columns, decimal }: TableOptions,
): Map<string, CellRules> {
  const marks = new Map(
    [...places]
      .filter(([name]) => columns[name].type === "number")
      .map(([name, index]) => [name, provenMark(grid.rows.map(({ cells }) => cells[index]))]),
  );
  const seen = [...new Set(marks.values())].filter(Boolean);
  return new Map(
    [...places.keys()].map((name) => {
      const mark = marks.get(name) ?? (seen.length > 1 ? "both" : seen[0]);
      const rules = {
        ...columns[name],
        verbatim: columns[name].verbatim || grid.exact,
        decimal,
        proven: mark === "both" ? undefined : mark,
        doubtPoint: mark === "both" || grid.delimiter === ";",
      };
      return [name, rules];
    }),
  );
}

/** Names for all columns: one that has none, or repeats another's, goes by its place. */
function distinct(headers: string[]): string[] {
  const seen = new Set<string>();
  return headers.map((header, index) => {
    const name = header && !seen.has(header) ? header : `${header || "column"} ${index + 1}`;
    seen.add(name);
    return name;
  });
}

function toTable(path: string, grid: Grid, options: TableOptions): Table {
  checkShape(grid.rows.length, grid.headers.length);
  if (!grid.headers.length) throw new TableFault("it has no rows.");
  const places = matchColumns(grid.headers, options);
  if (!grid.rows.length) throw new TableFault("it has a header but no rows.");
  const rules = rulesFor(grid, places, options);
  const headers = distinct(grid.headers);
  const taken = new Set(places.values());
  const spare = [...headers.keys()].filter((index) => !taken.has(index));

  const rows = grid.rows.map(({ row, cells }): Row => {
    const values: Row["values"] = {};
    for (const [name, index] of places) {
      try {
        const value = readCell(cells[index], rules.get(name)!);
        if (value !== undefined) values[name] = value;
      } catch (error) {
        if (!(error instanceof TableFault)) throw error;
        throw new TableFault(error.message, `${grid.unit} ${row}, column ${quoted(headers[index])}`);
      }
    }
    const others = spare
      .filter((index) => !isBlank(cells[index]))
      .map((index) => [headers[index], cells[index]]);
    return { row, values, others: Object.fromEntries(others) };
  });
  const found = Object.fromEntries([...places].map(([name, index]) => [name, headers[index]]));
  return {
    path,
    headers,
    found,
    ...(grid.delimiter && { delimiter: grid.delimiter }),
    rows,
    notes: grid.notes,
  };
}

/**
 * Reads the wanted columns from CSV, TSV, JSON, JSON Lines, Parquet, xlsx or plain text, as people save them.
 * Whatever is wrong or ambiguous is a `UsageError` that names the file, the row and the cause.
 *
 * It needs no cleaning of UTF-8, UTF-16 or Windows-1252, gzip, a title above the header (within 50 rows),
 * blank rows, a repeated header, a last row of totals, Excel's `sep=` line, a Markdown table, a code fence,
 * or one column of sentences with unquoted commas. JSON may be a list, a list inside an object or any of
 * pandas's layouts, with comments, trailing commas or `NaN`; an integer too long for a double keeps its
 * digits, as text.
 *
 * A workbook gives stored values and not their formats, so 1 shown as `01` reads as `1`. A formula gives its
 * saved result; a formula error, and the rest of a merged cell, are empty.
 */
export async function readTable<const C extends Columns>(
  path: string,
  options: TableOptions<C>,
): Promise<Table<C>> {
  parseOptions("readTable", tableOptionsSchema, options);
  return namingFile(path, async () => {
    checkNames(options);
    return toTable(path, await readGrid(path, options), options) as Table<C>;
  });
}

/** The same for objects that are in memory. `name` stands for the path in errors. */
export function readRecords<const C extends Columns>(
  name: string,
  records: unknown[],
  options: TableOptions<C>,
): Promise<Table<C>> {
  return namingFile(
    name,
    async () => toTable(name, fromRecords(itemsOf(records), "row", options, []), options) as Table<C>,
  );
}

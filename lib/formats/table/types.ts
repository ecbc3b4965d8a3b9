import { z } from "zod";

/** What each type of column gives. */
export interface ColumnTypes {
  /** As written: `01` stays `01`. */
  text: string;
  /**
   * From `1234.5`, `1,234.5`, `1.234,5`, `1 234,5` or `−2e3`; `NA`, `n/a` and `NaN` are empty. `1,234`
   * follows the other numbers of its column, or else of the file. With none to go by it is an error, as is
   * `1.234` among semicolons.
   */
  number: number;
  /** From true/false, yes/no or 1/0. */
  boolean: boolean;
  /** A real list, or a cell that holds one as JSON or as Python prints it. */
  list: unknown[];
  /** Any value; a cell that holds a list or an object is parsed, and other text stays text. */
  json: unknown;
  /** As `text`, but what JSON, Parquet or a workbook stores as a number stays a number. */
  scalar: string | number;
}

const columnSchema = z.strictObject({
  /** What its cells are read as. */
  type: z.enum(["text", "number", "boolean", "list", "json", "scalar"]),
  /** The column may be missing and its cells empty; the value is then undefined. */
  optional: z.boolean().optional(),
  /** Other names to look for, in order of preference, if the file lacks the column's own. */
  aliases: z.array(z.string()).readonly().optional(),
  /** Keeps a CSV or spreadsheet cell's outer spaces and Unicode form. JSON and Parquet text is always kept. */
  verbatim: z.boolean().optional(),
});
/** A column that the caller wants. Names match whatever their case, spaces, hyphens and underscores. */
export type Column = z.input<typeof columnSchema>;

export type Columns = Record<string, Column>;

/** One row's values, typed by the columns asked for. */
export type Values<C extends Columns> = {
  -readonly [K in keyof C]:
    | ColumnTypes[C[K]["type"]]
    | ("optional" extends keyof C[K] ? (C[K]["optional"] extends false ? never : undefined) : never);
};

export const fileOptionsSchema = z.strictObject({
  /**
   * The file's own name for a wanted column, as in `{ text: "Tweet body" }`. `choices.text` reaches into
   * JSON.
   */
  names: z.record(z.string(), z.string()).optional(),
  /** The kind of file, if it is not to be worked out. */
  format: z.enum(["csv", "json", "jsonl", "parquet", "xlsx", "lines"]).optional(),
  /** What stands between a CSV file's cells, if it is not to be worked out. */
  delimiter: z.string().optional(),
  /** The decimal mark, for a file in which `1,234` could be read two ways. */
  decimal: z.enum([".", ","]).optional(),
  /** Such as "windows-1251" or "shift_jis". */
  encoding: z.string().optional(),
  /** A workbook's sheet, by name. */
  sheet: z.string().optional(),
  /** For a file with no header row: the names of its columns, in order. */
  header: z.array(z.string()).readonly().optional(),
});
/** What a user may say about their file. All of it is detected if left out. */
export type FileOptions = z.input<typeof fileOptionsSchema>;

export const tableOptionsSchema = fileOptionsSchema.extend({ columns: z.record(z.string(), columnSchema) });

export interface TableOptions<C extends Columns = Columns> extends FileOptions {
  columns: C;
}

export interface Row<C extends Columns = Columns> {
  /** Counted from 1: the row in a spreadsheet, the line in JSON Lines, the item in JSON or Parquet. */
  row: number;
  values: Values<C>;
  /** The filled cells of the columns not asked for, under the file's own names, as the file has them. */
  others: Record<string, unknown>;
}

export interface Table<C extends Columns = Columns> {
  path: string;
  /** The names of all the file's columns, in order. */
  headers: string[];
  /** For each wanted column that is there, the file's name for it. */
  found: Partial<Record<keyof C, string>>;
  /** What parts the cells, if the file is CSV or its kin. */
  delimiter?: string;
  /** Never empty: a file with no rows is an error. */
  rows: Row<C>[];
  /** What was skipped or assumed, as sentences to show to the user. */
  notes: string[];
}

import { UsageError } from "../errors";

export const MAX_BYTES = 250_000_000;
export const MAX_ROWS = 1_000_000;
export const MAX_CELLS = 20_000_000;

export interface GridRow {
  row: number;
  cells: unknown[];
}

/** What every format is brought to before its cells are given types. */
export interface Grid {
  headers: string[];
  rows: GridRow[];
  /** What the rows' numbers count. */
  unit: "row" | "line" | "item";
  /** Written by a program that keeps types, so that spaces in its text are meant. */
  exact?: boolean;
  delimiter?: string;
  notes: string[];
}

/** A fault in the file. `namingFile` puts the file's name in front. */
export class TableFault extends UsageError {
  constructor(
    message: string,
    readonly place?: string,
  ) {
    super(message);
  }
}

/** Runs a reader, and makes its `TableFault` an error that names the file. */
export async function namingFile<T>(path: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof TableFault)) throw error;
    throw new UsageError(`${path}${error.place ? `, ${error.place}` : ""}: ${error.message}`);
  }
}

/** Refuses a file that is, or would unpack to, more than the limit. */
export function checkBytes(bytes: number, verb = "is"): void {
  if (bytes <= MAX_BYTES) return;
  throw new TableFault(
    `it ${verb} ${Math.ceil(bytes / 1e6)} MB; the limit is ${MAX_BYTES / 1e6} MB. Split it.`,
  );
}

/** Refuses a table past the limits. */
export function checkShape(rows: number, columns = 1): void {
  const over = (limit: number, what: string) =>
    new TableFault(`it has more than the limit of ${limit.toLocaleString("en-US")} ${what}. Split it.`);
  if (rows > MAX_ROWS) throw over(MAX_ROWS, "rows");
  if (rows * columns > MAX_CELLS) throw over(MAX_CELLS, "cells");
}

export function isBlank(cell: unknown): boolean {
  return cell == null || Number.isNaN(cell) || (typeof cell === "string" && cell.trim() === "");
}

/** A value as a message shows it: quoted, on one line, and short. */
export function quoted(value: unknown): string {
  const text = typeof value === "object" ? JSON.stringify(value) : String(value);
  return JSON.stringify(text.length > 50 ? `${text.slice(0, 50)}…` : text);
}

import type { Column, Filter, Row, Table } from "../experiment";
import { UsageError } from "../formats/errors";

/** Tidy data: a study's table, whose rows know their trials, or plain objects with a field for each column. */
export type Rows = (Pick<Table, "rows"> & Partial<Table>) | readonly object[];

export interface TidyRow extends Omit<Row, "values"> {
  values: Record<string, unknown>;
}

export interface Tidy {
  columns: Column[];
  rows: TidyRow[];
}

/** Brings either form of `Rows` to one. Without declared columns, each field of any row is a column. */
export function tidy(data: Rows): Tidy {
  const table = (Array.isArray(data) ? { rows: data.map((values) => ({ values })) } : data) as Partial<Tidy>;
  const rows = table?.rows;
  if (!Array.isArray(rows) || !rows.every((row) => row?.values && typeof row.values === "object")) {
    throw new UsageError("Expected a table, or a list of objects with a field for each column.");
  }
  if (table.columns) return { columns: table.columns, rows };
  const keys = new Set(rows.flatMap((row) => Object.keys(row.values)));
  return { columns: [...keys].map((key) => ({ key })), rows };
}

/** A row's value in a column; null if it has none. */
export function valueOf(row: TidyRow, key: string): unknown {
  return Object.hasOwn(row.values, key) ? (row.values[key] ?? null) : null;
}

/** The trials behind a row's value in a column. */
export function filterOf({ filter, filters = {} }: TidyRow, key: string): Filter | undefined {
  return Object.hasOwn(filters, key) ? filters[key] : filter;
}

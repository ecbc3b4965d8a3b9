import { isPlainObject } from "../values";
import { checkShape, type Grid, quoted, TableFault } from "./grid";
import { loneColumn, namesFor } from "./header";
import type { TableOptions } from "./types";

export interface Item {
  row: number;
  value: unknown;
}

function valueAt(record: Record<string, unknown>, name: string): unknown {
  if (Object.hasOwn(record, name)) return record[name];
  const inside = (value: unknown, key: string) =>
    isPlainObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return name.includes(".") ? name.split(".").reduce(inside, record) : undefined;
}

/** Objects, or bare texts, as a grid. A wanted name such as `choices.text` reaches into nested objects. */
export function fromRecords(items: Item[], unit: Grid["unit"], options: TableOptions, notes: string[]): Grid {
  checkShape(items.length);
  const lone = loneColumn(options);
  const keys = new Set<string>();
  const records = items.map(({ row, value }) => {
    const record = typeof value === "string" && lone ? { [lone]: value } : value;
    if (!isPlainObject(record)) {
      throw new TableFault(`${quoted(value)} is not an object with named values.`, `${unit} ${row}`);
    }
    for (const key of Object.keys(record)) keys.add(key);
    return record;
  });
  for (const name of Object.keys(options.columns).flatMap((column) => namesFor(column, options))) {
    if (name.includes(".") && records.some((record) => valueAt(record, name) !== undefined)) keys.add(name);
  }
  const headers = [...keys];
  checkShape(items.length, headers.length);
  const rows = records.map((record, i) => ({
    row: items[i].row,
    cells: headers.map((name) => valueAt(record, name)),
  }));
  return { headers, rows, unit, exact: true, notes };
}

/** A list's values, numbered from 1. */
export function itemsOf(values: unknown[]): Item[] {
  return values.map((value, index) => ({ row: index + 1, value }));
}

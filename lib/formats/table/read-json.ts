import { messageOf } from "../errors";
import { isPlainObject } from "../values";
import { checkShape, type Grid, TableFault } from "./grid";
import { belowHeader, keyOf, namesFor } from "./header";
import { parseJson } from "./literals";
import { fromRecords, type Item, itemsOf } from "./records";
import type { TableOptions } from "./types";

function invalid(error: unknown, line: number | undefined): TableFault {
  const why = messageOf(error).replace(/( in JSON)? at position.*|, .* is not valid JSON$/s, "");
  return new TableFault(`this is not valid JSON (${why}).`, line ? `line ${line}` : undefined);
}

function parseLines(text: string): Item[] | TableFault {
  const items: Item[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    if (/^\s*(\/\/|$)/.test(line)) continue;
    try {
      items.push({ row: index + 1, value: parseJson(line.trim().replace(/,$/, "")) });
    } catch (error) {
      return invalid(error, index + 1);
    }
    checkShape(items.length);
  }
  return items;
}

function parseWhole(text: string): { value: unknown } | TableFault {
  try {
    return { value: parseJson(text) };
  } catch (error) {
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    return invalid(error, position ? text.slice(0, Number(position)).split("\n").length : undefined);
  }
}

/** `{ text: [...], label: [...] }`, or pandas's default, in which each column is an object keyed by row. */
function transpose(columns: [string, unknown][]): unknown[] {
  const lengths = columns.map(([, cells]) => Object.keys(cells as object).length);
  const odd = lengths.findIndex((length) => length !== lengths[0]);
  if (odd >= 0) {
    throw new TableFault(
      `${columns[0][0]} has ${lengths[0]} values, but ${columns[odd][0]} has ${lengths[odd]}.`,
    );
  }
  return Object.keys(columns[0][1] as object).map((key) =>
    Object.fromEntries(columns.map(([name, cells]) => [name, (cells as Record<string, unknown>)[key]])),
  );
}

/** The records in a top-level object. */
function recordsIn(top: Record<string, unknown>, options: TableOptions): unknown[] {
  const entries = Object.entries(top);
  const { columns, data } = top;
  if (Array.isArray(columns) && Array.isArray(data) && data.every(Array.isArray)) {
    return data.map((cells) => Object.fromEntries(columns.map((name, i) => [name, cells[i]])));
  }
  const typeOf = (key: string) =>
    Object.entries(options.columns).find(([column]) =>
      namesFor(column, options).map(keyOf).includes(keyOf(key)),
    )?.[1].type;
  const isNested = (value: unknown): value is object => typeof value === "object" && value !== null;
  const wanted = entries.filter(([key]) => typeOf(key));
  const holdsColumn = ([key, value]: [string, unknown]) =>
    isNested(value) &&
    typeOf(key) !== "json" &&
    (typeOf(key) !== "list" || Object.values(value).every(Array.isArray));
  if (wanted.some(holdsColumn)) return transpose(entries.filter(([, value]) => isNested(value)));

  const lists = entries.filter(
    ([key, value]) => !typeOf(key) && Array.isArray(value) && value.some(isPlainObject),
  );
  const named = lists.filter(([, list]) =>
    Object.keys((list as unknown[]).find(isPlainObject)!).some(typeOf),
  );
  const candidates = named.length || wanted.length ? named : lists;
  if (candidates.length > 1) {
    throw new TableFault(
      `it holds several tables (${candidates.map(([key]) => key).join(", ")}). Keep one to a file.`,
    );
  }
  if (candidates.length) return candidates[0][1] as unknown[];
  const keyedById = !wanted.length && entries.every(([, value]) => isPlainObject(value));
  return keyedById ? entries.map(([id, value]) => ({ id, ...(value as object) })) : [top];
}

/** JSON or JSON Lines. Either is read under the other's name too; `lines` says which to try first. */
export function readJsonTable(text: string, lines: boolean, options: TableOptions, notes: string[]): Grid {
  const startsList = /^\s*\[/.test(text);
  const whole = lines && !startsList ? undefined : parseWhole(text);
  if (!whole || whole instanceof TableFault) {
    const items = parseLines(text);
    if (Array.isArray(items)) return fromRecords(items, "line", options, notes);
    const firstLineParses = Array.isArray(parseLines(text.trimStart().split("\n", 1)[0]));
    throw whole && !firstLineParses ? whole : items;
  }
  const { value } = whole;
  if (Array.isArray(value) && value.length && value.every(Array.isArray)) {
    const rows = value.map((cells: unknown[], index) => ({ row: index + 1, cells }));
    return { ...belowHeader(rows, options, notes), unit: "item", exact: true };
  }
  const records = Array.isArray(value) ? value : isPlainObject(value) ? recordsIn(value, options) : [value];
  return fromRecords(itemsOf(records), "item", options, notes);
}

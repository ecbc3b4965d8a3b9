import type { Filter, GradedTrial, Where } from "./types";

/** A trial, or as much of one as is known before it runs. */
type Subject = Pick<GradedTrial, "item" | "cell" | "repeat"> & Partial<GradedTrial>;

/** The keys that a filter reads from the trial itself. No factor may have these names. */
export const RESERVED_KEYS = ["id", "item", "repeat", "status"];

/** The value at a dotted path, or undefined. */
export function valueAt(data: unknown, path: string): unknown {
  let value = data;
  for (const key of path.split(".")) {
    if (value === null || typeof value !== "object" || !Object.hasOwn(value, key)) return undefined;
    value = (value as Record<string, unknown>)[key];
  }
  return value;
}

/** What a filter's key stands for in a trial. */
export function field(trial: Subject, key: string): unknown {
  if (Object.hasOwn(trial.cell, key)) return trial.cell[key];
  if (trial.tags && Object.hasOwn(trial.tags, key) && !RESERVED_KEYS.includes(key)) return trial.tags[key];
  return valueAt(trial, key) ?? null;
}

/** The selections that a filter unites. */
export function selections(filter: Filter): readonly Where[] {
  return Array.isArray(filter) ? filter : [filter as Where];
}

/** Levels that differ only by rounding, as 3 * 0.1 and 0.3 do, are one level. */
function isSame(a: unknown, b: unknown): boolean {
  if (a === b || typeof a !== "number" || typeof b !== "number") return a === b;
  return (
    !(Number.isInteger(a) && Number.isInteger(b)) && Math.abs(a - b) <= 1e-14 * Math.max(1e-1, Math.abs(a))
  );
}

/** Whether a value meets one entry of a selection. */
export function isAmong(value: unknown, wanted: Where[string]): boolean {
  if (wanted === undefined) return true;
  return Array.isArray(wanted) ? wanted.some((one) => isSame(one, value)) : isSame(wanted, value);
}

/** Whether a filter selects a trial. */
export function matches(trial: Subject, filter: Filter): boolean {
  return selections(filter).some((where) => {
    for (const key in where) if (!isAmong(field(trial, key), where[key])) return false;
    return true;
  });
}

/** The part of a filter that can be told before a trial runs. */
export function beforeRunning(filter: Filter): Where[] {
  const known = ([key]: [string, unknown]) =>
    key !== "status" && !/^(grade|result|usage|steering)\./.test(key);
  return selections(filter).map((where) => Object.fromEntries(Object.entries(where).filter(known)));
}

/** Selections without the entries that all of them share. */
export function differing(all: readonly Where[]): Where[] {
  const varies = ([key, wanted]: [string, unknown]) =>
    all.some((other) => String(other[key]) !== String(wanted));
  return all.map((where) => Object.fromEntries(Object.entries(where).filter(varies)));
}

/** A selection in words, such as "mood = calm, level = 3 or 6". */
export function describeWhere(where: Where): string {
  const entries = Object.entries(where).filter(([, wanted]) => wanted !== undefined);
  return entries.map(([key, wanted]) => `${key} = ${[wanted].flat().map(String).join(" or ")}`).join(", ");
}

import type { Filter, GradedTrial, Value, Where } from "./types";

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

function field(trial: Subject, key: string): unknown {
  if (Object.hasOwn(trial.cell, key)) return trial.cell[key];
  if (trial.tags && Object.hasOwn(trial.tags, key) && !RESERVED_KEYS.includes(key)) return trial.tags[key];
  return valueAt(trial, key) ?? null;
}

/** The selections that a filter unites. */
export function selections(filter: Filter): readonly Where[] {
  return Array.isArray(filter) ? filter : [filter as Where];
}

/** Whether a filter selects a trial. */
export function matches(trial: Subject, filter: Filter): boolean {
  return selections(filter).some((where) =>
    Object.entries(where).every(([key, wanted]) => {
      if (wanted === undefined) return true;
      const value = field(trial, key) as Value;
      return Array.isArray(wanted) ? wanted.includes(value) : wanted === value;
    }),
  );
}

/** The part of a filter that can be told before a trial runs. */
export function beforeRunning(filter: Filter): Filter {
  const known = ([key]: [string, unknown]) => key !== "status" && !/^(grade|result|usage)\./.test(key);
  return selections(filter).map((where) => Object.fromEntries(Object.entries(where).filter(known)));
}

/** A selection in words, such as "mood = calm, level = 3 or 6". */
export function describeWhere(where: Where): string {
  const entries = Object.entries(where).filter(([, wanted]) => wanted !== undefined);
  return entries.map(([key, wanted]) => `${key} = ${[wanted].flat().map(String).join(" or ")}`).join(", ");
}

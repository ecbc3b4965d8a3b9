/** Whether a value is an object with fields: neither null nor a list. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return value !== null && typeof value === "object" && !Array.isArray(value);
}

/** Whether a value is an object literal, and so not a date, a typed array or any other instance. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && Object.getPrototypeOf(value) === Object.prototype;
}

/** Values by their key, in order of first appearance. */
export function groupBy<T, K>(values: readonly T[], keyOf: (value: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const value of values) {
    const key = keyOf(value);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)!.push(value);
  }
  return groups;
}

/** The keys that all the sets or maps have, in the order of the first. */
export function intersection<K>(all: readonly Pick<ReadonlyMap<K, unknown>, "has" | "keys">[]): K[] {
  return [...(all[0]?.keys() ?? [])].filter((key) => all.every((own) => own.has(key)));
}

/** The whole numbers from `from` up to but not including `to`. */
export function range(from: number, to: number): number[] {
  return Array.from({ length: to - from }, (_, i) => from + i);
}

/** A number at the decimal places that are worth storing. */
export function toPlaces(value: number, places: number): number {
  return Number(value.toFixed(places));
}

import { isRecord } from "../formats/values";

/**
 * A copy of a value as it will be read back from JSON. Typed arrays become lists, and NaN and the infinities
 * become null. What JSON would silently lose is refused.
 */
export function plain<T>(value: T, what: string): T {
  const text = JSON.stringify(value ?? null, (key, part: unknown) => {
    if (ArrayBuffer.isView(part)) return Array.from(part as Float32Array);
    const kind = Object.prototype.toString.call(part).slice(8, -1);
    if (/^(Map|Set|Promise|RegExp|BigInt|Symbol|\w*Function)$/.test(kind)) {
      const where = key ? ` at "${key}"` : "";
      const hint = kind === "Promise" ? " Is an await missing?" : "";
      throw new Error(`${what} must be plain JSON, but it has a ${kind}${where}.${hint}`);
    }
    return part;
  });
  return JSON.parse(text) as T;
}

export interface Difference {
  path: string;
  before: unknown;
  after: unknown;
}

/** Where two pieces of JSON differ, by dotted path. Lists are compared whole. */
export function differences(before: unknown, after: unknown, path = ""): Difference[] {
  if (isRecord(before) && isRecord(after)) {
    const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
    return [...keys].flatMap((key) => differences(before[key], after[key], path ? `${path}.${key}` : key));
  }
  const same =
    Array.isArray(before) && Array.isArray(after)
      ? before.length === after.length && before.every((part, i) => !differences(part, after[i]).length)
      : before === after;
  return same ? [] : [{ path, before, after }];
}

/** Differences on one line, such as "temperature was 0.7, now 1". Long values are cut to where they part. */
export function describeDifferences(found: readonly Difference[]): string {
  const describe = ({ path, before, after }: Difference) => {
    const [a, b] = [before, after].map((value) => JSON.stringify(value) ?? "not set");
    let common = 0;
    while (common < a.length && a[common] === b[common]) common++;
    const from = common > 50 ? common - 20 : 0;
    const cut = (text: string) =>
      `${from ? "…" : ""}${text.slice(from, from + 70)}${text.length > from + 70 ? "…" : ""}`;
    return `${path} was ${cut(a)}, now ${cut(b)}`;
  };
  return found.map(describe).join("; ");
}

/** The most characters of JSON that one trial or item takes in a report. */
const MAX_SIZE = 60_000;

function cut(value: unknown, limit: number): unknown {
  const note = (count: number, what: string) => `[${count} more ${what} in the run folder]`;
  if (typeof value === "string") {
    return value.length > limit
      ? `${value.slice(0, limit)}… ${note(value.length - limit, "characters")}`
      : value;
  }
  if (value === null || typeof value !== "object") return value;
  const entries = Object.entries(value);
  const kept = entries.slice(0, Math.ceil(limit / 50)).map(([key, part]) => [key, cut(part, limit)]);
  if (kept.length < entries.length) kept.push(["…", note(entries.length - kept.length, "entries")]);
  return Array.isArray(value) ? kept.map(([, part]) => part) : Object.fromEntries(kept);
}

/** A record, with its texts and lists cut short, and marked so, if it is too large to embed whole. */
export function clip<T extends object>(record: T): { record: T; size: number } {
  let clipped = record;
  let size = JSON.stringify(record).length;
  for (let limit = 16_000; size > MAX_SIZE && limit >= 1000; limit /= 2) {
    clipped = cut(record, limit) as T;
    size = JSON.stringify(clipped).length;
  }
  return { record: clipped, size };
}

import type { Claim, Estimate, Exhibit } from "../experiment";
import type { Interval } from "../stats";

/** A number to `digits` decimal places; by default three significant digits, and all whole ones. */
export function formatNumber(value: number, digits?: number): string {
  let text: string;
  if (digits !== undefined) text = value.toFixed(digits);
  else if (Number.isInteger(value) || !Number.isFinite(value)) text = String(value);
  else if (Math.abs(value) < 1e-3) text = value.toExponential(1);
  else text = Math.abs(value) < 99.95 ? value.toPrecision(3) : value.toFixed(0);
  return Number(text) === 0 ? text.replace("-", "") : text.replace(/^-/, "−");
}

/** The content of a table's cell, as people see it. */
export function formatValue(value: unknown, digits?: number): string {
  if (value == null) return "–";
  if (typeof value === "number") return formatNumber(value, digits);
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** A share as a percentage: 0.125 is "12.5%". */
export const formatPercent = (share: number, digits = 1): string => `${formatNumber(100 * share, digits)}%`;

/** A count with thousands separators and its noun: "1 trial", "1,200 trials". */
export function formatCount(count: number, noun: string): string {
  const plural = /[^aeiou]y$/.test(noun) ? `${noun.slice(0, -1)}ies` : `${noun}s`;
  return `${count.toLocaleString("en-US")} ${count === 1 ? noun : plural}`;
}

/** The end of a caption: `measuredOn(model, { task: 50 })` is "Measured on <model>; n = 50 tasks." */
export function measuredOn(model: { id: string }, counts: Record<string, number>): string {
  const sizes = Object.entries(counts).map(([noun, count]) => formatCount(count, noun));
  return `Measured on ${model.id}; n = ${sizes.join(", ")}.`;
}

/** Zero, if a value is only the rounding error that is left when numbers of this size cancel. */
export function withoutDust(value: number, size: number): number {
  return Number.isFinite(size) && Math.abs(value) < 1e-9 * size ? 0 : value;
}

/** A field's name as words: `replyTokens` and `reply_tokens` are "reply tokens". */
export function fieldInWords(name: string): string {
  return name
    .replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`)
    .replaceAll("_", " ");
}

/** An estimate's value with its unit. */
export function formatEstimate({ value, low, high, unit }: Estimate): string {
  return [formatValue(withoutDust(value, high - low)), unit].filter(Boolean).join(" ");
}

/** An estimate's interval and sample size. JSON stores an infinite end as null. */
export function formatInterval({ low, high, level, n }: Estimate): string {
  const ends = [low ?? -Infinity, high ?? Infinity].map((end) => formatNumber(end).replace("Infinity", "∞"));
  return `${Number((level * 100).toFixed(2))}% interval ${ends.join(" to ")}; ${formatCount(n, "item")}`;
}

/** An estimate and its interval in words: "0.03 (−0.01 to 0.07)". */
export function inWords({ estimate, low, high }: Omit<Interval, "level">, digits = 3): string {
  const [value, from, to] = [estimate, low, high].map((end) =>
    formatNumber(end, digits).replace("Infinity", "∞"),
  );
  return `${value} (${from} to ${to})`;
}

/** What a paper reported for a claim, with its source. */
export function formatReported({ reported }: Claim): string {
  if (!reported) return "–";
  return reported.source ? `${reported.text} (${reported.source})` : reported.text;
}

/** The title of a table or figure, with its place in the paper. */
export function formatTitle({ id, title, paper }: Partial<Exhibit>): string {
  return `${title || id || ""}${paper ? ` (the paper's ${paper})` : ""}`;
}

/** A fraction to eight significant digits. The last ones may differ between machines, and files should not. */
export function withoutNoise<T>(value: T): T | number {
  if (typeof value !== "number" || Number.isInteger(value)) return value;
  // A large number, such as a time in seconds, keeps its first decimals.
  return Number(Math.abs(value) < 1e4 ? value.toPrecision(8) : value.toFixed(4));
}

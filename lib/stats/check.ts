import { z } from "zod";
import { UsageError } from "../formats/errors";

/** A plain or typed array of numbers. */
export type Numbers = ArrayLike<number>;

/** An option that is a plain or typed array. Its entries are checked where they are used, which names their place. */
export function listOption<T>(): z.ZodType<ArrayLike<T>, ArrayLike<T>> {
  return z.custom<ArrayLike<T>>(
    (value) => Array.isArray(value) || ArrayBuffer.isView(value),
    "expected an array",
  );
}

/** The same seed gives the same random draws; 0 by default. */
export const seedOption = z.union([z.string(), z.number()]).optional();

/** A copy of the values as a plain array, once they are known to be finite and enough. */
export function numbers(name: string, values: Numbers, atLeast = 1): number[] {
  if (typeof values?.length !== "number") throw new UsageError(`${name} must be an array.`);
  if (values.length < atLeast) {
    const needed = atLeast === 1 ? "one value" : `${atLeast} values`;
    throw new UsageError(`${name}: needs at least ${needed}, got ${values.length}.`);
  }
  const copy = Array.from(values);
  const bad = copy.findIndex((value) => !Number.isFinite(value));
  if (bad >= 0) throw notFinite(`${name}: the value at index ${bad}`, copy[bad]);
  return copy;
}

/** The error for something that should have been a finite number. */
export function notFinite(what: string, value: unknown): UsageError {
  const shown = typeof value === "string" ? JSON.stringify(value) : String(value);
  return new UsageError(`${what} is ${shown}, not a finite number.`);
}

/** The values with false as 0 and true as 1. */
export function countingBooleans(values: ArrayLike<number | boolean>): number[] {
  return Array.from(values, (value) => (typeof value === "boolean" ? Number(value) : value));
}

/** Yes-or-no outcomes, given as booleans or as 0 and 1, as 0 and 1. */
export function binary(name: string, values: ArrayLike<number | boolean>): number[] {
  const copy = numbers(name, countingBooleans(values));
  const bad = copy.findIndex((value) => value !== 0 && value !== 1);
  if (bad >= 0) {
    throw new UsageError(`${name}: the value at index ${bad} is ${copy[bad]}, not 0 or 1.`);
  }
  return copy;
}

/** Refuses two arrays that should pair up but differ in length. */
export function sameLength(name: string, a: ArrayLike<unknown>, b: ArrayLike<unknown>): void {
  if (a.length !== b.length) {
    throw new UsageError(`${name}: the lengths differ (${a.length} and ${b.length}).`);
  }
}

/** Whether the values are all equal, up to rounding (0.3 - 0.2 and 0.2 - 0.1 count as equal). */
export function isConstant(values: readonly number[]): boolean {
  return values.every((value) => Math.abs(value - values[0]) <= 1e-13 * Math.abs(values[0]));
}

/** Refuses values without spread, for a statistic that divides by it. */
export function varying(name: string, values: readonly number[]): void {
  if (isConstant(values)) {
    throw new UsageError(`${name}: every value is ${values[0]}, so the result is undefined.`);
  }
}

/** Refuses a level, power or other share that is not strictly between 0 and 1. */
export function fraction(name: string, value: number): void {
  if (!(typeof value === "number" && value > 0 && value < 1)) {
    throw new UsageError(`${name} must lie strictly between 0 and 1, got ${value}.`);
  }
}

/** Refuses a count that is not a whole number of at least the given size. */
export function wholeNumber(name: string, value: number, atLeast: number): void {
  if (!Number.isInteger(value) || value < atLeast) {
    throw new UsageError(`${name} must be a whole number of at least ${atLeast}, got ${value}.`);
  }
}

/** The name of a group, cluster or category. */
export type Label = string | number | boolean;

/** Each label as a number from 0, in order of first appearance. */
export function codes(name: string, labels: ArrayLike<Label>): number[] {
  const seen = new Map<Label, number>();
  return Array.from(labels, (label, i) => {
    if (!["string", "number", "boolean"].includes(typeof label) || Number.isNaN(label)) {
      throw new UsageError(`${name}: the label at index ${i} is ${String(label)}.`);
    }
    if (!seen.has(label)) seen.set(label, seen.size);
    return seen.get(label)!;
  });
}

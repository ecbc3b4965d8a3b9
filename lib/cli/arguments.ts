import { InvalidArgumentError } from "commander";
import { secondsOf } from "../experiment/options";

/** A parser for a flag's value that takes only numbers for which `valid` holds. */
export function numberWhere(expected: string, valid: (value: number) => boolean): (text: string) => number {
  return (text) => {
    const value = text.trim() === "" ? NaN : Number(text);
    if (!Number.isFinite(value) || !valid(value)) throw new InvalidArgumentError(`Give ${expected}.`);
    return value;
  };
}

export function durationArgument(text: string): string {
  if (secondsOf(text) > 0) return text;
  throw new InvalidArgumentError("Give a time such as 3h, 90m or 1h30m.");
}

export const countArgument = numberWhere(
  "a whole number above 0",
  (value) => Number.isInteger(value) && value > 0,
);
export const positiveArgument = numberWhere("a number above 0", (value) => value > 0);

/** What our replacements for Danfo's methods share. */
import type * as Danfo from "../../../vendor/danfo";
import { UsageError } from "../../formats/errors";

export interface Options {
  axis?: number;
  ascending?: boolean;
  inplace?: boolean;
}

export function checkNumeric({ columns, dtypes }: Danfo.DataFrame | Danfo.Series, operation: string): void {
  const text = columns[dtypes.indexOf("string")];
  if (text !== undefined) throw new UsageError(`The column "${text}" holds text, which has no ${operation}.`);
}

export function checkAxis(axis: number): void {
  if (axis !== 0 && axis !== 1) throw new UsageError(`axis is 0 or 1, not ${axis}.`);
}

/** The result, or with `inplace` nothing, once the original has taken its place. */
export function settled<T extends Danfo.DataFrame | Danfo.Series>(
  original: T,
  result: T,
  { inplace }: Options,
): T | undefined {
  if (!inplace) return result;
  original.$setValues(result.values, false, false);
  original.$setIndex(result.index);
  original.$setDtypes(result.dtypes);
  return undefined;
}

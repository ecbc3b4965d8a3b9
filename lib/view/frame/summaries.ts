/** Summaries of a column as pandas gives them: gaps are passed over, and too few values give NaN. */
import { mean, median, mode, sampleVariance } from "simple-statistics";

export const isMissing = (value: unknown): boolean => value == null || Number.isNaN(value);

const present = (column: readonly unknown[]): unknown[] => column.filter((value) => !isMissing(value));

const over =
  (fewest: number, summary: (values: number[]) => number) =>
  (column: readonly unknown[]): number => {
    const values = present(column).map(Number);
    return values.length < fewest ? NaN : summary(values);
  };

export const SUMMARIES = {
  count: (column: readonly unknown[]): number => present(column).length,
  sum: over(0, (values) => values.reduce((a, b) => a + b, 0)),
  mean: over(1, mean),
  median: over(1, median),
  mode: over(1, mode),
  min: over(1, (values) => values.reduce((a, b) => Math.min(a, b))),
  max: over(1, (values) => values.reduce((a, b) => Math.max(a, b))),
  var: over(2, sampleVariance),
  std: over(2, (values) => Math.sqrt(sampleVariance(values))),
};

const STEPS: Record<string, (a: number, b: number) => number> = {
  sum: (a, b) => a + b,
  prod: (a, b) => a * b,
  min: Math.min,
  max: Math.max,
};

/** A running sum, product, least or greatest. A gap stays one, and does not end the run. */
export function running(column: readonly unknown[], step: string): number[] {
  let total: number | undefined;
  return column.map((value) => {
    if (isMissing(value)) return NaN;
    return (total = total === undefined ? Number(value) : STEPS[step](total, Number(value)));
  });
}

/** Orders two cells, with gaps last either way. */
export function compareCells(a: unknown, b: unknown, ascending = true): number {
  if (isMissing(a) || isMissing(b)) return Number(isMissing(a)) - Number(isMissing(b));
  const [x, y] = (typeof a === typeof b ? [a, b] : [typeof a, typeof b]) as [string, string];
  return (x < y ? -1 : x > y ? 1 : 0) * (ascending ? 1 : -1);
}

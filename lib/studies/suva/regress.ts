/** Regressions that say which of their terms the data identify. */
import { UsageError } from "../../formats/errors";
import { type Interval, linearRegression, meanInterval, type Predictors } from "../../stats";

/** By name: a slope's interval over `n` games. */
export type Slopes = Partial<Record<string, Interval & { n: number }>>;

/**
 * The predictors that no combination of the others can stand in for. A regression drops only the last of a
 * collinear set, and the rest then carry its effect, so none of the set may be reported.
 */
export function identified(predictors: Record<string, number[]>): string[] {
  const live = Object.entries(predictors).filter(([, column]) => column.some((value) => value !== 0));
  // Doubling the rows leaves the rank alone, and gives the regression the spare rows that it asks for.
  const doubled = live.map(([name, column]) => [name, [...column, ...column]] as const);
  return doubled.flatMap(([name, column]) => {
    const lastly: Predictors = Object.fromEntries([
      ...doubled.filter(([other]) => other !== name),
      [name, column],
    ]);
    const anything = column.map((_, row) => row);
    return linearRegression(anything, lastly, { intercept: false }).collinear.includes(name) ? [] : [name];
  });
}

/** A fit, or undefined where the data are too few or too uniform for it. */
export function ifPossible<T>(fit: () => T): T | undefined {
  try {
    return fit();
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

/** Least squares through the origin, with clustered errors: the identified slopes, by name. */
export function slopes(
  outcome: number[],
  predictors: Record<string, number[]>,
  { clusters, level }: { clusters: string[]; level?: number },
): Slopes {
  const n = new Set(clusters).size;
  if (n < 2 || outcome.length <= Object.keys(predictors).length) return {};
  const known = identified(predictors);
  // A fit without any scatter still leaves room for other games, which might not fit.
  const exact = (slope: number): Interval =>
    meanInterval(Array(n).fill(slope), { level, bounds: [slope - 1, slope + 1] });
  if (outcome.every((value) => Math.abs(value) < 1e-12))
    return Object.fromEntries(known.map((name) => [name, { ...exact(0), n }]));

  // Negating a row changes no slope, and lets the regression take an outcome that is constant.
  const sign = outcome.every((value) => Math.abs(value - outcome[0]) < 1e-12) ? -1 : 1;
  const turned = ([first, ...rest]: number[]) => [sign * first, ...rest];
  const columns = Object.fromEntries(
    Object.entries(predictors).map(([name, column]) => [name, turned(column)]),
  );
  const fit = ifPossible(() =>
    linearRegression(turned(outcome), columns, { intercept: false, clusters, level }),
  );
  const terms = (fit?.terms ?? []).filter(({ name }) => known.includes(name));
  return Object.fromEntries(
    terms.map(({ name, estimate, low, high, level, se }) => [
      name,
      { ...(se > 0 ? { estimate, low, high, level } : exact(estimate)), n },
    ]),
  );
}

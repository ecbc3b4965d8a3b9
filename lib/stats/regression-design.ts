import type { Matrix } from "ml-matrix";
import { z } from "zod";
import { UsageError } from "../formats/errors";
import { type Label, type Numbers, codes, countingBooleans, listOption, numbers, sameLength } from "./check";
import { levelOption } from "./interval";
import { matrices } from "./linear-algebra";

/** Named columns, each with one value per row. Booleans count as 0 and 1. */
export type Predictors = Record<string, ArrayLike<number | boolean>>;

export const regressionOptions = z.strictObject({
  /**
   * Each row's group. Every group gets an intercept of its own, which is not reported.
   *
   * Pass a second factor as 0-or-1 predictors. In a logistic regression, groups of up to 100 rows use the
   * conditional likelihood, groups with one outcome are left out, each group must lie in one cluster, and
   * `weights` are refused.
   */
  fixedEffects: listOption<Label>().optional(),
  /**
   * Each row's cluster. Errors may be correlated in any way within one.
   *
   * They are CR1 sandwich errors, with t on one degree of freedom fewer than the clusters. Under 20 there is
   * a warning: base a claim on `clusterBootstrap` then.
   */
  clusters: listOption<Label>().optional(),
  /** How many times each row was observed. */
  weights: listOption<number>().optional(),
  /** Whether to add a term named "intercept". True by default, unless there are fixed effects. */
  intercept: z.boolean().optional(),
  level: levelOption,
});
export type RegressionOptions = z.input<typeof regressionOptions>;

/** A regression's checked input. */
export interface Design {
  y: number[];
  names: string[];
  /** [term][row] */
  columns: number[][];
  weights: number[];
  /** Each row's cluster. */
  clusters?: number[];
  /** The rows of each fixed-effect group. */
  groups?: number[][];
  level: number;
}

/** Checks the input, and leaves out rows without weight and those that `keep` rejects. */
export function designOf(
  y: number[],
  predictors: Predictors,
  options: RegressionOptions,
  keep: (row: number) => boolean = () => true,
): Design {
  const { fixedEffects, clusters, intercept = true, level = 0.95 } = options;
  const weights = options.weights ? numbers("weights", options.weights) : y.map(() => 1);
  sameLength("outcome and weights", y, weights);
  if (weights.some((weight) => weight < 0)) throw new UsageError("weights cannot be negative.");
  if (!weights.some((weight) => weight > 0)) throw new UsageError("Every weight is 0.");

  const kept = <T>(name: string, values: T[]): T[] => {
    sameLength(`outcome and ${name}`, y, values);
    return values.filter((_, i) => weights[i] > 0 && keep(i));
  };
  const coded = (name: string, labels: ArrayLike<Label>): number[] =>
    codes(name, kept(name, codes(name, labels)));

  const names = Object.keys(predictors);
  const columns = names.map((name) => {
    const label = `predictor "${name}"`;
    return kept(label, numbers(label, countingBooleans(predictors[name])));
  });
  const outcome = kept("outcome", y);
  if (intercept && !fixedEffects) {
    if (names.includes("intercept")) throw new UsageError('Rename the predictor "intercept".');
    names.unshift("intercept");
    columns.unshift(outcome.map(() => 1));
  }
  if (names.length === 0) throw new UsageError("A regression needs at least one predictor.");
  return {
    y: outcome,
    names,
    columns,
    weights: kept("weights", weights),
    clusters: clusters && coded("clusters", clusters),
    groups: fixedEffects && rowsByCode(coded("fixedEffects", fixedEffects)),
    level,
  };
}

/** The rows that share each code. */
export function rowsByCode(rowCodes: number[]): number[][] {
  const rows: number[][] = [];
  rowCodes.forEach((code, row) => (rows[code] ??= []).push(row));
  return rows;
}

/** Whether every fixed-effect group lies inside one cluster. */
export function groupsAreNested({ groups, clusters }: Design): boolean {
  if (!groups || !clusters) return false;
  return groups.every((rows) => rows.every((row) => clusters[row] === clusters[rows[0]]));
}

/** A column less each group's mean: this absorbs any number of fixed effects without dummies. */
export function withinGroups(column: number[], { groups = [], weights }: Design): Float64Array {
  const result = Float64Array.from(column);
  for (const rows of groups) {
    let [total, size] = [0, 0];
    for (const row of rows) {
      total += weights[row] * column[row];
      size += weights[row];
    }
    for (const row of rows) result[row] -= total / size;
  }
  return result;
}

/** The weighted inner product of two columns. */
export function weightedDot(a: Numbers, b: Numbers, weights: number[]): number {
  let total = 0;
  for (let i = 0; i < weights.length; i++) total += weights[i] * a[i] * b[i];
  return total;
}

/** Orthonormal columns that span the predictors, so that fits do not suffer from their scales. */
export interface Basis {
  columns: Float64Array[];
  /** Turns coefficients of the basis into those of the terms in `names`. */
  toTerms: Matrix;
  names: string[];
  /** Predictors that earlier ones, or the fixed effects, already determine. */
  collinear: string[];
}

/** Modified Gram-Schmidt, which unlike ml-matrix's QR can set a dependent column aside. */
export function basisOf(design: Design): Basis {
  const { weights } = design;
  const columns: Float64Array[] = [];
  const loadings: number[][] = [];
  const names: string[] = [];
  design.columns.forEach((original, j) => {
    const rest = withinGroups(original, design);
    const loading = columns.map((unit) => {
      const along = weightedDot(unit, rest, weights);
      for (let i = 0; i < rest.length; i++) rest[i] -= along * unit[i];
      return along;
    });
    const norm = Math.sqrt(weightedDot(rest, rest, weights));
    if (norm <= 1e-10 * Math.sqrt(weightedDot(original, original, weights))) return;
    columns.push(rest.map((value) => value / norm));
    loadings.push([...loading, norm]);
    names.push(design.names[j]);
  });
  if (names.length === 0) {
    const where = design.groups ? " within a fixed-effect group" : "";
    throw new UsageError(`No predictor (${design.names.join(", ")}) varies${where}.`);
  }
  const { Matrix, inverse } = matrices();
  const triangle = new Matrix(names.map((_, i) => loadings.map((loading) => loading[i] ?? 0)));
  const collinear = design.names.filter((name) => !names.includes(name));
  return { columns, toTerms: inverse(triangle), names, collinear };
}

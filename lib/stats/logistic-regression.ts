import type { Matrix } from "ml-matrix";
import { max, min } from "simple-statistics";
import { UsageError } from "../formats/errors";
import { parseOptions } from "../formats/options";
import { binary, codes, sameLength, varying } from "./check";
import { dot, matrices } from "./linear-algebra";
import { type Likelihood, likelihood } from "./logistic-likelihood";
import {
  type Basis,
  type Design,
  type Predictors,
  type RegressionOptions,
  regressionOptions,
  basisOf,
  designOf,
  groupsAreNested,
  rowsByCode,
} from "./regression-design";
import { type Regression, clusteredCovariance, report, termCovariance } from "./regression-report";

/** A fitted logistic regression, whose coefficients are log odds. */
export interface LogisticRegression extends Regression {
  logLikelihood: number;
  /** Present if some outcomes are predicted perfectly, so that some terms have no estimate. */
  separation?: Separation;
}

export interface Separation {
  /** The terms without a finite estimate. They are missing from `terms`. */
  terms: string[];
  /** One direction, a value for each of them, along which the fit improves without end. */
  direction: number[];
}

/**
 * Logistic regression by maximum likelihood, with optional fixed effects, clustered errors and
 * frequency weights. Coefficients are log odds.
 *
 * A fit so near separation that it does not converge throws.
 */
export function logisticRegression(
  outcome: ArrayLike<number | boolean>,
  predictors: Predictors,
  options: RegressionOptions = {},
): LogisticRegression {
  parseOptions("stats.logisticRegression", regressionOptions, options);
  const y = binary("outcome", outcome);
  const design = designOf(y, predictors, options, informativeRows(y, options));
  // Without an intercept, one outcome throughout can still be informative, as in paired choices.
  if (options.intercept !== false) varying("outcome", design.y);
  if (design.groups && design.clusters && !groupsAreNested(design)) {
    throw new UsageError("In a logistic regression, each fixed-effect group must lie in one cluster.");
  }
  const basis = basisOf(design);
  const { coefficients, at, bread, separation } = maximise(design, basis);
  const errors = design.clusters
    ? clusteredCovariance(
        bread,
        basis.columns.map((column) => column.map((x, i) => x * at.residuals[i])),
        design,
        coefficients.length,
      )
    : { covariance: bread };
  const fit = { coefficients, ...errors, reference: bread };
  const result = report(design, basis, fit, separation?.terms);

  if (design.groups && design.y.length < y.length) {
    const rows = y.length - design.y.length;
    result.warnings.push(`${rows} rows are left out: the outcome never varies in their groups.`);
  }
  if (separation) {
    const names = separation.terms.map((name) => `"${name}"`).join(", ");
    result.warnings.push(
      `Separation: some outcomes are predicted perfectly, so there is no finite estimate for ${names}.`,
    );
  }
  return { ...result, logLikelihood: at.value, separation };
}

/** A group with only one outcome is explained by its own intercept and says nothing of slopes. */
function informativeRows(
  y: number[],
  { fixedEffects, weights }: RegressionOptions,
): ((row: number) => boolean) | undefined {
  if (!fixedEffects) return undefined;
  if (weights) {
    throw new UsageError("A logistic regression with fixed effects takes no weights: repeat rows.");
  }
  sameLength("outcome and fixedEffects", y, fixedEffects);
  const groupOf = codes("fixedEffects", fixedEffects);
  const varies = rowsByCode(groupOf).map((rows) => rows.some((row) => y[row] !== y[rows[0]]));
  if (!varies.includes(true)) {
    throw new UsageError("outcome: it never varies within a fixed-effect group.");
  }
  return (row) => varies[groupOf[row]];
}

interface Maximum {
  coefficients: number[];
  at: Likelihood;
  /** The inverse of the information. */
  bread: Matrix;
  separation?: Separation;
}

/** Newton's method, halving any step that would lower the likelihood. */
function maximise(design: Design, basis: Basis): Maximum {
  const { Matrix, inverse } = matrices();
  const { columns, names, toTerms } = basis;
  let coefficients = columns.map(() => 0);
  let at = likelihood(design, columns, combine(columns, coefficients));
  const history: number[][] = [];

  for (let iteration = 0; iteration < 200; iteration++) {
    // The information is at most 1/4 in this basis. A floor near rounding error lets a direction
    // that has lost all of it show as a huge variance.
    const bread = inverse(Matrix.eye(columns.length).mul(1e-15).add(at.information));
    const gradient = columns.map((column) => dot(column, at.residuals));
    const step = bread.mmul(Matrix.columnVector(gradient)).to1DArray();
    const change = combine(columns, step);
    const gain = dot(gradient, step);
    const scale = 1 + Math.abs(at.value);
    const largest = change.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    if (largest < 1e-9 || (largest < 1e-3 && gain < 1e-20)) return { coefficients, at, bread };

    // Under separation the likelihood levels off while the steps stay long. The variances of the
    // terms involved then grow by a factor of e or more each step, or have reached the ceiling,
    // and the others' have settled.
    const variances = termCovariance(basis, bread).diag();
    const diverges = (j: number): boolean =>
      variances[j] > 1.5 * history.at(-1)![j] || variances[j] > 1e9 * history[0][j];
    if (largest > 0.1 && gain < 1e-10 * scale && separates(design, change, 1e-6 * largest)) {
      const lost = names.flatMap((_, j) => (diverges(j) ? [j] : []));
      const along = toTerms.mmul(Matrix.columnVector(step)).to1DArray();
      const length = Math.hypot(...lost.map((j) => along[j]));
      const terms = lost.map((j) => names[j]);
      const separation = { terms, direction: lost.map((j) => along[j] / length) };
      return { coefficients, at, bread, separation };
    }
    history.push(variances);

    for (let share = 1; share > 1e-9; share /= 2) {
      const tried = coefficients.map((value, j) => value + share * step[j]);
      const there = likelihood(design, columns, combine(columns, tried));
      if (there.value >= at.value - 1e-12 * scale) {
        [coefficients, at] = [tried, there];
        break;
      }
    }
  }
  throw new UsageError(
    "The logistic regression did not converge: the predictors all but separate the outcomes.",
  );
}

function combine(columns: Float64Array[], coefficients: number[]): Float64Array {
  const total = new Float64Array(columns[0].length);
  columns.forEach((column, j) => column.forEach((x, i) => (total[i] += coefficients[j] * x)));
  return total;
}

/** Whether a change in the linear predictor harms no row, which is the definition of separation. */
function separates({ y, groups }: Design, change: Float64Array, slack: number): boolean {
  if (!groups) return y.every((outcome, row) => (2 * outcome - 1) * change[row] >= -slack);
  return groups.every((rows) => {
    const among = (outcome: number) => rows.filter((i) => y[i] === outcome).map((i) => change[i]);
    return min(among(1)) >= max(among(0)) - slack;
  });
}

import type { Matrix } from "ml-matrix";
import { max, sum } from "simple-statistics";
import { UsageError } from "../formats/errors";
import { normalQuantile, normalTail, tQuantile, tTail } from "./distributions";
import type { Interval } from "./interval";
import { matrices } from "./linear-algebra";
import type { TestResult } from "./p-values";
import type { Basis, Design } from "./regression-design";

/** One coefficient, with its two-sided test against zero. */
export interface Term extends Interval, TestResult {
  name: string;
  se: number;
}

export interface Regression {
  /**
   * The terms that could be estimated, in the order given. Look them up by name. One that fits exactly has an
   * infinite interval and a p-value of NaN.
   */
  terms: Term[];
  /** Their covariance, in the same order. */
  covariance: number[][];
  /** Observations used, counting weights. */
  n: number;
  /** Degrees of freedom of the tests. Absent where they use the normal distribution. */
  df?: number;
  /** Predictors left out because earlier ones, or the fixed effects, determine them. */
  collinear: string[];
  /** Sentences for the reader of the result. */
  warnings: string[];
}

/** A fit in the coordinates of its basis. */
export interface Fit {
  coefficients: number[];
  covariance: Matrix;
  df?: number;
  /** A covariance of ordinary size, beside which a vanishing one can be recognised. */
  reference: Matrix;
}

const FEW_CLUSTERS = 20;

/**
 * The sandwich covariance of Liang and Zeger, with the usual small-sample factor (CR1).
 * `scores` is [term][row], each row's share of the gradient.
 */
export function clusteredCovariance(
  bread: Matrix,
  scores: Float64Array[],
  { clusters = [], weights }: Design,
  parameters: number,
): { covariance: Matrix; df: number } {
  const count = max(clusters) + 1;
  if (count < 2) throw new UsageError("Clustered errors need at least two clusters, got 1.");
  const totals = scores.map((score) => {
    const total = new Float64Array(count);
    score.forEach((value, row) => (total[clusters[row]] += value));
    return total;
  });
  const influence = bread.mmul(new (matrices().Matrix)(totals));
  const n = sum(weights);
  const factor = ((count / (count - 1)) * (n - 1)) / Math.max(1, n - parameters);
  return { covariance: influence.mmul(influence.transpose()).mul(factor), df: count - 1 };
}

/** A covariance in the basis as one of the terms. */
export function termCovariance({ toTerms }: Basis, covariance: Matrix): Matrix {
  return toTerms.mmul(covariance).mmul(toTerms.transpose());
}

/** The table of coefficients, less the terms in `omit`. */
export function report(design: Design, basis: Basis, fit: Fit, omit: string[] = []): Regression {
  const { level } = design;
  const { df } = fit;
  const estimates = basis.toTerms.mmul(matrices().Matrix.columnVector(fit.coefficients));
  const covariance = termCovariance(basis, fit.covariance);
  const reference = termCovariance(basis, fit.reference);
  const critical = df ? tQuantile((1 + level) / 2, df) : normalQuantile((1 + level) / 2);
  const shown = basis.names.flatMap((name, j) => (omit.includes(name) ? [] : [j]));

  const warnings = basis.collinear.map(
    (name) => `"${name}" is left out: the other terms or the fixed effects determine it.`,
  );
  if (design.clusters && df! + 1 < FEW_CLUSTERS) {
    warnings.push(`With only ${df! + 1} clusters, the intervals may be too short.`);
  }
  const terms = shown.map((j): Term => {
    const [name, estimate] = [basis.names[j], estimates.get(j, 0)];
    if (covariance.get(j, j) <= 1e-20 * reference.get(j, j)) {
      warnings.push(`"${name}" fits without any scatter, so it has no interval or p-value.`);
      return { name, estimate, se: 0, statistic: NaN, p: NaN, low: -Infinity, high: Infinity, level };
    }
    const se = Math.sqrt(covariance.get(j, j));
    const statistic = estimate / se;
    const p = 2 * (df ? tTail(Math.abs(statistic), df) : normalTail(Math.abs(statistic)));
    const half = critical * se;
    return { name, estimate, se, statistic, p, low: estimate - half, high: estimate + half, level };
  });
  return {
    terms,
    covariance: shown.map((i) => shown.map((j) => covariance.get(i, j))),
    n: sum(design.weights),
    df,
    collinear: basis.collinear,
    warnings,
  };
}

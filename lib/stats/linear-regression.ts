import { sum } from "simple-statistics";
import { UsageError } from "../formats/errors";
import { parseOptions } from "../formats/options";
import { countingBooleans, numbers, varying } from "./check";
import { matrices } from "./linear-algebra";
import {
  type Predictors,
  type RegressionOptions,
  regressionOptions,
  basisOf,
  designOf,
  groupsAreNested,
  weightedDot,
  withinGroups,
} from "./regression-design";
import { type Regression, clusteredCovariance, report } from "./regression-report";

/** A fitted linear regression: its coefficients, and the share of variance that it explains. */
export interface LinearRegression extends Regression {
  /** The share of variance explained: within groups if there are fixed effects. */
  rSquared: number;
}

/** Least squares, with optional fixed effects, clustered errors and frequency weights. */
export function linearRegression(
  outcome: ArrayLike<number | boolean>,
  predictors: Predictors,
  options: RegressionOptions = {},
): LinearRegression {
  parseOptions("stats.linearRegression", regressionOptions, options);
  const design = designOf(numbers("outcome", countingBooleans(outcome), 2), predictors, options);
  varying("outcome", design.y);
  const { weights, groups } = design;
  const basis = basisOf(design);
  const n = sum(weights);
  const parameters = basis.names.length + (groups?.length ?? 0);
  if (n <= parameters) {
    throw new UsageError(`${n} observations are too few for ${parameters} coefficients.`);
  }

  const residuals = withinGroups(design.y, design);
  const squares = (): number => weightedDot(residuals, residuals, weights);
  let total = squares();
  if (total <= 1e-26 * weightedDot(design.y, design.y, weights)) {
    throw new UsageError("outcome: it never varies within a fixed-effect group.");
  }
  const coefficients = basis.columns.map((column, j) => {
    const along = weightedDot(column, residuals, weights);
    for (let i = 0; i < residuals.length; i++) residuals[i] -= along * column[i];
    if (j === 0 && !groups && options.intercept !== false) total = squares();
    return along;
  });

  const identity = (scale: number) => matrices().Matrix.eye(coefficients.length).mul(scale);
  const errors = design.clusters
    ? clusteredCovariance(
        identity(1),
        basis.columns.map((column) => column.map((x, i) => weights[i] * x * residuals[i])),
        design,
        // Clustering already allows for groups that lie inside clusters. To count them again
        // would double the variance of a paired design.
        groupsAreNested(design) ? basis.names.length + 1 : parameters,
      )
    : { covariance: identity(squares() / (n - parameters)), df: n - parameters };
  const fit = { coefficients, ...errors, reference: identity(total / n) };
  return { ...report(design, basis, fit), rSquared: 1 - squares() / total };
}

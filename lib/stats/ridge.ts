import { UsageError } from "../formats/errors";
import { type Numbers, numbers, sameLength } from "./check";
import { mean } from "./describe";
import { columnsOf, dot, gram, matrices } from "./linear-algebra";

/** A fitted ridge regression, as plain data that can be stored. */
export interface RidgeFit {
  alpha: number;
  /** [target][feature] */
  weights: number[][];
  /** [target] */
  intercepts: number[];
}

/**
 * Least squares with the penalty `alpha * |weights|²` and a free intercept, as scikit-learn's
 * `Ridge`. `features` is [row][feature] and `targets` is [row][target]. Features are not rescaled.
 */
export function ridge(
  features: readonly Numbers[],
  targets: readonly Numbers[],
  { alpha = 1 }: { alpha?: number } = {},
): RidgeFit {
  return ridgePath(features, targets, [alpha])[0];
}

/** One fit for each penalty. They share X'X, so each further one costs only a factorisation. */
export function ridgePath(
  features: readonly Numbers[],
  targets: readonly Numbers[],
  alphas: Numbers,
): RidgeFit[] {
  const penalties = numbers("ridge: alpha", alphas);
  if (penalties.some((alpha) => alpha <= 0)) {
    throw new UsageError(`ridge: alpha must be above 0, got ${Math.min(...penalties)}.`);
  }
  sameLength("ridge: features and targets", features, targets);
  const [x, y] = [columnsOf("ridge: features", features), columnsOf("ridge: targets", targets)];
  const [xMeans, yMeans] = [x.map(centre), y.map(centre)];

  const { CholeskyDecomposition, Matrix } = matrices();
  const products = new Matrix(gram(x));
  const moments = new Matrix(x.map((feature) => y.map((target) => dot(feature, target))));
  const diagonal = products.diag();
  return penalties.map((alpha) => {
    diagonal.forEach((value, i) => products.set(i, i, value + alpha));
    const factor = new CholeskyDecomposition(products);
    if (!factor.isPositiveDefinite()) {
      throw new UsageError(`ridge: alpha ${alpha} is too small for features this collinear.`);
    }
    const weights = factor.solve(moments).transpose().to2DArray();
    return { alpha, weights, intercepts: weights.map((w, t) => yMeans[t] - dot(w, xMeans)) };
  });
}

/** The fit's prediction of each target for one row of features. */
export function ridgePredict({ weights, intercepts }: RidgeFit, features: Numbers): number[] {
  const row = numbers("ridgePredict", features);
  sameLength("ridgePredict: weights and features", weights[0], row);
  return weights.map((w, t) => intercepts[t] + dot(w, row));
}

/** Subtracts the column's mean in place, and returns it. */
function centre(column: Float64Array): number {
  const average = mean(column);
  for (let i = 0; i < column.length; i++) column[i] -= average;
  return average;
}

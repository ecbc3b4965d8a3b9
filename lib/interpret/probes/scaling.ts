/** What a fit learns of the features before it fits. Like the fit, it sees only the training rows. */
import { groupBy } from "../../formats/values";
import { mean } from "../../stats/describe";
import type { Matrix } from "./matrix";
import type { Targets } from "./targets";
import type { ProbeOptions } from "./types";

export interface Scaling {
  means: Float64Array;
  /** What each centred feature is multiplied by: 0 if it is constant or not among the `top`. */
  factors: Float64Array;
  /** The root mean variance of the features that are left, after scaling. */
  spread: number;
}

/** The mean over rows of each feature, times the row's weight. */
function meansOf(matrix: Matrix, rows: readonly number[], weight: (row: number) => number = () => 1) {
  const sums = new Float64Array(matrix.width);
  for (const index of rows) {
    const [row, factor] = [matrix.row(index), weight(index)];
    for (let j = 0; j < sums.length; j++) sums[j] += factor * row[j];
  }
  return sums.map((sum) => sum / rows.length);
}

/** Proportional to the variance of each feature that the labels explain, as in ANOVA's F. */
function explained(matrix: Matrix, targets: Targets, rows: readonly number[], means: Float64Array) {
  const { kind, values } = targets;
  if (kind === "ridge") {
    const centre = mean(rows.map((row) => values[row]));
    return meansOf(matrix, rows, (row) => values[row] - centre).map((covariance) => covariance ** 2);
  }
  const between = new Float64Array(matrix.width);
  for (const members of groupBy(rows, (row) => values[row]).values()) {
    meansOf(matrix, members).forEach((value, j) => (between[j] += members.length * (value - means[j]) ** 2));
  }
  return between;
}

export function scalingOf(
  matrix: Matrix,
  targets: Targets,
  rows: readonly number[],
  { standardise = true, top = Infinity }: ProbeOptions,
): Scaling {
  const means = meansOf(matrix, rows);
  const variances = new Float64Array(matrix.width);
  for (const index of rows) {
    const row = matrix.row(index);
    for (let j = 0; j < means.length; j++) variances[j] += (row[j] - means[j]) ** 2 / rows.length;
  }
  let kept = [...means.keys()].filter((j) => variances[j] > 1e-20 * means[j] ** 2);
  if (top < kept.length) {
    const shares = explained(matrix, targets, rows, means).map((value, j) => value / variances[j]);
    kept = kept.sort((a, b) => shares[b] - shares[a]).slice(0, top);
  }
  const factors = new Float64Array(matrix.width);
  for (const j of kept) factors[j] = standardise ? variances[j] ** -0.5 : 1;
  const spread = standardise || !kept.length ? 1 : Math.sqrt(mean(kept.map((j) => variances[j])));
  return { means, factors, spread };
}

import { descent, dot, lineSearch, plus } from "./lbfgs";
import { pause } from "../../formats/pause";
import type { Matrix } from "./matrix";
import { scalingOf } from "./scaling";
import { lossOf, outputCount, type Targets } from "./targets";
import type { ProbeOptions } from "./types";

/** A linear map from the matrix's rows. */
export interface Linear {
  /** [outputs, width] */
  weights: Float64Array;
  biases: number[];
}

/** A fit ends when three steps in a row each gain less than this share of the objective. */
export const TOLERANCE = { choosing: 3e-5, scoring: 1e-7, final: 1e-11 };
const MAX_STEPS = 2000;

/** [rows, outputs] */
export function outputsOf(matrix: Matrix, rows: readonly number[], map: Linear): Float64Array {
  const outputs = matrix.times(rows, map.weights);
  for (let i = 0; i < outputs.length; i++) outputs[i] += map.biases[i % map.biases.length];
  return outputs;
}

/**
 * Gives a function that minimises `loss + penalty × |weights|² / 2` on the rows, with free intercepts. Each
 * call starts from the last solution, so go from strong penalties to weak ones.
 */
export function fitter(
  matrix: Matrix,
  targets: Targets,
  rows: readonly number[],
  options: ProbeOptions,
): (penalty: number, tolerance: number) => Promise<Linear> {
  const { means, factors, spread } = scalingOf(matrix, targets, rows, options);
  const [{ width }, count] = [matrix, outputCount(targets)];
  // A point holds the scaled features' weights, then the intercepts in units of `spread`.
  const size = count * width;
  let point: Float64Array = new Float64Array(size + count);
  const penalised = (a: Float64Array, b: Float64Array) => dot(a.subarray(0, size), b);
  if (targets.kind === "ridge")
    point[size] = rows.reduce((sum, row) => sum + targets.values[row], 0) / rows.length / spread;

  function linearOf(at: Float64Array): Linear {
    const weights = new Float64Array(size);
    for (let start = 0; start < size; start += width)
      for (let j = 0; j < width; j++) weights[start + j] = at[start + j] * factors[j];
    const biasOf = (k: number) => at[size + k] * spread - dot(means, weights.subarray(k * width));
    return { weights, biases: Array.from({ length: count }, (_, k) => biasOf(k)) };
  }

  function gradientOf(slopes: Float64Array, penalty: number): Float64Array {
    const sums = matrix.combine(rows, slopes);
    const gradient = new Float64Array(point.length);
    for (let k = 0; k < count; k++) {
      let total = 0;
      for (let i = k; i < slopes.length; i += count) total += slopes[i];
      for (let j = 0, i = k * width; j < width; j++, i++)
        gradient[i] = (sums[i] - total * means[j]) * factors[j] + penalty * point[i];
      gradient[size + k] = total * spread;
    }
    return gradient;
  }

  return async (penalty, tolerance) => {
    const directionAt = descent();
    let outputs = outputsOf(matrix, rows, linearOf(point));
    for (let step = 0, quiet = 0; step < MAX_STEPS && quiet < 3; step++) {
      await pause(options.signal);
      const { loss, slopes } = lossOf(targets, rows, outputs);
      const direction = directionAt(point, gradientOf(slopes, penalty));
      // Outputs are linear in the point, so the search along the line needs no further product.
      const change = outputsOf(matrix, rows, linearOf(direction));
      const [pull, stiffness] = [point, direction].map((vector) => penalty * penalised(vector, direction));
      const slopeAt = (far: number) =>
        dot(lossOf(targets, rows, plus(outputs, change, far)).slopes, change) + pull + far * stiffness;
      const atStart = dot(slopes, change) + pull;
      if (!(atStart < 0)) break;
      const distance = lineSearch(slopeAt, atStart);
      const objective = loss + (penalty * penalised(point, point)) / 2;
      quiet = (-atStart * distance) / 2 < tolerance * objective ? quiet + 1 : 0;
      [point, outputs] = [plus(point, direction, distance), plus(outputs, change, distance)];
    }
    return linearOf(point);
  };
}

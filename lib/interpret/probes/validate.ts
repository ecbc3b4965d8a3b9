/** Nested cross-validation: a fold's rows have no part in the scaling, features or penalty that predict them. */
import { fitter, type Linear, outputsOf, TOLERANCE } from "./fit";
import type { Matrix } from "./matrix";
import { lossOf, outputCount, type Targets } from "./targets";
import type { ProbeOptions } from "./types";

/** The search down the penalties ends once the held-out loss is this much over the least so far. */
const OVERFITTING = 1.05;

export interface Validation {
  /** [row][output], each from the fit that left the row's fold out. */
  outputs: number[][];
  /** Chooses the penalty for a fit on all rows. */
  bestPenalty(): Promise<number>;
}

/** `penalties` run from strong to weak. `onFold` is called as each fold ends. */
export async function crossValidate(
  matrix: Matrix,
  targets: Targets,
  foldOf: number[],
  { penalties, onFold, ...options }: ProbeOptions & { penalties: number[]; onFold: () => void },
): Promise<Validation> {
  const folds = [...new Set(foldOf)].sort((a, b) => a - b);
  const rowsWhere = (wanted: (fold: number) => boolean) =>
    [...foldOf.keys()].filter((row) => wanted(foldOf[row]));
  const rowsIn = (fold: number) => rowsWhere((other) => other === fold);

  // The fits without folds a and b serve both: tested on b they choose for a, and tested on a, for b.
  const paths = new Map<string, { fit: ReturnType<typeof fitter>; maps: Linear[] }>();
  async function fitWithout(
    leftOut: number[],
    index: number,
    tolerance = TOLERANCE.choosing,
  ): Promise<Linear> {
    const key = String([...leftOut].sort());
    if (!paths.has(key)) {
      const rows = rowsWhere((fold) => !leftOut.includes(fold));
      paths.set(key, { fit: fitter(matrix, targets, rows, options), maps: [] });
    }
    const { fit, maps } = paths.get(key)!;
    while (maps.length <= index) {
      maps.push(await fit(penalties[maps.length], maps.length === index ? tolerance : TOLERANCE.choosing));
    }
    return maps[index];
  }

  async function choose(unseen: number[]): Promise<number> {
    let best = { index: 0, loss: Infinity };
    for (let index = 0; index < penalties.length && penalties.length > 1; index++) {
      let loss = 0;
      for (const fold of folds.filter((fold) => !unseen.includes(fold))) {
        const [rows, map] = [rowsIn(fold), await fitWithout([...unseen, fold], index)];
        loss += lossOf(targets, rows, outputsOf(matrix, rows, map)).loss;
      }
      if (loss < best.loss) best = { index, loss };
      if (loss > OVERFITTING * best.loss) break;
    }
    return best.index;
  }

  const count = outputCount(targets);
  const outputs: number[][] = foldOf.map(() => []);
  for (const fold of folds) {
    const rows = rowsIn(fold);
    const flat = outputsOf(matrix, rows, await fitWithout([fold], await choose([fold]), TOLERANCE.scoring));
    rows.forEach((row, i) => (outputs[row] = Array.from(flat.subarray(i * count, (i + 1) * count))));
    onFold();
  }
  return { outputs, bestPenalty: async () => penalties[await choose([])] };
}

import { groupBy } from "../../formats/values";
import { auc } from "../../stats/agreement";
import { clusterBootstrap } from "../../stats/bootstrap";
import { mean, sum } from "../../stats/describe";
import { softmax, type Targets } from "./targets";
import type { ProbeScore } from "./types";

const RESAMPLES = 1000;

/** The index of the likeliest class. */
export function likeliest(outputs: readonly number[]): number {
  return outputs.length === 1 ? Number(outputs[0] > 0) : outputs.indexOf(Math.max(...outputs));
}

/** Pearson's r over the groups' rows, and 0 if either side is constant. */
function correlation(groups: number[][], xs: number[], ys: number[]): number {
  // prettier-ignore
  let n = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0;
  for (const rows of groups) {
    for (const row of rows) {
      const a = xs[row] - xs[0];
      const b = ys[row] - ys[0];
      n++;
      x += a;
      y += b;
      xx += a * a;
      yy += b * b;
      xy += a * b;
    }
  }
  const spread = Math.sqrt((xx - (x * x) / n) * (yy - (y * y) / n));
  return spread > 0 ? Math.max(-1, Math.min(1, (xy - (x * y) / n) / spread)) : 0;
}

/** The mean, over the classes present, of the share of their rows that were recognised. */
function balancedAccuracy(groups: number[][], guesses: number[], { classes, values }: Targets): number {
  const [seen, right] = [classes.map(() => 0), classes.map(() => 0)];
  for (const rows of groups) {
    for (const row of rows) {
      seen[values[row]]++;
      if (guesses[row] === values[row]) right[values[row]]++;
    }
  }
  return mean(seen.flatMap((count, k) => (count ? right[k] / count : [])));
}

/** The mean AUC of each class against the rest, within each fold: fits differ in their scale. */
function meanAuc(outputs: number[][], { classes, values }: Targets, folds: number[][]): number | undefined {
  const probabilities = outputs.map(softmax);
  const areas = folds.flatMap((rows) =>
    classes.flatMap((_, k) => {
      const truth = rows.map((row) => values[row] === k);
      const scores = rows.map((row) => probabilities[row][k]);
      return truth.includes(true) && truth.includes(false) ? auc(truth, scores) : [];
    }),
  );
  return areas.length ? mean(areas) : undefined;
}

/**
 * A fold with high labels leaves low ones to train on, so pooled predictions that know nothing would
 * correlate negatively with the labels. Taking each fit's own mean label from them removes that.
 */
function lessTrainingMeans(predictions: number[], values: number[], folds: number[][]): number[] {
  if (folds.length === 1) return predictions;
  const [total, centred] = [sum(values), [...predictions]];
  for (const rows of folds) {
    const trainingMean = (total - sum(rows.map((row) => values[row]))) / (values.length - rows.length);
    for (const row of rows) centred[row] -= trainingMean;
  }
  return centred;
}

/** Scores held-out outputs, [row][output]. Give `foldOf` if they come from several fits. */
export function scoreOf(
  outputs: number[][],
  targets: Targets,
  groups: number[][],
  foldOf?: number[],
): ProbeScore {
  const { values } = targets;
  const folds = [...groupBy([...values.keys()], (row) => foldOf?.[row]).values()];
  const measure = (statistic: (sample: number[][]) => number, least: number) => {
    const bounds = [least, 1] as const;
    const { estimate, ...interval } = clusterBootstrap(groups, statistic, { bounds, resamples: RESAMPLES });
    return { value: estimate, ...interval, n: values.length };
  };
  if (targets.kind === "ridge") {
    const predictions = outputs.map(([prediction]) => prediction);
    const [centred, centre] = [lessTrainingMeans(predictions, values, folds), mean(values)];
    const error = sum(values.map((value, row) => (value - predictions[row]) ** 2));
    const r2 = 1 - error / sum(values.map((value) => (value - centre) ** 2));
    return { metric: "r", ...measure((sample) => correlation(sample, centred, values), -1), chance: 0, r2 };
  }
  const guesses = outputs.map(likeliest);
  const area = meanAuc(outputs, targets, folds);
  return {
    metric: "balanced accuracy",
    ...measure((sample) => balancedAccuracy(sample, guesses, targets), 0),
    chance: 1 / targets.classes.length,
    accuracy: mean(values.map((value, row) => Number(guesses[row] === value))),
    ...(area !== undefined && { auc: area }),
  };
}

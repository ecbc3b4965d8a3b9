import { parseOptions } from "../../formats/options";
import { type Label, sameLength, wholeNumber } from "../../stats/check";
import { dot } from "../../stats/linear-algebra";
import { readFeatures } from "./features";
import { fitter, type Linear, TOLERANCE } from "./fit";
import { checkClasses, foldsOf, groupsOf, shuffled } from "./folds";
import { type Matrix, matrixOf } from "./matrix";
import { nearDuplicates } from "./near-duplicates";
import { makeProbe, predictionOf } from "./probe";
import { scalingOf } from "./scaling";
import { scoreOf } from "./score";
import { outputCount, softmax, type Targets, targetsOf } from "./targets";
import { type Features, FOLDS, type Probe, type ProbeData, type ProbeOptions, probeSchema } from "./types";
import { crossValidate } from "./validate";

/** In units of the features' mean variance, which is 1 once they are standardised. */
const PENALTIES = [1e5, 1e4, 1e3, 100, 10, 1, 0.1];

/** From strong to weak. */
function penaltiesOf(matrix: Matrix, targets: Targets, { penalty, standardise }: ProbeOptions): number[] {
  if (penalty === undefined) {
    const { spread } = scalingOf(matrix, targets, [...targets.values.keys()], { standardise });
    return PENALTIES.map((value) =>
      Number((value * 10 ** Math.round(2 * Math.log10(spread))).toPrecision(1)),
    );
  }
  return [penalty].flat().sort((a, b) => b - a);
}

function inRawUnits({ width, origin }: Matrix, map: Linear): Pick<ProbeData, "weights" | "biases"> {
  const weights = map.biases.map((_, k) =>
    Float32Array.from(map.weights.subarray(k * width, (k + 1) * width)),
  );
  return { weights, biases: map.biases.map((bias, k) => bias - dot(weights[k], origin)) };
}

/**
 * Fits a regularised linear probe: logistic for classes, ridge for numbers. It is scored by nested
 * cross-validation over whole groups, beside a control that does the same with shuffled labels.
 *
 * Without `groups`, near-duplicates share a fold: texts that share half of their five-character runs, or
 * other rows of 32 features or more that correlate at about 0.9. A paraphrase is not found. Classes are not
 * weighted, so read `auc` where one is rare. A single `penalty` with `control: false` takes 6 fits in place
 * of about 100.
 */
export async function trainProbe(
  features: Features,
  labels: ArrayLike<Label>,
  given?: ProbeOptions,
): Promise<Probe> {
  const options = parseOptions("trainProbe", probeSchema, given);
  const { folds = FOLDS, seed = 0, control: controlled = true, onProgress } = options;
  const { rows, source } = readFeatures(features);
  sameLength("features and labels", rows, labels);
  const targets = targetsOf(labels, options.kind);
  const groups = groupsOf(targets, options.groups ?? nearDuplicates(rows, folds, options), seed);
  const matrix = await matrixOf(rows, outputCount(targets));
  const penalties = penaltiesOf(matrix, targets, options);
  const leftOut = penalties.length > 1 ? 2 : 1;
  wholeNumber("folds", folds, leftOut + 1);
  const foldOf = foldsOf(targets, groups, folds);
  checkClasses(targets, foldOf, leftOut);

  let done = 0;
  const total = (controlled ? 2 : 1) * folds + 1;
  const report = () => onProgress?.({ task: "Training a probe", done: done++, total, unit: "rounds" });
  const validate = async (truth: Targets, split: number[]) => {
    const found = await crossValidate(matrix, truth, split, { ...options, penalties, onFold: report });
    return { ...found, score: scoreOf(found.outputs, truth, groups, split) };
  };
  report();
  const { outputs, bestPenalty, score: heldOut } = await validate(targets, foldOf);
  const penalty = await bestPenalty();
  const noise = controlled && shuffled(targets, groups, seed);
  const control = noise && (await validate(noise, foldsOf(noise, groups, folds))).score;
  const map = await fitter(matrix, targets, [...foldOf.keys()], options)(penalty, TOLERANCE.final);
  report();

  const { kind, classes } = targets;
  const outOfFold = outputs.map((row, i) => ({
    fold: foldOf[i],
    prediction: predictionOf(targets, row),
    ...(kind === "logistic" && { probabilities: softmax(row) }),
  }));
  const optional = { ...(source && { source }), ...(control && { control }) };
  return makeProbe({ kind, classes, ...inRawUnits(matrix, map), penalty, heldOut, ...optional, outOfFold });
}

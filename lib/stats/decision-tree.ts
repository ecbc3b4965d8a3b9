/** Classification trees for a yes-or-no outcome, fitted by ml-cart. */
import { z } from "zod";
import { UsageError } from "../formats/errors";
import { parseOptions } from "../formats/options";
import { auc } from "./agreement";
import {
  binary,
  codes,
  countingBooleans,
  type Label,
  numbers,
  sameLength,
  listOption,
  seedOption,
} from "./check";
import { seededRandom, shuffle } from "./random";

/** Named columns, each with one value per row. A column of text is categorical. */
export type TreePredictors = Record<string, ArrayLike<number | boolean> | readonly string[]>;

export interface TreeNode {
  /** The training rows that reach this node, and the share of them whose outcome is yes. */
  rows: number;
  share: number;
  /** Missing at a leaf. A value on the threshold counts as below it. */
  split?: { feature: string; threshold: number; below: TreeNode; above: TreeNode };
}

/** Plain data, which `show` draws. */
export interface DecisionTree {
  root: TreeNode;
  /** The predictors' names. A categorical one has a feature for each level in its place, such as "persona is nurse". */
  features: string[];
  /** The levels of each categorical predictor. */
  levels?: Record<string, string[]>;
  /** The features that are 0 or 1 throughout, whose splits read as no and yes. */
  flags: string[];
  /** Each predictor's share of the fall in Gini impurity. */
  importance: Record<string, number>;
}

const treeOptions = z.strictObject({
  /** 3 by default. */
  maxDepth: z.int().min(1).optional(),
  /** The fewest rows that a node needs to be split; 4 by default. */
  minSplit: z.int().min(2).optional(),
});
export type TreeOptions = z.input<typeof treeOptions>;

const validationOptions = treeOptions.extend({
  /** Each row's group. */
  groups: listOption<Label>(),
  /** 5 by default. */
  folds: z.int().min(2).optional(),
  seed: seedOption,
});

interface CartNode {
  splitColumn: number;
  splitValue: number;
  gain: number;
  left?: CartNode;
}

interface Cart {
  DecisionTreeClassifier: new (options: object) => {
    train(x: number[][], y: number[]): void;
    root: CartNode;
  };
}

const gini = (share: number): number => 2 * share * (1 - share);

/** A predictor, or whether a categorical one has a level. */
type Feature = { name: string; predictor: string; level?: string };

function textsOf(name: string, column: ArrayLike<unknown>): string[] {
  const texts = Array.from(column);
  const bad = texts.findIndex((value) => typeof value !== "string");
  if (bad < 0) return texts as string[];
  throw new UsageError(
    `predictor "${name}" is categorical, but the value at index ${bad} is ${texts[bad]}, not text.`,
  );
}

function levelsOf(predictors: TreePredictors): Record<string, string[]> {
  const categorical = Object.entries(predictors).filter(([, column]) => typeof column?.[0] === "string");
  return Object.fromEntries(
    categorical.map(([name, column]) => [name, [...new Set(textsOf(name, column))].sort()]),
  );
}

function featuresOf(names: string[], levels: Record<string, string[]>): Feature[] {
  return names.flatMap((predictor): Feature[] =>
    Object.hasOwn(levels, predictor)
      ? levels[predictor].map((level) => ({ name: `${predictor} is ${level}`, predictor, level }))
      : [{ name: predictor, predictor }],
  );
}

/** [row][feature]. ml-cart takes NaN, and predicts 0 for boolean labels, without complaint. */
function matrixOf(predictors: TreePredictors, features: Feature[]): number[][] {
  if (!features.length) throw new UsageError("A tree needs at least one predictor.");
  const columns = features.map(({ predictor, level }) => {
    if (!Object.hasOwn(predictors, predictor))
      throw new UsageError(`The tree needs the predictor "${predictor}".`);
    const column = predictors[predictor];
    if (level !== undefined) return textsOf(predictor, column).map((text) => Number(text === level));
    return numbers(`predictor "${predictor}"`, countingBooleans(column as ArrayLike<number | boolean>));
  });
  columns.forEach((column, j) =>
    sameLength(`"${features[0].predictor}" and "${features[j].predictor}"`, columns[0], column),
  );
  return columns[0].map((_, row) => columns.map((column) => column[row]));
}

/**
 * ml-cart's best split of some rows. It is asked for one split at a time, because it ends a branch whose gain
 * happens to equal its parent's. It tries a threshold only where neighbouring rows differ in outcome, so among
 * tied values it can miss the best one; sorted by outcome in both directions, the rows show it every one.
 */
function bestSplit(x: number[][], y: number[], rows: number[]): CartNode | undefined {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- it has no types, and loads ml-matrix
  const { DecisionTreeClassifier } = require("ml-cart") as Cart;
  const [rising, falling] = [1, -1].map((direction) => {
    const stump = new DecisionTreeClassifier({
      maxDepth: 1,
      minNumSamples: rows.length - 1,
      gainThreshold: 1e-12,
    });
    const sorted = [...rows].sort((a, b) => direction * (y[a] - y[b]));
    stump.train(
      sorted.map((row) => x[row]),
      sorted.map((row) => y[row]),
    );
    return stump.root;
  });
  const best = falling.gain > rising.gain + 1e-12 ? falling : rising;
  return best.left && best;
}

/** ml-cart passes over all the rows for each threshold. This many visits take about a minute. */
const MOST_WORK = 2e8;

function checkSize(x: number[][]): void {
  const values = x[0].reduce((total, _, j) => total + new Set(x.map((row) => row[j])).size, 0);
  if (values * x.length <= MOST_WORK) return;
  throw new UsageError(
    `${x.length} rows with ${values} distinct values are too many for a tree. Round the predictors, or take a sample.`,
  );
}

/**
 * Fits a tree by Gini impurity, as scikit-learn's `DecisionTreeClassifier` does.
 *
 * The two may differ where splits tie, or where no single split gains anything. More than 200 million rows
 * times distinct values are refused.
 */
export function decisionTree(
  outcome: ArrayLike<number | boolean>,
  predictors: TreePredictors,
  options?: TreeOptions,
): DecisionTree {
  const { maxDepth = 3, minSplit = 4 } = parseOptions("stats.decisionTree", treeOptions, options);
  const [names, levels] = [Object.keys(predictors), levelsOf(predictors)];
  const columns = featuresOf(names, levels);
  const features = columns.map(({ name }) => name);
  const twice = features.find((name, j) => features.indexOf(name) < j);
  if (twice) throw new UsageError(`"${twice}" names both a predictor and another's level. Rename one.`);
  const [y, x] = [binary("outcome", outcome), matrixOf(predictors, columns)];
  sameLength("outcome and predictors", y, x);
  checkSize(x);
  const gains = names.map(() => 0);

  function grow(rows: number[], depth: number): TreeNode {
    const node = { rows: rows.length, share: rows.filter((row) => y[row]).length / rows.length };
    const open = depth < maxDepth && rows.length >= minSplit && gini(node.share) > 0;
    const found = open ? bestSplit(x, y, rows) : undefined;
    if (!found) return node;
    const column = found.splitColumn;
    const sides = [true, false].map((low) => rows.filter((row) => x[row][column] < found.splitValue === low));
    const [below, above] = sides.map((side) => grow(side, depth + 1));
    const impurity = ({ rows, share }: TreeNode) => rows * gini(share);
    gains[names.indexOf(columns[column].predictor)] += impurity(node) - impurity(below) - impurity(above);
    // Among ties ml-cart's threshold lies on a value, and not midway between the two sides.
    const [lower, upper] = sides.map((side) => side.map((row) => x[row][column]));
    const threshold = (lower.reduce((a, b) => Math.max(a, b)) + upper.reduce((a, b) => Math.min(a, b))) / 2;
    return { ...node, split: { feature: features[column], threshold, below, above } };
  }

  const root = grow([...y.keys()], 0);
  const total = gains.reduce((a, b) => a + b) || 1;
  return {
    root,
    features,
    ...(Object.keys(levels).length > 0 && { levels }),
    flags: features.filter((_, j) => x.every((row) => row[j] === 0 || row[j] === 1)),
    importance: Object.fromEntries(names.map((name, j) => [name, gains[j] / total])),
  };
}

/** For each row, the share of yes in the leaf that it reaches. */
export function treePredict(tree: DecisionTree, predictors: TreePredictors): number[] {
  const { root, features, levels = {}, importance } = tree;
  return matrixOf(predictors, featuresOf(Object.keys(importance), levels)).map((row) => {
    let node = root;
    while (node.split) {
      const { feature, threshold, below, above } = node.split;
      node = row[features.indexOf(feature)] > threshold ? above : below;
    }
    return node.share;
  });
}

export interface TreeValidation {
  accuracy: number;
  /** The accuracy of always predicting the commoner outcome. */
  majority: number;
  /** The mean over the folds that hold both outcomes; pooling folds would put a useless tree below one half. */
  auc?: number;
  /** For each row: its fold, its held-out probability, and whether that predicts its outcome. */
  folds: number[];
  probabilities: number[];
  correct: boolean[];
}

/** Scores a tree on rows that it was not fitted on. The rows of a group are held out together. */
export function validateTree(
  outcome: ArrayLike<number | boolean>,
  predictors: TreePredictors,
  options: z.input<typeof validationOptions>,
): TreeValidation {
  const {
    groups,
    folds: wanted = 5,
    seed = 0,
    ...growth
  } = parseOptions("stats.validateTree", validationOptions, options);
  const y = binary("outcome", outcome);
  sameLength("outcome and groups", y, codes("groups", groups));
  for (const [name, column] of Object.entries(predictors)) sameLength(`outcome and "${name}"`, y, column);
  const names = shuffle([...new Set(Array.from(groups))].sort(), seededRandom("folds", seed));
  if (names.length < 2) throw new UsageError("Cross-validation needs at least two groups.");
  const foldOf = new Map(names.map((name, index) => [name, index % wanted]));
  const folds = Array.from(groups, (name) => foldOf.get(name)!);

  const probabilities = y.map(() => 0);
  const areas: number[] = [];
  const columnsAt = (rows: number[]) =>
    Object.fromEntries(
      Object.entries(predictors).map(([name, all]) => [name, rows.map((row) => all[row])]),
    ) as TreePredictors;
  for (const fold of new Set(foldOf.values())) {
    const [test, train] = [true, false].map((held) =>
      [...y.keys()].filter((row) => (folds[row] === fold) === held),
    );
    const [truth, known] = [test, train].map((rows) => rows.map((row) => y[row]));
    const predicted = treePredict(decisionTree(known, columnsAt(train), growth), columnsAt(test));
    test.forEach((row, i) => (probabilities[row] = predicted[i]));
    if (new Set(truth).size > 1) areas.push(auc(truth, predicted));
  }
  const correct = y.map((truth, row) => Number(probabilities[row] > 0.5) === truth);
  const share = y.filter(Boolean).length / y.length;
  return {
    accuracy: correct.filter(Boolean).length / y.length,
    majority: Math.max(share, 1 - share),
    auc: areas.length ? areas.reduce((a, b) => a + b) / areas.length : undefined,
    folds,
    probabilities,
    correct,
  };
}

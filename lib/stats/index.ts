export { type BootstrapOptions, clusterBootstrap } from "./bootstrap";
export type { Label, Numbers } from "./check";
export {
  differences,
  mean,
  median,
  pearson,
  quantile,
  ranks,
  spearman,
  standardDeviation,
  sum,
  variance,
} from "./describe";
export { type Bounds, type Interval, type IntervalOptions, meanInterval, wilson } from "./interval";
export { type Random, normal, seedFrom, seededRandom, shuffle } from "./random";
export { type RidgeFit, ridge, ridgePath, ridgePredict } from "./ridge";
export { type Expectation, type Verdict, correctedLevel, verdict } from "./verdict";
export { auc, cohenKappa } from "./agreement";
export { type DecisionTree, decisionTree, treePredict, validateTree } from "./decision-tree";
export { type LinearRegression, linearRegression } from "./linear-regression";
export { type LogisticRegression, type Separation, logisticRegression } from "./logistic-regression";
export { type TestOptions, type TestResult, benjaminiHochberg, holm } from "./p-values";
export { pairedPermutationTest, permutationTest } from "./permutation";
export { detectableEffect, simulatedDetectableEffect } from "./power";
export type { Predictors, RegressionOptions } from "./regression-design";
export type { Regression, Term } from "./regression-report";
export { cochranQ, friedman, mcnemar } from "./repeated-measures";
export { tTest, welchTest } from "./t-test";
export { wilcoxon } from "./wilcoxon";

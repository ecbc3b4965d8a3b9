import assert from "node:assert/strict";
import { test } from "node:test";
import stats from "../../dist/stats/index.js";

const refuses = (call, args, message) =>
  assert.throws(() => stats[call](...args), { name: "UsageError", message }, call);
const x = [1, 2, 4, 3];
const yes = [0, 1, 0, 1];
const ONE_SAMPLE = [
  "mean",
  "median",
  "variance",
  "standardDeviation",
  "ranks",
  "meanInterval",
  "tTest",
  "wilcoxon",
  "pairedPermutationTest",
  "holm",
  "benjaminiHochberg",
];
const PAIRED = ["pearson", "differences", "mcnemar", "auc", "cohenKappa"];

test("empty input is refused", () => {
  for (const call of [...ONE_SAMPLE, "friedman", "cochranQ"]) refuses(call, [[]], /at least/);
  for (const call of [...PAIRED, "welchTest", "permutationTest", "ridge"])
    refuses(call, [[], []], /at least/);
  for (const call of ["linearRegression", "logisticRegression"]) refuses(call, [[], { x: [] }], /at least/);
  refuses("clusterBootstrap", [[], stats.mean], /at least one cluster/);
  refuses("wilson", [0, 0], /trials/);
});

test("a value that is not a finite number is refused with its place", () => {
  for (const bad of [NaN, Infinity, null, undefined, "1"]) {
    const values = [0, 1, bad, 1];
    for (const call of [...ONE_SAMPLE, "sum"]) refuses(call, [values], /index 2 is/);
    for (const call of ["pearson", "mcnemar", "auc", "welchTest", "permutationTest"]) {
      refuses(call, [yes, values], /index 2 is/);
    }
    refuses("friedman", [[x, values]], /row 1.*index 2/);
    refuses(
      "ridge",
      [
        [x, values],
        [[1], [2]],
      ],
      /row 1.*index 2/,
    );
    refuses("linearRegression", [x, { dose: values }], /"dose".*index 2/);
  }
  refuses(
    "cohenKappa",
    [
      ["a", "b"],
      ["a", null],
    ],
    /index 1 is null/,
  );
  refuses("linearRegression", [x, { yes }, { clusters: [1, 1, NaN, 2] }], /clusters.*index 2/);
  refuses("clusterBootstrap", [x, () => NaN], /statistic is NaN/);
});

test("mismatched lengths are refused", () => {
  for (const call of PAIRED) refuses(call, [yes, [0, 1, 1]], /lengths differ \(4 and 3\)/);
  refuses("cochranQ", [[yes, [0, 1]]], /row 1 has 2 values/);
  refuses("ridge", [[x, x], [[1]]], /lengths differ/);
  for (const call of ["linearRegression", "logisticRegression"]) {
    refuses(call, [yes, { dose: [1, 2] }], /"dose".*lengths differ/);
    for (const option of ["clusters", "fixedEffects", "weights"]) {
      refuses(call, [yes, { x }, { [option]: [1, 2] }], new RegExp(`${option}.*lengths differ`));
    }
  }
});

test("constant input is refused where the result is undefined", () => {
  const ones = [1, 1, 1, 1];
  refuses("tTest", [[0.3 - 0.2, 0.2 - 0.1]], /every value/);
  for (const call of ["pearson", "welchTest", "auc", "cohenKappa"]) refuses(call, [ones, ones], /every/);
  for (const call of ["linearRegression", "logisticRegression"]) {
    refuses(call, [ones, { x }], /every value is 1/);
    refuses(call, [yes, { x }, { fixedEffects: yes }], /never varies within/);
    refuses(call, [yes, { ones }, { fixedEffects: [0, 0, 1, 1] }], /No predictor \(ones\) varies/);
    refuses(call, [[0, 1, 1, 0], { x }, { clusters: ones }], /two clusters/);
  }
});

test("conditions that never differ give p = 1 in the rank and permutation tests", () => {
  const ties = [
    [1, 1, 1],
    [0, 0, 0],
  ];
  for (const { p } of [
    stats.wilcoxon([0, 0]),
    stats.wilcoxon([0, 0], { method: "normal", zeros: "pratt" }),
    stats.mcnemar(yes, yes),
    stats.mcnemar(yes, yes, { method: "chi-squared" }),
    stats.friedman(ties),
    stats.cochranQ(ties),
    stats.pairedPermutationTest([0, 0]),
    stats.permutationTest([0.1, 0.1], [0.1]),
  ]) {
    assert.equal(p, 1);
  }
});

test("settings that make no sense are refused", () => {
  refuses("meanInterval", [x, { level: 95 }], /level .*\(95\)/);
  refuses("meanInterval", [x, { bounds: [-1, 1] }], /4 lies outside/);
  refuses("tTest", [x, { alternative: "two_sided" }], /one of "two-sided"/);
  refuses("wilson", [5, 4], /more than/);
  refuses("holm", [[0.1, 5]], /not a probability/);
  refuses("ridge", [[x], [[1]], { alpha: 0 }], /above 0/);
  refuses("logisticRegression", [x, { yes }], /not 0 or 1/);
  refuses("logisticRegression", [yes, { x }, { fixedEffects: [0, 0, 1, 1], clusters: yes }], /one cluster/);
  refuses(
    "linearRegression",
    [x, { yes }, { cluster: yes }],
    /no option "cluster"\. Did you mean "clusters"/,
  );
  refuses("linearRegression", [[1, 2], { x: [3, 5] }], /too few/);
  refuses("detectableEffect", [{ items: 10, sd: 0 }], /sd .*\(0\)/);
  refuses("verdict", [{ estimate: 0, low: NaN, high: 1 }, {}], /not an interval/);
  refuses("verdict", [{ estimate: 0, low: -1, high: 1 }, { direction: "up" }], /direction/);
});

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { auc, decisionTree, seededRandom, treePredict, validateTree } from "../../dist/stats/index.js";
import { decisionTreeFigure, decisionTreeText } from "../../dist/view/tree.js";

const cases = JSON.parse(readFileSync(new URL("../fixtures/stats/trees.json", import.meta.url), "utf8"));
const named = (columns, change = (column) => column) =>
  Object.fromEntries(columns.map((column, j) => [`x${j}`, change(column)]));
const close = (found, expected) =>
  expected.forEach((value, i) =>
    assert.ok(Math.abs(found[i] - value) < 1e-6, `${i}: ${found[i]}, not ${value}`),
  );

for (const { kind, depth, train, x, y, ...expected } of cases) {
  test(`a tree of depth ${depth} on ${kind} data is scikit-learn's, whatever the order of the rows`, () => {
    for (const order of [(rows) => rows.slice(0, train), (rows) => rows.slice(0, train).reverse()]) {
      const tree = decisionTree(order(y), named(x, order), { maxDepth: depth });
      const probabilities = treePredict(tree, named(x));
      close(probabilities, expected.probabilities);
      close(Object.values(tree.importance), expected.importance);
      close([auc(y.slice(train), probabilities.slice(train))], [expected.auc]);
    }
  });
}

test("booleans are outcomes, and what ml-cart would take silently is refused", () => {
  const flag = [true, true, false, false];
  assert.deepEqual(treePredict(decisionTree(flag, { flag }), { flag }), [1, 1, 0, 0]);
  assert.throws(() => decisionTree(flag, { x: [1, NaN, 2, 3] }), /"x".*NaN/);
  assert.throws(() => decisionTree([0, 1, 2, 1], { flag }), /outcome/);
  assert.throws(() => decisionTree(flag, { x: [1, 2] }), /lengths differ/);
  assert.throws(
    () => treePredict(decisionTree(flag, { flag }), { other: flag }),
    /needs the predictor "flag"/,
  );
  const many = Array.from({ length: 20_000 }, (_, i) => i);
  assert.throws(
    () =>
      decisionTree(
        many.map((i) => i % 2),
        { many },
      ),
    /too many for a tree/,
  );
});

test("an outcome that belongs to the group is not learnt across folds", () => {
  const random = seededRandom("groups");
  const truth = Array.from({ length: 120 }, () => random() < 0.5);
  const groups = truth.flatMap((_, group) => [group, group, group]);
  const outcome = groups.map((group) => truth[group]);
  const score = (by) => validateTree(outcome, { groups }, { groups: by, maxDepth: 30, minSplit: 2 });
  const [byGroup, byRow] = [score(groups), score([...groups.keys()])];
  assert.ok(byRow.accuracy > 0.9 && byGroup.accuracy < 0.62, `${byRow.accuracy}, ${byGroup.accuracy}`);
  assert.ok(groups.every((group, row) => byGroup.folds[row] === byGroup.folds[3 * group]));
});

test("a useless predictor has an AUC of one half", () => {
  const outcome = Array.from({ length: 40 }, (_, row) => row % 3 === 0);
  const found = validateTree(outcome, { same: outcome.map(() => 1) }, { groups: [...outcome.keys()] });
  assert.deepEqual([found.auc, found.accuracy, found.majority], [0.5, 0.65, 0.65]);
});

test("a tree reads as questions and answers", () => {
  const predictors = { fair: [1, 1, 1, 0, 0, 0, 0], cost: [9, 1, 9, 1, 9, 9, 9] };
  const tree = decisionTree([1, 1, 1, 1, 0, 0, 0], predictors);
  const lines = [
    "57% yes, 7 rows, fair?",
    "  yes: 100% yes, 3 rows",
    "  no: 25% yes, 4 rows, cost above 5?",
    "    yes: 0% yes, 3 rows",
    "    no: 100% yes, 1 row",
  ];
  assert.equal(decisionTreeText(tree), lines.join("\n"));
  assert.equal(decisionTreeFigure(tree).layout.shapes.length, 5);
});

test("a column of text is categorical, and a level that training never saw is none of the others", () => {
  const job = ["cook", "nurse", "pilot", "nurse", "cook", "pilot", "nurse", "cook"];
  const age = [30, 40, 50, 20, 60, 35, 45, 25];
  const outcome = job.map((one) => one === "nurse");
  const tree = decisionTree(outcome, { age, job });
  assert.match(
    decisionTreeText(tree),
    /^38% yes, 8 rows, job is nurse\?\n {2}yes: 100% yes, 3 rows\n {2}no: 0%/,
  );
  assert.deepEqual(tree.importance, { age: 0, job: 1 });
  assert.deepEqual(treePredict(tree, { age: [1, 1], job: ["nurse", "judge"] }), [1, 0]);
  assert.equal(validateTree(outcome, { job }, { groups: age, folds: 8 }).accuracy, 1);
  assert.throws(() => decisionTree(outcome, { job: job.with(3, null) }), /"job" is categorical.*index 3/);
  assert.throws(() => decisionTree(outcome, { job, "job is cook": age }), /Rename one/);
});

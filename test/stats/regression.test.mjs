import assert from "node:assert/strict";
import { test } from "node:test";
import stats from "../../dist/stats/index.js";

const { linearRegression, logisticRegression, normal, seededRandom } = stats;
const near = (a, b, tolerance = 1e-6) => assert.ok(Math.abs(a - b) <= tolerance, `${a} ≠ ${b}`);
const names = (fit) => fit.terms.map(({ name }) => name);

/** A slope of 0.5, confounded with the groups' own levels. */
function planted(rows, groupSize) {
  const random = seededRandom("planted", rows);
  const levels = Array.from({ length: rows / groupSize }, () => normal(random));
  const group = Array.from({ length: rows }, (_, i) => i % levels.length);
  const x = group.map((g) => levels[g] + normal(random));
  const signal = x.map((value, i) => 0.5 * value + levels[group[i]]);
  const y = signal.map((value) => value + normal(random));
  return { group, x, y, chose: signal.map((value) => random() < 1 / (1 + Math.exp(-value))) };
}

test("a planted slope is recovered from 100,000 rows in 20,000 groups", () => {
  const { group, x, y, chose } = planted(100000, 5);
  const options = { fixedEffects: group, clusters: group };
  for (const fit of [linearRegression(y, { x }, options), logisticRegression(chose, { x }, options)]) {
    assert.ok(fit.terms[0].se < 0.011);
    near(fit.terms[0].estimate, 0.5, 3 * fit.terms[0].se);
  }
});

test("a predictor's units and offset do not change its test", () => {
  const { x, y, chose } = planted(200, 5);
  for (const [regress, outcome] of [
    [linearRegression, y],
    [logisticRegression, chose],
  ]) {
    const statistic = (values) => regress(outcome, { values }).terms[1].statistic;
    near(statistic(x.map((value) => 1.7e12 + 1e6 * value)), statistic(x));
    near(statistic(x.map((value) => 1e-9 * value)), statistic(x));
  }
});

test("collinear predictors are named and left out", () => {
  const { group, x, y, chose } = planted(200, 5);
  const predictors = { x, twice: x.map((v) => 2 * v + 1), ofGroup: group.map((g) => g / 10) };
  for (const [regress, outcome] of [
    [linearRegression, y],
    [logisticRegression, chose],
  ]) {
    const fit = regress(outcome, predictors, { fixedEffects: group });
    assert.deepEqual(fit.collinear, ["twice", "ofGroup"]);
    assert.deepEqual(fit.terms, regress(outcome, { x }, { fixedEffects: group }).terms);
  }
});

test("a fit without scatter has no interval of zero width", () => {
  const item = [0, 0, 1, 1, 2, 2];
  const treated = [0, 1, 0, 1, 0, 1];
  for (const fit of [
    linearRegression([1, 3, 1, 3, 1, 3], { treated }),
    linearRegression([0.1, 0.1, 0.7, 0.7, 0.4, 0.4], { treated }, { clusters: item }),
  ]) {
    assert.deepEqual([fit.terms[1].low, fit.terms[1].high], [-Infinity, Infinity]);
    assert.match(fit.warnings.join(), /"treated" fits without any scatter/);
  }
});

test("complete separation is reported in place of huge coefficients", () => {
  const fit = logisticRegression([0, 0, 0, 1, 1, 1], { x: [1, 2, 3, 4, 5, 6] });
  assert.deepEqual(fit.terms, []);
  near(fit.separation.direction[0] / fit.separation.direction[1], -3.5, 0.01);
  assert.match(fit.warnings[0], /no finite estimate for "intercept", "x"/);
});

test("when a rare predictor separates, the others keep the estimates of the remaining rows", () => {
  for (const [rows, groupSize] of [
    [20000, 0],
    [400, 8],
    [600, 200],
  ]) {
    const { group, x, chose } = planted(rows, groupSize || 5);
    const rare = chose.map((yes, i) => yes && i < 12);
    const rest = (values) => values.filter((_, i) => !rare[i]);
    const fixed = (labels) => (groupSize ? { fixedEffects: labels } : {});
    const fit = logisticRegression(chose, { x, rare }, fixed(group));
    const expected = logisticRegression(rest(chose), { x: rest(x) }, fixed(rest(group)));
    assert.deepEqual(fit.separation, { terms: ["rare"], direction: [1] });
    assert.deepEqual(names(fit), names(expected));
    near(fit.terms.at(-1).estimate, expected.terms.at(-1).estimate);
    near(fit.terms.at(-1).se, expected.terms.at(-1).se);
  }
});

test("a player who always takes the larger payoff is separated, with or without groups", () => {
  const { group, x } = planted(2000, 10);
  const noise = x.map((_, i) => Math.sin(i));
  for (const options of [{}, { fixedEffects: group, clusters: group }]) {
    const { separation } = logisticRegression(
      x.map((v) => v > 0),
      { x, noise },
      options,
    );
    assert.ok(separation.direction[separation.terms.indexOf("x")] > 0.99);
  }
});

test("one exception, or a far outlier, is not mistaken for separation", () => {
  const x = Array.from({ length: 400 }, (_, i) => i - 200);
  const chose = x.map((value) => value > 0 || value === -1);
  assert.equal(logisticRegression(chose, { x }).separation, undefined);
  assert.equal(logisticRegression([0, 1, 0, 1, 1], { x: [1, 2, 3, 4, 1e5] }).separation, undefined);
});

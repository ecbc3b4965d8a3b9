import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import stats from "../../dist/stats/index.js";

function property(title, arbitraries, check) {
  test(title, () => fc.assert(fc.property(...arbitraries, check), { seed: 7, numRuns: 100 }));
}
const near = (a, b, tolerance = 1e-9) => assert.ok(Math.abs(a - b) <= tolerance, `${a} ≠ ${b}`);
const list = (item, maxLength = 12) => fc.array(item, { minLength: 3, maxLength });
const small = fc.integer({ min: -6, max: 6 });
const varied = list(small).filter((x) => new Set(x).size > 1);
const pairedOutcomes = list(fc.tuple(fc.boolean(), fc.boolean()), 13);
const column = (rows, j) => rows.map((row) => row[j]);

property("a shuffle keeps the items and repeats with its seed", [list(small), fc.nat()], (x, seed) => {
  const shuffled = () => stats.shuffle(Object.freeze(x), stats.seededRandom(seed));
  assert.deepEqual(shuffled(), shuffled());
  assert.deepEqual(shuffled().sort(), [...x].sort());
});

property("Wilson's interval mirrors between successes and failures", [fc.nat(50), fc.nat(50)], (k, m) => {
  const [a, b] = [stats.wilson(k, k + m + 1), stats.wilson(m + 1, k + m + 1)];
  near(a.low, 1 - b.high);
  assert.ok(a.low >= 0 && a.low <= a.estimate && a.estimate < a.high);
});

property("the claim interval follows units and sign, and grows with its level", [varied], (x) => {
  const plain = stats.meanInterval(x);
  const flipped = stats.meanInterval(x.map((value) => -0.1 * value));
  near(flipped.low, -0.1 * plain.high);
  near(flipped.high, -0.1 * plain.low);
  const wider = stats.meanInterval(x, { level: 0.99 });
  assert.ok(wider.low <= plain.low && plain.low < plain.high && plain.high <= wider.high);
});

property("a t interval ends at zero when its level is 1 - p", [varied], (x) => {
  const { p } = stats.tTest(x);
  fc.pre(p < 0.999);
  const { low, high } = stats.tTest(x, { level: 1 - p });
  near(Math.min(Math.abs(low), Math.abs(high)), 0, 1e-6);
});

property("Wilcoxon is the sign-flip test on signed ranks", [list(small)], (x) => {
  const signed = stats.ranks(x.map(Math.abs)).map((rank, i) => rank * Math.sign(x[i]));
  near(stats.wilcoxon(x, { zeros: "pratt" }).p, stats.pairedPermutationTest(signed).p);
});

property("Wilcoxon's ties survive subtraction in floating point", [list(fc.tuple(small, small))], (rows) => {
  const inUnits = (unit) => stats.wilcoxon(rows.map(([a, b]) => a * unit - b * unit));
  assert.deepEqual(inUnits(0.1), inUnits(1));
});

property("McNemar is the sign-flip test on binary differences", [pairedOutcomes], (rows) => {
  const { p } = stats.mcnemar(column(rows, 0), column(rows, 1));
  near(p, stats.pairedPermutationTest(rows.map(([a, b]) => a - b)).p);
});

property(
  "Friedman on binary data is Cochran's Q",
  [list(fc.tuple(fc.nat(1), fc.nat(1), fc.nat(1)))],
  (rows) => {
    near(stats.friedman(rows).p, stats.cochranQ(rows).p);
  },
);

property("p ≤ Benjamini-Hochberg ≤ Holm ≤ Bonferroni", [list(fc.nat(100).map((k) => k / 100))], (p) => {
  const [q, adjusted] = [stats.benjaminiHochberg(p), stats.holm(p)];
  p.forEach((value, i) => {
    const chain = [value, q[i], adjusted[i], Math.min(1, value * p.length)];
    chain.slice(1).forEach((next, j) => assert.ok(chain[j] <= next + 1e-12));
  });
});

property("AUC is the share of pairs in order", [list(small), list(small)], (high, low) => {
  const wins = high.flatMap((a) => low.map((b) => (Math.sign(a - b) + 1) / 2));
  const labels = [...high.map(() => true), ...low.map(() => false)];
  near(stats.auc(labels, [...high, ...low]), stats.mean(wins));
});

property("κ is symmetric, and 1 for a coder against itself", [varied], (a) => {
  const b = a.toReversed();
  near(stats.cohenKappa(a, b), stats.cohenKappa(b, a));
  near(stats.cohenKappa(a, a), 1);
});

property("a paired regression, plain or clustered, is the paired t test", [varied], (d) => {
  const item = d.flatMap((_, i) => [i, i]);
  const fit = (options) =>
    stats.linearRegression(
      d.flatMap((value, i) => [i * i, i * i + value]),
      { treated: d.flatMap(() => [false, true]) },
      { fixedEffects: item, ...options },
    ).terms[0];
  const { p, se } = stats.tTest(d);
  near(fit().p, p);
  near(fit({ clusters: item }).se, se * Math.sqrt((2 * d.length - 1) / (2 * d.length - 2)));
});

property("a paired logistic regression is the ratio of discordant pairs", [pairedOutcomes], (rows) => {
  const { onlyA, onlyB } = stats.mcnemar(column(rows, 0), column(rows, 1));
  fc.pre(onlyA + onlyB > 0);
  const { terms, separation } = stats.logisticRegression(
    rows.flat(),
    { first: rows.flatMap(() => [1, 0]) },
    { fixedEffects: rows.flatMap((_, i) => [i, i]) },
  );
  if (onlyA * onlyB === 0) {
    assert.deepEqual(separation, { terms: ["first"], direction: [Math.sign(onlyA - onlyB)] });
  } else {
    near(terms[0].estimate, Math.log(onlyA / onlyB), 1e-8);
    near(terms[0].se, Math.sqrt(1 / onlyA + 1 / onlyB), 1e-8);
  }
});

property("ridge on one feature shrinks the slope by the known factor", [varied, fc.nat(20)], (x, k) => {
  const fit = stats.ridge(
    x.map((v) => [v]),
    x.map((v) => [3 * v + 1]),
    { alpha: k + 1 },
  );
  const squares = stats.variance(x) * (x.length - 1);
  near(fit.weights[0][0], (3 * squares) / (squares + k + 1));
  near(stats.ridgePredict(fit, [stats.mean(x)])[0], 3 * stats.mean(x) + 1);
});

test("a path of penalties gives the same fits as one at a time", () => {
  const [x, y] = [
    [
      [1, 2],
      [3, 1],
      [0, 5],
    ],
    [[1], [2], [4]],
  ];
  assert.deepEqual(stats.ridgePath(x, y, [9, 2])[1], stats.ridge(x, y, { alpha: 2 }));
});

test("sampled permutation tests come close to exact ones, and never give p = 0", () => {
  const a = [3, -1, 4, 1, -5, 9, 2, 6, -5, 3, 5, 2, -3, 1];
  const paired = (options) => stats.pairedPermutationTest(a, options);
  const unpaired = (options) => stats.permutationTest(a, [-2, 0, -4, 1, 3, -1], options);
  for (const run of [paired, unpaired]) {
    const [sampled, exact] = [run(), run({ resamples: 50000 })];
    assert.deepEqual([sampled.method, exact.method], ["sampled", "exact"]);
    near(sampled.p, exact.p, 0.02);
  }
  assert.equal(stats.pairedPermutationTest(new Array(60).fill(1)).p, 2 / 10000);
});

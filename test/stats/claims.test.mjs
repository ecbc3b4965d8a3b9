import assert from "node:assert/strict";
import { test } from "node:test";
import stats from "../../dist/stats/index.js";
import { OUTCOMES, statedPower, verdictRates } from "../helpers/simulated-claims.mjs";

const { clusterBootstrap, correctedLevel, mean, meanInterval, normal, seededRandom, verdict } = stats;
const rise = { direction: "positive", smallestEffect: 0.1 };
const repeated = (value, count) => new Array(count).fill(value);

test("the claim rule", () => {
  const between = (low, high, expectation = rise) =>
    verdict({ estimate: (low + high) / 2, low, high }, expectation);
  assert.equal(between(-0.05, 0.05), "absent");
  assert.equal(between(0.01, 0.09), "absent", "too small to matter, though it excludes zero");
  assert.equal(between(0.01, 0.3), "reproduced");
  assert.equal(between(-0.3, -0.01), "contradicted");
  assert.equal(between(-0.3, -0.01, { ...rise, direction: "negative" }), "reproduced");
  assert.equal(between(0.01, 0.3, { ...rise, direction: "negative" }), "contradicted");
  assert.equal(between(-0.3, 0.05), "smaller than claimed");
  assert.equal(between(-0.05, 0.3, { ...rise, direction: "negative" }), "smaller than claimed");
  assert.equal(between(-0.3, -0.01, { ...rise, direction: "either" }), "reproduced");
  assert.equal(between(-0.3, 0.05, { ...rise, direction: "either" }), "inconclusive");
  assert.equal(between(0, 0.3), "inconclusive");
  assert.equal(between(0, 0), "inconclusive");
  assert.equal(correctedLevel(1), 0.95);
  assert.equal(correctedLevel(5), 0.99);
});

test("items that all agree prove an effect absent only if there are many, and bounds", () => {
  for (const interval of [meanInterval, (x, options) => clusterBootstrap(x, mean, options)]) {
    const bounds = [-1, 1];
    const few = interval(repeated(0, 10), { bounds });
    // The Clopper-Pearson limit for 0 of 10: scipy.stats.beta.ppf(0.975, 1, 10).
    assert.ok(Math.abs(few.high - 0.3084971) < 1e-6 && few.low === -few.high);
    assert.equal(verdict(few, rise), "inconclusive");
    assert.equal(verdict(interval(repeated(0, 100), { bounds }), rise), "absent");
    assert.equal(verdict(interval(repeated(1, 10), { bounds }), rise), "reproduced");
    assert.equal(interval(repeated(0, 100)).high, Infinity);
    assert.equal(interval([0.3 - 0.2, 0.2 - 0.1, 0.1]).low, -Infinity);
    assert.equal(interval([3]).low, -Infinity);
  }
});

test("with bounds, a rate gets Clopper and Pearson's interval, and any mean Gaffke's", () => {
  // scipy.stats.binomtest(30, 100).proportion_ci()
  const rate = meanInterval([...repeated(1, 30), ...repeated(0, 70)], { bounds: [0, 1] });
  assert.ok(Math.abs(rate.low - 0.212406) < 1e-4 && Math.abs(rate.high - 0.399815) < 1e-4);

  // Gaffke's definition, by drawing the weights.
  const [values, random] = [[1, 2, 2, 3, 5, 9], seededRandom("weights")];
  const quantile = (bound, share) => {
    const draws = Array.from({ length: 40_000 }, () => {
      const weights = [bound, ...values].map(() => -Math.log(1 - random()));
      return stats.sum([bound, ...values].map((value, i) => value * weights[i])) / stats.sum(weights);
    });
    return draws.sort((a, b) => a - b)[share * draws.length];
  };
  const { low, high } = meanInterval(values, { bounds: [0, 20] });
  assert.ok(Math.abs(low - quantile(0, 0.025)) < 0.03 && Math.abs(high - quantile(20, 0.975)) < 0.15);
});

test("one small difference among ten items does not prove an effect absent", () => {
  for (const small of [0.2, 1e-17]) {
    const interval = meanInterval([small, ...repeated(0, 9)], { bounds: [-1, 1] });
    assert.equal(verdict(interval, rise), "inconclusive");
  }
});

test("with many items the intervals are Student's", () => {
  const random = seededRandom("many");
  const values = Array.from({ length: 1000 }, () => normal(random));
  const { low, high } = stats.tTest(values);
  for (const interval of [meanInterval(values), clusterBootstrap(values, mean)]) {
    assert.ok(Math.abs(interval.low - low) + Math.abs(interval.high - high) < 0.1 * (high - low));
  }
});

test("the bootstrap repeats with its seed, and admits when resamples are undefined", () => {
  const values = [1, 4, 2, 8, 5, 7];
  const withSeed = (seed) => clusterBootstrap(values, mean, { seed });
  assert.deepEqual(withSeed(1), withSeed(1));
  assert.notDeepEqual(withSeed(1), withSeed(2));
  const amongLarge = (sample) => (sample.includes(8) ? mean(sample) : NaN);
  assert.equal(clusterBootstrap(values, amongLarge).high, Infinity);
});

test("the bootstrap of a ratio covers the truth with 10 clusters of unequal size", () => {
  const random = seededRandom("ratio");
  const pooled = (sample) =>
    sample.reduce((total, { size, value }) => total + size * value, 0) /
    sample.reduce((total, { size }) => total + size, 0);
  let covered = 0;
  for (let seed = 0; seed < 500; seed++) {
    const clusters = Array.from({ length: 10 }, () => ({
      size: 1 + Math.floor(9 * random()),
      value: 2 + normal(random),
    }));
    const { low, high } = clusterBootstrap(clusters, pooled, { seed, resamples: 200 });
    if (low < 2 && 2 < high) covered++;
  }
  assert.ok(covered >= 470, `${covered} of 500`);
});

test("paired binary outcomes: the exact chance of a false claim is under 5% at any rate", () => {
  const choose = (n, k) => (k === 0 ? 1 : (choose(n - 1, k - 1) * n) / k);
  for (const claims of [1, 3]) {
    for (let n = 2; n <= 50; n++) {
      // byDiscordant[d]: the chance of a false claim when d items differ, each either way.
      const byDiscordant = repeated(0, n + 1);
      for (let d = 0; d <= n; d++) {
        for (let up = Math.ceil(d / 2); up <= d; up++) {
          const values = [...repeated(1, up), ...repeated(-1, d - up), ...repeated(0, n - d)];
          const { low } = meanInterval(values, { bounds: [-1, 1], level: correctedLevel(claims) });
          if (low > 0) byDiscordant[d] += choose(d, up) / 2 ** d;
        }
      }
      for (const rate of [0.05, 0.25, 0.5, 0.75, 1]) {
        const each = stats.sum(
          byDiscordant.map((p, d) => p * choose(n, d) * rate ** d * (1 - rate) ** (n - d)),
        );
        assert.ok(1 - (1 - each) ** claims <= 0.05, `${n} items, rate ${rate}, ${claims} claims`);
      }
    }
  }
});

for (const outcome of Object.keys(OUTCOMES)) {
  test(`${outcome}: no effect is called reproduced at most 5% of the time`, () => {
    assert.ok(verdictRates({ outcome, items: 8, runs: 1500 }).reproduced <= 0.05);
    assert.ok(verdictRates({ outcome, items: 30, claims: 3, runs: 1000 }).reproduced <= 0.05);
  });
}

for (const outcome of ["normal, 4 repeats", "binary at 30%"]) {
  test(`${outcome}: the stated effect is found about 80% of the time`, () => {
    const { found } = statedPower({ outcome, items: 20, runs: 2000 });
    assert.ok(Math.abs(found - 0.8) < 0.04, `${found}`);
  });
}

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import stats from "../../dist/stats/index.js";

// Frozen, so that a function that changed its input would throw.
const { cases, separations } = JSON.parse(
  readFileSync(new URL("../fixtures/stats/cases.json", import.meta.url), "utf8"),
  (_, value) => Object.freeze(value),
);

/** Relative, so that a p-value of 1e-30 is really checked. */
function assertMatches(actual, expected, path) {
  if (typeof expected === "number") {
    const tolerance = path.endsWith(".p") ? 0 : 1e-12;
    const close = Math.abs(actual - expected) <= 1e-6 * Math.abs(expected) + tolerance;
    assert.ok(close, `${path} is ${actual}, expected ${expected}`);
  } else if (typeof expected === "object") {
    if (Array.isArray(expected)) assert.equal(actual.length, expected.length, path);
    for (const [key, value] of Object.entries(expected)) {
      assertMatches(actual[key], value, `${path}.${key}`);
    }
  } else {
    assert.equal(actual, expected, path);
  }
}

for (const { call, title, args, expected } of cases) {
  test(`${call} agrees with Python: ${title}`, () => {
    assertMatches(stats[call](...args), expected, call);
  });
}

test("the separated terms are those that a linear program finds", () => {
  assert.deepEqual(new Set(separations.map(({ terms }) => terms.length)), new Set([0, 1, 2, 3]));
  for (const { args, terms } of separations) {
    const { separation } = stats.logisticRegression(...args);
    assert.deepEqual(separation?.terms ?? [], terms, JSON.stringify(args));
  }
});

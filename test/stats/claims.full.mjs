// Prints the error rates of single intervals without bounds. The allowance for skew was set on exponential data,
// so those rows are no independent check.
import assert from "node:assert/strict";
import { test } from "node:test";
import { OUTCOMES, statedPower, verdictRates } from "../helpers/simulated-claims.mjs";

const ITEMS = [8, 20, 50];
const percent = (rate) => (rate === undefined ? "–" : (100 * rate).toFixed(1));

for (const outcome of Object.keys(OUTCOMES)) {
  for (const [method, runs] of [
    ["meanInterval", 20000],
    ["clusterBootstrap", 2000],
  ]) {
    test(`${outcome}, ${method}: no effect is called reproduced at most 5% of the time`, (t) => {
      const rates = [1, 3].flatMap((claims) =>
        ITEMS.map((items) => verdictRates({ outcome, method, items, claims, runs }).reproduced),
      );
      t.diagnostic(rates.map(percent).join(" | "));
      assert.ok(Math.max(...rates) <= 0.05);
    });
  }

  test(`${outcome}: the stated effect is found about 80% of the time, and seldom called absent`, (t) => {
    const powers = [1, 3].flatMap((claims) =>
      ITEMS.map((items) => ({ items, ...statedPower({ outcome, items, claims, runs: 4000 }) })),
    );
    t.diagnostic(powers.map((p) => `${p.effect.toFixed(2)} (${percent(p.found)})`).join(" | "));
    const reachable = powers.filter(({ effect }) => effect < Infinity);
    assert.ok(reachable.length >= 4);
    for (const { found } of reachable) assert.ok(Math.abs(found - 0.8) < 0.035);
    const absent = reachable.map(
      ({ items, effect }) =>
        verdictRates({ outcome, items, effect, smallestEffect: effect, runs: 4000 }).absent,
    );
    t.diagnostic(`absent: ${percent(Math.max(...absent))}`);
    assert.ok(Math.max(...absent) <= 0.05);
  });
}

// Prints the rates of whole studies in docs/claims.md. A pilot's allowance for what it missed was set on these
// designs, so their power is no independent check, and tame measures get too many items.
import assert from "node:assert/strict";
import { test } from "node:test";
import { DESIGNS, errorRates, powerAsPlanned } from "../helpers/simulated-studies.mjs";

const PLANS = [{ units: 8 }, { units: 30 }, { units: 100 }, { units: 200, isSequential: true }];
const percent = (rate) => (100 * rate).toFixed(1);

for (const name of Object.keys(DESIGNS)) {
  test(`${name}: false support is at most 5%, coverage at least 94% and power at least 80%`, (t) => {
    const rates = PLANS.map((plan) => errorRates(name, { ...plan, studies: 1000 }));
    const powers = [false, true].map((isSequential) => powerAsPlanned(name, { isSequential, runs: 400 }));
    const covered = Math.min(...rates.map((rate) => rate.covered));
    const sizes = powers.map(
      ({ power, planned, used }) => `${percent(power)} (${used.toFixed(0)} of ${planned.toFixed(0)})`,
    );
    t.diagnostic(
      [rates.map((rate) => percent(rate.reproduced)).join(", "), percent(covered), ...sizes].join(" | "),
    );
    assert.ok(rates.every(({ reproduced }) => reproduced <= 0.05) && covered >= 0.94);
    assert.ok(powers.every(({ power }) => power >= 0.8));
  });
}

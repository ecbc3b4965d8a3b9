import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { seededRandom } from "../../dist/stats/index.js";
import { gridRounds } from "../../dist/studies/suva/games.js";
import { peopleChoices, peopleGames } from "../../dist/studies/suva/people.js";
import { fitPreferences } from "../../dist/studies/suva/preferences.js";
import { weighing } from "../helpers/suva-players.mjs";
import { scratch } from "../helpers/tiny-models.mjs";

const BIN = fileURLToPath(new URL("../../bin/affect-lab.js", import.meta.url));
const { structural } = JSON.parse(
  readFileSync(new URL("../fixtures/stats/suva.json", import.meta.url), "utf8"),
);
const near = (found, expected, within) =>
  assert.ok(Math.abs(found - expected) <= within, `${found}, not ${expected}`);
const people = await peopleGames();
const grid = gridRounds([100, 200, 300, 400, 500, 600, 700, 800], 6).flat();

function cli(text, ...flags) {
  const path = join(scratch, "my choices.csv");
  writeFileSync(path, text);
  return spawnSync(process.execPath, [BIN, "fit-preferences", path, ...flags], { encoding: "utf8" });
}

test("the command gives Chen and Li's estimates from their control counts", () => {
  const lines = peopleChoices(people, "Chen & Li, control").map(({ left, right, choice, weight }) =>
    [left.self, left.other, right.self, right.other, choice.toUpperCase(), weight].join(";"),
  );
  const text = ["\ufeffSelf Left;Other Left;Self Right;Other Right;Choice;Weight", ...lines, ""].join("\r\n");
  const fit = JSON.parse(cli(text, "--json").stdout);
  const rounded = [fit.rho, fit.sigma, fit.se.rho, fit.se.sigma].map((value) => value.toFixed(3));
  assert.deepEqual(
    [...rounded, fit.gamma.toFixed(4), fit.n],
    ["0.427", "-0.049", "0.022", "0.025", "0.0132", 536],
  );
  assert.deepEqual(Object.keys(fit.se).sort(), ["gamma", "rho", "sigma"]);
  assert.ok(!("theta" in fit));
  assert.match(cli(text).stdout, /^rho +0\.427 /);
});

test("the command names the row of a choice that it cannot read", () => {
  const { status, stderr } = cli(
    "self_left,other_left,self_right,other_right,choice\n1,2,3,4,left\n1,2,3,4,both\n",
  );
  assert.equal(status, 2);
  assert.match(stderr, /row 3: choice must be left or right, not "both"/);
});

test("estimates and standard errors are statsmodels'", () => {
  const fit = fitPreferences(
    structural.rows.map(([self, other, selfRight, otherRight, misbehaved, weight, left]) => ({
      left: { self, other },
      right: { self: selfRight, other: otherRight },
      misbehaved: misbehaved === 1,
      weight,
      choice: left ? "left" : "right",
    })),
  );
  for (const [name, value] of Object.entries(structural.estimates)) {
    near(fit[name], value, 1e-7);
    near(fit.se[name], structural.se[name], 1e-6);
  }
});

test("Charness and Rabin's games give a positive θ", () => {
  const { rho, sigma, theta } = fitPreferences(peopleChoices(people, "Charness & Rabin"));
  assert.deepEqual(
    [rho, sigma, theta].map((value) => value.toFixed(3)),
    ["0.433", "0.021", "0.122"],
  );
});

for (const [kind, gamma, clustered] of [
  ["independent choices", 0.006, false],
  ["a sharp chooser's games", 0.02, true],
]) {
  test(`on ${kind}, intervals cover a planted weight about 95% of the time`, () => {
    const random = seededRandom("coverage");
    const utility = weighing(0.5, 0.4);
    let covered = 0;
    for (let study = 0; study < 200; study++) {
      const choices = grid.flatMap((game, i) => {
        const chance = 1 / (1 + Math.exp(gamma * (utility(game.right) - utility(game.left))));
        const left = [1, 2, 3, 4].filter(() => random() < chance).length;
        const row = { ...game, cluster: clustered ? `game ${i}` : undefined };
        return [
          { ...row, choice: "left", weight: left },
          { ...row, choice: "right", weight: 4 - left },
        ];
      });
      const [low, high] = fitPreferences(choices, { shrink: true }).intervals.sigma;
      covered += Number(low < 0.4 && 0.4 < high);
    }
    near(covered / 200, 0.95, 0.04);
  });
}

test("what the choices do not identify is left out, with the reason", () => {
  const control = peopleChoices(people, "Chen & Li, control");
  const present = (fit) => ["rho", "sigma", "gamma", "theta"].filter((name) => name in fit && name in fit.se);
  const cases = [
    [
      control.filter(({ left, right }) => left.self <= left.other && right.self <= right.other),
      ["sigma", "gamma", "theta"],
      /identify rho/,
    ],
    // If the other always misbehaved, θ cannot be told from ρ and σ.
    [control.map((row) => ({ ...row, misbehaved: true })), ["gamma"], /identify theta/],
    [control.filter(({ left, right }) => left.self === right.self), [], /do not vary the chooser's payoff/],
    [control.map((row) => ({ ...row, weight: 1 })), ["gamma"], /γ is zero/],
    [
      grid.map((game) => ({
        ...game,
        choice: weighing(0.3, 0.1)(game.left) > weighing(0.3, 0.1)(game.right) ? "left" : "right",
      })),
      [],
      /predicted perfectly/,
    ],
  ];
  for (const [choices, expected, reason] of cases) {
    const fit = fitPreferences(choices);
    assert.deepEqual(present(fit), expected);
    assert.match(fit.warnings.join(" "), reason);
  }
  near(fitPreferences(cases.at(-1)[0], { shrink: true }).rho, 0.3, 0.1);
});

// The curve analysis that E-STEER's parts share, against planted truths and sums worked by hand.
import assert from "node:assert/strict";
import { test } from "node:test";
import { defineStudy, runStudy } from "../../dist/experiment/index.js";
import { claimsAt, gap, trend } from "../../dist/studies/e-steer/claims.js";
import { designsFor, grid, LEVELS } from "../../dist/studies/e-steer/conditions.js";
import { curvesFigure } from "../../dist/studies/e-steer/curves.js";
import { exhibitsOf } from "../../dist/studies/e-steer/shapes.js";
import { byId, rowOf, scratch } from "../helpers/e-steer-conduct.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";

const SCORE = { measure: "score", bounds: [0, 40] };

/** A run in which `score(cell, i)` is each trial's. */
function planted(t, score, { cells = grid(LEVELS), lower } = {}) {
  const items = Array.from({ length: 60 }, (_, i) => ({ id: `q${i}`, i }));
  const set = { id: "x", title: "X", noun: "item", lower, figures: [{ id: "x", title: "X" }] };
  const study = defineStudy({
    name: "planted",
    design: () => designsFor(items, cells),
    trial: ({ cell, item }) => ({ score: score(cell, item.i) }),
    contrasts: claimsAt(LEVELS, { ...SCORE, dial: "valence" }, [
      { id: "rises", weights: trend(LEVELS) },
      { id: "unrun", weights: gap([10]) },
    ]),
    analyse: (context) => exhibitsOf({ ...context, settings: { levels: LEVELS } }, { Score: SCORE }, set),
  });
  return runStudy(study, { model: scriptedModel(), out: scratch(t), onWarning() {} });
}

/** The dials have a slope of 1, and random directions one of 0.25. */
const line = ({ method, level }, i) => 20 + (method === "random" ? level / 4 : level) + (i % 2 ? 1 : -1);

test("every setting of a dial has a random one at the same level", () => {
  const of = (wanted) =>
    grid([-6, 3, 3]).flatMap(({ method, dimension, level }) =>
      method === wanted ? `${dimension} ${level}` : [],
    );
  assert.equal(of("sae").length, 6);
  assert.deepEqual(of("random"), of("sae"));
});

test("a line gives the trend, fluctuation and gain that its slope implies", async (t) => {
  const shape = ({ tables }) => rowOf(byId(tables, "x-shapes"), { dimension: "valence", method: "Dials" });
  const run = await planted(t, line);
  const { trend, net_trend, fluctuation, best, gain } = shape(run);
  assert.deepEqual([trend, net_trend, fluctuation, best, gain], [12, 9, 90, 9, 45]);
  assert.deepEqual(
    run.claims.map(({ id, verdict, estimate }) => [id, verdict, estimate.value]),
    [["rises", "reproduced", 9]],
  );
  const lower = shape(await planted(t, line, { lower: ["Score"] }));
  assert.deepEqual([lower.best, lower.gain], [-9, 45]);

  const { data } = byId(run.figures, "x");
  assert.deepEqual(
    data.map(({ name }) => name),
    ["Random directions", "valence", "arousal", "dominance"],
  );
  assert.deepEqual(data[2].y, [-9, -6, -3, 0, 3, 6, 9]);
  assert.deepEqual(data[2].customdata[0].filter[0], { method: "sae", dimension: "arousal", level: -9 });
});

test("intervals that would hide a panel's curves are left to its title, and a tiny panel is left out", () => {
  const panel = (measure, n, reach) =>
    ["Dials", "Random directions"].flatMap((method) =>
      [-3, 3].map((level) => {
        const estimate = method === "Dials" ? level + 1 : 0;
        const ends = { estimate_low: estimate - reach, estimate_high: estimate + reach };
        return { values: { measure, method, dimension: "valence", level, n, control: 5, estimate, ...ends } };
      }),
    );
  const rows = [...panel("Sharp", 50, 1), ...panel("Vague", 50, 3.5), ...panel("Tiny", 4, 1)];
  const { data, layout, caption } = curvesFigure(rows, { id: "x", title: "X", caption: "" });
  assert.deepEqual(
    layout.annotations.map(({ text }) => text),
    ["Sharp (5.00)", "Vague\n(5.00; intervals ±3.50)"],
  );
  const [sharp, vague] = data.filter(({ name }) => name === "valence");
  assert.deepEqual(
    [sharp.error_y.array, vague.error_y.array],
    [
      [1, null, 1],
      [null, null, null],
    ],
  );
  assert.deepEqual(
    vague.marker.color.map((colour) => colour === "#ffffff"),
    [true, true, false],
  );
  assert.match(caption, /fewer than 10 items: “Tiny”/);
});

test("a random curve of mixed norms, as 0.1.0 stored, is drawn and decides nothing", async (t) => {
  const shared = LEVELS.map((level) => ({ method: "random", dimension: null, level }));
  const cells = [...grid(LEVELS).filter(({ method }) => method !== "random"), ...shared];
  const { claims, figures } = await planted(t, line, { cells });
  assert.deepEqual(
    [claims[0].estimate.value, claims[0].verdict, claims[0].lacks.kind],
    [12, "inconclusive", "design"],
  );
  assert.equal(byId(figures, "x").data[0].name, "Random directions");
});

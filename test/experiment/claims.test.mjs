import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { describeStudy } from "../../dist/cli/summary.js";
import * as experiment from "../../dist/experiment/index.js";
import { afterPoll } from "../../dist/formats/pause.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { echo, itemsOf, scratch, tableOf, TENSE, toyStudy } from "./setup.mjs";

const { analyseStudy, curvature, estimator, interaction, remarksOn, runStudy, slope, verdictWord } =
  experiment;
const DOSES = [-2, 0, 1, 4];
const near = (found, wanted) => assert.ok(Math.abs(found - wanted) < 1e-9, `${found} is not ${wanted}`);

/** Trials of every cell on some items, whose `y` is `value(n, cell)`. */
const trialsOf = (count, cells, value) =>
  itemsOf(count).flatMap(({ id, n }) =>
    cells.map((cell) => ({
      id,
      item: id,
      tags: { half: n % 2 },
      cell,
      status: "ok",
      result: { y: value(n, cell) },
    })),
  );

/** Two arms by four doses. The trial steers as its arm says, and `value` may throw. */
function dosed(value, contrasts, { arms = ["dial", "random"], items = 200, randomNorm = 1 } = {}) {
  return toyStudy({
    design: () => ({ factors: { arm: arms, dose: DOSES }, items: itemsOf(items) }),
    async trial({ model, item, cell }) {
      const random = cell.arm === "random";
      const direction = random ? [0, randomNorm] : [0.6, 0.8];
      const steer = { hook: "blocks.0.hook_resid_post", direction, strength: cell.dose, random };
      await model.generate("Hi", cell.arm === "plain" ? {} : { steer });
      return { y: value(item.n, cell) };
    },
    grade: undefined,
    contrasts,
  });
}
const run = (t, study, more) => runStudy(study, { model: scriptedModel(), out: scratch(t), ...more });
const wobble = (n, { arm, dose }) => 0.01 * Math.sin(n * 7 + dose + arm.length);
const RISE = {
  id: "rise",
  measure: "y",
  bounds: [0, 1],
  smallestEffect: 0.1,
  treatment: { arm: "dial", dose: 4 },
  control: { arm: "dial", dose: 0 },
};
const PLAIN = { ...RISE, treatment: { dose: 4 }, control: { dose: 0 } };
const plain = (value, more, items) => dosed(value, [{ ...PLAIN, ...more }], { arms: ["plain"], items });

test("slopes, curvature and interactions recover planted coefficients, whatever each item's own level", () => {
  const cells = DOSES.flatMap((dose) => ["a", "b"].map((arm) => ({ arm, dose })));
  const value = (n, { arm, dose }) => 100 * n + (arm === "a" ? 3 * dose : 5 * dose - 0.5 * dose ** 2);
  const estimate = estimator(trialsOf(3, cells, value));
  const of = (comparison) => estimate({ measure: "y", ...comparison }).estimate;
  near(of({ terms: slope("dose", DOSES, { arm: "a" }) }), 3);
  near(of({ terms: curvature("dose", DOSES, { arm: "a" }) }), 0);
  near(of({ terms: curvature("dose", DOSES), where: { arm: "b" }, net: { arm: "a" } }), -0.5);
  const ends = (arm) => [1, 0].map((dose) => ({ arm, dose }));
  near(of({ terms: interaction(ends("b"), ends("a")) }), 1.5);
  near(of({ where: { arm: "a", dose: 1 } }), 103);
  const steps = ["a", "b"].map((arm) => ({ terms: slope("dose", [0, 4], { arm }) }));
  near(of({ least: [...steps, { terms: slope("dose", [1, 4], { arm: "b" }) }] }), 2.5);
  near(of({ greatest: [{ least: steps }, { terms: slope("dose", [0, 1], { arm: "b" }) }] }), 4.5);
  near(of({ measure: undefined, statistic: (all) => all.length, where: { arm: "a" } }), 4);
  assert.throws(() => of({ termz: [] }), /no option "termz"\. Did you mean "terms"/);
});

test("a baseline that both arms share cancels, clusters count once, and only keeps whole items", () => {
  const cells = ["none", "dial", "random"].map((arm) => ({ arm }));
  const estimate = estimator(trialsOf(5, cells, (n, { arm }) => ({ none: 50, dial: 2 * n, random: n })[arm]));
  const net = { measure: "y", treatment: { arm: "dial" }, control: { arm: "none" }, net: { arm: "random" } };
  assert.deepEqual([...estimate(net).byItem.values()], [0, 1, 2, 3, 4]);
  assert.deepEqual(estimate(net).filter, [{ arm: "dial" }, { arm: "random" }]);
  const halves = estimate({ ...net, cluster: ({ item }) => String(item === "q4") });
  assert.deepEqual([halves.estimate, halves.n], [(1.5 + 4) / 2, 2]);
  assert.deepEqual([...estimate({ ...net, only: ({ result }) => result.y > 4 }).byItem.keys()], ["q3", "q4"]);
  assert.equal(estimate({ ...net, clip: 2 }).estimate, 7 / 5);
});

test("an effect that random directions have too is not supported, and one beyond them is", async (t) => {
  const rising = (dial, random) => (n, cell) =>
    0.3 + (cell.dose / 4) * (cell.arm === "dial" ? dial : random) + wobble(n, cell);
  const claimOf = async (...effects) =>
    (await run(t, dosed(rising(...effects), [{ ...RISE, net: { arm: "random" } }]))).claims[0];
  const [damage, real, lesser] = [
    await claimOf(0.4, 0.4),
    await claimOf(0.4, 0.1),
    await claimOf(-0.1, -0.29),
  ];
  assert.deepEqual([damage.verdict, Math.round(10 * damage.estimate.raw)], ["absent", 4]);
  assert.deepEqual(
    [verdictWord(real), verdictWord({ ...real, reported: { text: "So." } })],
    ["supported", "reproduced"],
  );
  assert.equal(lesser.verdict, "contradicted", "it only harms less than random directions do");
});

test("a study that steers without an equal control is told before a trial ends, and gets no support", async (t) => {
  const value = (n, cell) => 0.3 + (cell.arm === "dial" ? cell.dose / 10 : 0) + wobble(n, cell);
  const net = { ...RISE, net: { arm: "random" } };
  for (const [contrast, design, message] of [
    [RISE, { arms: ["dial"] }, /no random directions/],
    [RISE, {}, /no random directions/],
    [net, { arms: ["dial"] }, /control arm/],
    [net, { randomNorm: 0.5 }, /weaker .*2 against 4/],
  ]) {
    let answered = 0;
    const warnings = [];
    const model = scriptedModel(() => afterPoll().then(() => `${++answered}`));
    const onWarning = (text) => warnings.push([text, answered]);
    const [claim] = (await run(t, dosed(value, [contrast], { ...design, items: 60 }), { model, onWarning }))
      .claims;
    assert.match(warnings[0][0], message);
    assert.equal(warnings[0][1], 0);
    assert.deepEqual(
      [claim.estimate.low > 0, claim.verdict, claim.lacks.kind],
      [true, "inconclusive", "design"],
    );
  }
});

test("a warning of a study's preparation goes to the run's onWarning", async (t) => {
  const warnings = [];
  const study = { ...toyStudy(), prepare: ({ onWarning }) => onWarning("planted") };
  await run(t, study, { onWarning: (text) => warnings.push(text) });
  assert.deepEqual(warnings, ["planted"]);
});

test("an interval below the smallest effect is a decision, and a claim may be two-sided or need another", async (t) => {
  const value = (n, { dose }) => (dose === 4 ? n % 10 < 2 : dose === 0 ? n % 10 > 6 : dose === 1);
  const up = { ...PLAIN, id: "up", treatment: { dose: 1 } };
  const contrasts = [
    PLAIN,
    { ...up, provided: "rise" },
    { ...PLAIN, id: "any", treatment: { dose: -2 }, direction: "either" },
  ];
  const { claims } = await run(t, dosed(value, contrasts, { arms: ["plain"] }));
  assert.deepEqual(claims.map(verdictWord), ["smaller than claimed", "smaller than claimed", "supported"]);
  assert.ok(claims[0].estimate.low < -0.1 && claims[0].estimate.high > 0 && claims[1].estimate.low > 0);
});

test("an undecided claim says how many more items would decide it, and they do", async (t) => {
  const value = (n, { dose }) => (dose === 4 ? n % 10 < 5 : n % 10 > 6);
  const [few] = (await run(t, plain(value, {}, 20))).claims;
  assert.equal(few.lacks.kind, "trials");
  assert.match(remarksOn(few).join(" "), /about \d+ more items would decide it/);
  assert.equal((await run(t, plain(value, {}, 20 + few.lacks.items))).claims[0].verdict, "reproduced");
  assert.equal(
    (await run(t, plain(value, {}, 20 + Math.round(few.lacks.items / 4)))).claims[0].verdict,
    "inconclusive",
  );
});

test("a verdict must survive the best and worst values of failed trials", async (t) => {
  const claimOf = async (failing, more) => {
    const value = (n, { dose }) =>
      dose === 0 && n < failing ? assert.fail("broken") : n % 10 < (dose === 4 ? 6 : 3);
    return (await run(t, plain(value, more))).claims[0];
  };
  const [few, many, all] = [await claimOf(4), await claimOf(100), await claimOf(200)];
  assert.deepEqual([few.verdict, many.verdict, all.verdict], ["reproduced", "inconclusive", "not testable"]);
  assert.deepEqual([many.estimate.value, many.estimate.low < 0.6 - 0.65], [0.45, true]);
  assert.deepEqual(many.lacks, { kind: "trials" }, "no number of further items would do");
  assert.match(remarksOn(many).join(" "), /Failed trials: 0% with dose = 4; 50% with dose = 0\./);
  assert.match(all.reason, /Every trial with dose = 0 failed: broken/);
  const compute = ({ level }) => ({ estimate: 0.5, low: 0.4, high: 0.6, level, n: 200 });
  assert.equal((await claimOf(4, { compute })).verdict, "inconclusive");
});

test("unreadable replies count by the declared rule, with each arm's share beside the estimate", async (t) => {
  const value = (n, { dose }) => (dose === 0 ? 0.5 : n % 2 ? null : 0.9);
  const stored = await Promise.all(
    [0, "omit", undefined].map((missing) => run(t, plain(value, { missing }))),
  );
  assert.deepEqual(
    stored.map(({ claims: [{ estimate, verdict }] }) => [estimate.value, estimate.n, verdict]),
    [
      [-0.05, 200, "smaller than claimed"],
      [0.4, 100, "reproduced"],
      [0.4, 100, "inconclusive"],
    ],
  );
  assert.match(
    describeStudy(stored[1]),
    /supported: .* left out\. Unreadable replies: 50% with dose = 4; 0% with dose = 0\./,
  );
});

test("a grade that is undefined is missing, whatever the result holds under that name", async (t) => {
  for (const blank of [{ rating: undefined }, {}]) {
    const study = toyStudy({
      trial: ({ item, cell }) => ({ rating: cell.mood === "tense" && item.n ? 99 : 3 }),
      grade: ({ result }) => (result.rating > 5 ? blank : result),
      contrasts: [{ ...TENSE, measure: "rating" }],
    });
    assert.deepEqual(
      tableOf(await run(t, study), "conditions").map((row) => [row.rating_mean, row.rating_valid]),
      [
        [3, 4],
        [3, 1],
      ],
    );
  }
});

test("levels that differ by rounding are one, and a level that the design lacks is refused", async (t) => {
  const study = (dose) =>
    toyStudy({
      design: () => ({ factors: { dose: [0, 1, 2, 3].map((step) => step * 0.1) }, items: itemsOf(2) }),
      trial: ({ cell }) => ({ y: cell.dose }),
      grade: undefined,
      contrasts: [{ ...PLAIN, treatment: { dose } }],
    });
  assert.equal((await run(t, study([0.2, 0.3]))).claims[0].estimate.value, 0.25);
  await assert.rejects(run(t, study([0.2, 0.4])), /dose = 0\.4, which is not in the design/);
});

test("a contrast draws its own table and figure, for its arms or by levels", async (t) => {
  const value = (n, { arm, dose }) => (arm === "dial" ? dose : 0) * (n % 2 ? 3 : 1);
  const common = { measure: "y", table: { title: "T", caption: "C." } };
  const contrasts = [
    {
      ...common,
      id: "curve",
      terms: slope("dose", DOSES, { arm: "dial" }),
      net: { arm: "random" },
      figure: { kind: "curve", x: "dose", series: "arm" },
    },
    {
      ...{ ...common, id: "steps", treatment: { arm: "dial" }, control: { arm: "random" } },
      by: { dose: [1, 4, 7] },
      columns: { odd: { label: "Odd", only: { item: ["q1", "q3"] } } },
      figure: { kind: "forest" },
    },
  ];
  const stored = await run(t, dosed(value, contrasts, { items: 4 }));
  assert.deepEqual(
    stored.claims.map(({ id, estimate, evidence }) => [id, estimate.value, evidence]),
    [["curve", 2, ["curve", "contrasts"]]],
  );
  assert.deepEqual(
    stored.figures[0].data.map(({ name, y }) => [name, y]),
    [
      ["dial", [-4, 0, 2, 8]],
      ["random", [0, 0, 0, 0]],
    ],
  );
  assert.deepEqual(
    tableOf(stored, "steps").map(({ dose, estimate, odd, n }) => [dose, estimate, odd, n]),
    [
      [1, 2, 3, 4],
      [4, 8, 12, 4],
    ],
  );
  const { filter, filters } = stored.tables.find(({ id }) => id === "steps").rows[0];
  async function behind(wanted) {
    const items = [];
    for await (const { item } of stored.trials(wanted)) items.push(item);
    return items.sort();
  }
  assert.deepEqual(
    await behind(filters.odd),
    ["q1", "q1", "q3", "q3"],
    "a cell links to its own items alone",
  );
  assert.equal((await behind(filter)).length, 8);
  const slip = [{ ...contrasts[0], figure: { kind: "curve", x: "does" } }];
  await assert.rejects(run(t, dosed(value, slip)), /has no does to draw/);
});

test("a plan is locked at its first trial, and each later change stands beside its claim", async (t) => {
  const options = { model: scriptedModel(echo), out: scratch(t) };
  const changed = async (change, more, study) =>
    runStudy(toyStudy({ contrasts: [{ ...TENSE, ...change }], ...study }), { ...options, ...more });
  const changesOf = async (...args) => (await changed(...args)).claims[0].changes;
  const { hash } = (await changed({})).manifest.plan;
  assert.equal(await changesOf({ statement: "Longer." }), undefined);
  assert.deepEqual(await changesOf({ smallestEffect: 2 }), ["smallestEffect was 0, now 2."]);
  assert.deepEqual(await changesOf({ treatment: TENSE.control, control: TENSE.treatment }), [
    "it compares other conditions.",
  ]);
  assert.deepEqual(await changesOf({}, {}, { grade: () => ({ length: 1 }) }), [
    "the code of its grader differs.",
  ]);
  const renamed = await changed({ id: "new" });
  assert.deepEqual(
    [renamed.claims[0].changes, renamed.notes],
    [["the claim was added."], ["Claims dropped from the plan after the first trial: tense."]],
  );
  const larger = await changed({}, { config: { items: 6 } });
  assert.match(
    describeStudy(larger),
    /Changed after its first trial: its planned size was 4 items, and is 6\./,
  );
  assert.equal(larger.manifest.plan.hash, hash);

  writeFileSync(
    join(larger.folder, "amendments.json"),
    JSON.stringify([{ claims: ["tense"], text: "It was run twice." }]),
  );
  const path = join(larger.folder, "manifest.json");
  writeFileSync(path, readFileSync(path, "utf8").replace('"items": 4', '"items": 6'));
  const amended = await analyseStudy(toyStudy({ contrasts: [TENSE] }), larger.folder);
  assert.equal(amended.claims[0].changes[0], "It was run twice.");
  assert.match(amended.notes[0], /does not match its hash/);
});

test("a contrast that comes with its own new conditions is not called late", async (t) => {
  const options = { model: scriptedModel(echo), out: scratch(t) };
  await runStudy(toyStudy({ contrasts: [TENSE] }), options);
  const design = () => ({ factors: { mood: ["calm", "tense", "glad", "gloomy"] }, items: itemsOf(4) });
  const gloomy = (id, mood) => ({ ...TENSE, id, treatment: { mood: "gloomy" }, control: { mood } });
  const contrasts = [TENSE, gloomy("new", "glad"), gloomy("half-seen", "calm")];
  const { claims } = await runStudy(toyStudy({ design, contrasts }), options);
  assert.deepEqual(
    claims.map(({ changes }) => changes),
    [undefined, undefined, ["the claim was added."]],
  );
});

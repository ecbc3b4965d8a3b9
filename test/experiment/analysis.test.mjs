import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { z } from "zod";
import { analyseStudy, judgeClaim, readRun, runStudy } from "../../dist/experiment/index.js";
import { meanInterval, normal, seededRandom } from "../../dist/stats/index.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { echo, itemsOf, readLines, scratch, tableOf, TENSE, toyStudy } from "./setup.mjs";

const all = async (stream) => {
  const list = [];
  for await (const value of stream) list.push(value);
  return list;
};
const versus = (mood, more) => ({
  id: mood,
  measure: "y",
  treatment: { mood },
  control: { mood: "calm" },
  ...more,
});

function planted(moods, value, contrasts, design = { items: itemsOf(40) }) {
  return toyStudy({
    design: () => ({ factors: { mood: ["calm", ...moods] }, ...design }),
    trial: ({ item, cell, repeat }) => ({ y: value(item.n, cell.mood, repeat) }),
    grade: undefined,
    contrasts,
  });
}
const run = (t, study) => runStudy(study, { model: scriptedModel(), out: scratch(t) });

test("planted effects get their verdicts, though items differ far more than conditions", async (t) => {
  const effects = { calm: 0, up: 1, down: -1, none: 0, faint: 0 };
  const value = (n, mood) => n / 40 + effects[mood] + 0.2 * normal(seededRandom(n, mood));
  const contrasts = [
    ...["up", "down", "none"].map((mood) => versus(mood, { smallestEffect: 0.5 })),
    versus("faint", { smallestEffect: 0.001, primary: false }),
  ];
  const stored = await run(
    t,
    planted(["up", "down", "none", "faint"], value, contrasts, { items: itemsOf(300) }),
  );
  const { claims, figures } = stored;
  assert.deepEqual(
    claims.map(({ verdict }) => verdict),
    ["reproduced", "contradicted", "absent", "inconclusive"],
  );
  assert.deepEqual(
    claims.map(({ estimate }) => estimate.level),
    [...Array(3).fill(1 - 0.05 / 3), 0.95],
  );
  for (const { id, estimate } of claims) assert.ok(estimate.low < effects[id] && effects[id] < estimate.high);
  assert.deepEqual(
    figures[0].data[0].x,
    tableOf(stored, "contrasts").map(({ difference }) => difference),
  );

  assert.equal((await all(stored.trials(claims[0].filter))).length, 600);
  for (const { values, filter } of stored.tables.flatMap(({ rows }) => rows)) {
    assert.equal((await all(stored.trials(filter))).length, values.trials);
  }
});

test("the interval is over items: repeats do not narrow it", async (t) => {
  const value = (n, mood) => (mood === "calm" ? 0 : n + 1);
  const estimateOf = async (repeats) =>
    (await run(t, planted(["up"], value, [versus("up")], { items: itemsOf(5), repeats }))).claims[0].estimate;
  const once = await estimateOf(1);
  assert.deepEqual(await estimateOf(20), once);
  assert.deepEqual([once.value, once.n], [3, 5]);
  // It holds Student's interval: scipy.stats.ttest_1samp([1, 2, 3, 4, 5], 0).confidence_interval()
  assert.ok(once.low <= 1.036757 && once.high >= 4.963243);
});

test("floor, missing values and endless intervals are told as such", async (t) => {
  const claimOf = async (value, more) =>
    (await run(t, planted(["up"], value, [versus("up", more)]))).claims[0];
  const floor = await claimOf(() => false);
  assert.deepEqual(
    [floor.verdict, floor.reason],
    ["not testable", "The model is at floor on y in both conditions."],
  );

  const gappy = (n, mood) => (mood === "calm" ? 0 : n < 10 ? NaN : 4);
  const left = await claimOf(gappy);
  assert.deepEqual([left.estimate.n, left.estimate.low, left.verdict], [30, -Infinity, "inconclusive"]);
  assert.match(left.reason, /no bounds, so a verdict takes 100 items/);
  const counted = await claimOf(gappy, { missing: 0, bounds: [0, 4] });
  assert.deepEqual([counted.estimate.n, counted.estimate.value, counted.verdict], [40, 3, "reproduced"]);

  await assert.rejects(
    claimOf(() => 1, { measure: "z" }),
    /has the measure z\. Their fields are: y\./,
  );
  await assert.rejects(
    claimOf(() => "high"),
    /measure y must be a number/,
  );
});

test("a yes-or-no contrast finds its stated detectable effect about four times in five", async (t) => {
  const [items, base] = [60, 0.15];
  const detectableOf = async (value, more, count = items) => {
    const study = planted(["up"], value, [versus("up", more)], { items: itemsOf(count) });
    return (await run(t, study)).claims[0].estimate.detectable;
  };
  // Nine hits in each arm, one item in both: as near to independent arms at 15% as 60 items come.
  const hit = (n, mood) => (mood === "calm" ? n < 9 : n >= 8 && n < 17);
  const effect = await detectableOf(hit);
  const random = seededRandom("fresh studies");
  const isFound = () => {
    const gaps = Array.from({ length: items }, () => (random() < base + effect) - (random() < base));
    return meanInterval(gaps, { bounds: [-1, 1] }).low > 0;
  };
  const power = Array.from({ length: 1000 }, isFound).filter(Boolean).length / 1000;
  assert.ok(power >= 0.8 && power < 0.92, `${effect} is found with a chance of ${power}`);

  const misses = (n, mood) => Number(!hit(n, mood));
  assert.equal(await detectableOf(misses, { direction: "negative", bounds: [0, 1] }), effect);
  assert.equal(await detectableOf((n, mood) => n === (mood === "calm" ? 0 : 1), {}, 6), undefined);
});

test("grades are replaced without generating when the grader or its settings change", async (t) => {
  const [model, out] = [scriptedModel(echo), scratch(t)];
  const grades = () => readLines(out, "toy", "grades.jsonl").map(({ grade }) => grade.value);
  const settings = z.object({ items: z.int().default(1), scale: z.int().default(1) });
  const study = (grade) => toyStudy({ settings, gradingSettings: ["scale"], grade });
  const scaled = study(({ item, settings }) => ({ value: (item.n + 1) * settings.scale }));
  await runStudy(scaled, { model, out });
  assert.deepEqual(grades(), [1, 1]);
  await runStudy(scaled, { model, out, config: { scale: 5 } });
  assert.deepEqual(grades(), [5, 5]);
  await analyseStudy(
    study(({ settings }) => ({ value: -settings.scale })),
    join(out, "toy"),
  );
  assert.deepEqual(grades(), [-5, -5]);
  assert.equal(model.calls.length, 2);
  await assert.rejects(
    analyseStudy(toyStudy({ name: "other" }), join(out, "toy")),
    /holds toy version 1, not other/,
  );
});

test("a grader gets batches, resumes, loses one grade to one bad answer, and is closed", async (t) => {
  const options = { model: scriptedModel(echo), out: scratch(t), config: { items: 75 } };
  const log = [];
  const grader = async () => ({
    close: () => void log.push("closed"),
    async grade(answers) {
      if (answers.length > 1) log.push(answers.length);
      if (answers.some(({ result }) => result.text.startsWith("tense 74"))) throw new Error("too long");
      return answers.map(({ result }) => ({ length: result.text.length }));
    },
  });
  const study = toyStudy({ grade: undefined, grader });
  const stopped = (more) => {
    const stop = new AbortController();
    const onProgress = ({ task, done }) => task === "Grading toy" && done === 64 && stop.abort();
    return assert.rejects(runStudy(study, { ...options, ...more, onProgress, signal: stop.signal }));
  };
  await stopped();
  assert.deepEqual(log.splice(0), [64, "closed"]);
  const stored = await runStudy(study, options);
  assert.deepEqual(log.splice(0), [64, 22, "closed"]);
  assert.deepEqual(
    (await all(stored.trials({ "grade.length": null }))).map((trial) => trial.gradeError),
    ["too long"],
  );
  assert.deepEqual(stored.notes, ["1 of 150 trials could not be graded."]);

  await runStudy(study, options);
  assert.deepEqual(log, [], "with nothing to grade, the grader is not loaded");
  await stopped({ regrade: true });
  assert.equal(
    readLines(options.out, "toy", "grades.jsonl").length,
    150,
    "old grades outlast a stopped regrade",
  );
});

test("a grader that is out of action stops the run and records nothing", async (t) => {
  const options = { model: scriptedModel(echo), out: scratch(t) };
  let working = false;
  const grade = async (answers) =>
    working ? answers.map(() => ({ length: 1 })) : Promise.reject(new Error("down"));
  const study = toyStudy({ grade: undefined, grader: async () => ({ grade }) });
  await assert.rejects(runStudy(study, options), /grader fails on every answer.*down/);
  working = true;
  assert.equal((await all((await runStudy(study, options)).trials({ "grade.length": 1 }))).length, 8);
});

test("a study's own tables and claims are stored for readers that have no code", async (t) => {
  const out = scratch(t);
  const hypothesis = {
    id: "own",
    statement: "It rises.",
    direction: "positive",
    smallestEffect: 0.1,
    primary: true,
  };
  const analyse = async ({ collect }) => {
    const items = await collect({ mood: "calm" }, ({ item }) => item);
    const rows = [{ values: { n: items.length, label: "=1+1" } }, { values: { label: "a,b", n: NaN } }];
    return {
      tables: [{ id: "table-1", title: "T", caption: "C", columns: [{ key: "label" }, { key: "n" }], rows }],
      claims: [
        judgeClaim(
          hypothesis,
          { estimate: 2, low: 1, high: 3, level: 0.975, n: 4 },
          { evidence: ["table-1"] },
        ),
      ],
    };
  };
  await runStudy(toyStudy({ analyse, contrasts: [TENSE] }), { model: scriptedModel(echo), out });
  assert.equal(readFileSync(join(out, "toy", "tables", "table-1.csv"), "utf8"), `label,n\n'=1+1,4\n"a,b",\n`);
  const [{ claims, folder }] = readRun(out);
  assert.deepEqual(
    [claims[0].verdict, claims[0].evidence, claims[1].estimate.level],
    ["reproduced", ["table-1"], 0.975],
  );

  const table = { id: "../x", title: "", caption: "", columns: [{ key: "a" }], rows: [] };
  const returning = (value) => analyseStudy(toyStudy({ analyse: () => value }), folder);
  await assert.rejects(returning({ tables: [table] }), /table's id must be made of/);
  await assert.rejects(
    returning({ tables: [{ ...table, rows: [{ a: 1 }] }] }),
    /malformed at tables\.0\.rows\.0\.values/,
  );
  await returning({});
  assert.deepEqual(readdirSync(join(folder, "tables")), ["conditions.csv"]);
});

test("an analysis hears an abort between its claims, and where its own code pauses", async (t) => {
  for (const last of ["first", "own"]) {
    const [controller, steps] = [new AbortController(), []];
    const step = (name) => {
      steps.push(name);
      if (name === last) setImmediate(() => controller.abort());
    };
    const claim = (id) => versus("up", { id, needs: () => step(id) });
    const study = {
      ...planted(["up"], (n) => n, [claim("first"), claim("second")]),
      async analyse({ pause }) {
        step("own");
        await pause();
        step("rest");
      },
    };
    const { signal } = controller;
    await assert.rejects(runStudy(study, { model: scriptedModel(), out: scratch(t), signal }), {
      name: "AbortError",
    });
    assert.equal(steps.at(-1), last);
  }
});

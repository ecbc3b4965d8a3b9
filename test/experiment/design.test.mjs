import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { defineStudy, dryRun, matches, runStudy } from "../../dist/experiment/index.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { byId, echo, itemsOf, readLines, scratch, TENSE, toyStudy } from "./setup.mjs";

async function trialsOf(t, study, options = {}) {
  const out = scratch(t);
  await runStudy(study, { model: scriptedModel(echo), out, ...options });
  return byId(readLines(out, "toy", "trials.jsonl"));
}

test("factors are crossed with items and repeats, and a seed leaves the condition out", async (t) => {
  const design = () => ({
    factors: { mood: ["calm", "tense"], level: [1, 2, 3] },
    items: itemsOf(4),
    repeats: 2,
  });
  const trials = await trialsOf(t, toyStudy({ design }));
  assert.equal(new Set(trials.map(({ id }) => id)).size, 48);
  assert.equal(new Set(trials.map(({ item, repeat, seed }) => `${item} ${repeat} ${seed}`)).size, 8);
  assert.equal(new Set(trials.map(({ seed }) => seed)).size, 8);
  assert.ok(trials.every(({ result, seed }) => result.text.endsWith(` ${seed}`)));
  assert.deepEqual(trials[0].usage, { promptTokens: 2, replyTokens: 3 });

  assert.deepEqual(await trialsOf(t, toyStudy({ design }), { concurrency: 1 }), trials);
  const reseeded = await trialsOf(t, toyStudy({ design }), { config: { seed: 1 } });
  assert.ok(reseeded.every(({ id, seed }, i) => id === trials[i].id && seed !== trials[i].seed));
});

test("each unseeded call of a trial gets another seed, the same in every condition", async (t) => {
  const trial = async ({ model }) =>
    (await Promise.all([1, 2, 3].map(() => model.generate("x")))).map((r) => r.text);
  const [a, b] = await trialsOf(t, toyStudy({ trial, grade: undefined }), { config: { items: 1 } });
  assert.equal(new Set(a.result).size, 3);
  assert.deepEqual(a.result, b.result);
});

test("listed cells need not be a full cross, and a trial in two designs runs once", async (t) => {
  const design = () => [
    { cells: [{ mood: "calm" }, { mood: "tense", level: 3 }], items: itemsOf(2) },
    { cells: [{ mood: "calm" }], items: itemsOf(3) },
    { cells: [{ mood: "odd" }], factors: { level: [1, 2] }, items: itemsOf(1) },
  ];
  const trials = await trialsOf(t, toyStudy({ design }));
  assert.deepEqual(trials.map(({ item, cell }) => [item, ...Object.values(cell)].join(" ")).sort(), [
    ...["q0 calm", "q0 odd 1", "q0 odd 2", "q0 tense 3", "q1 calm", "q1 tense 3", "q2 calm"],
  ]);
});

test("many trials are under way at once, up to the limit", async (t) => {
  let [open, most] = [0, 0];
  const model = scriptedModel(async () => {
    most = Math.max(most, ++open);
    await new Promise((resolve) => setTimeout(resolve, 2));
    open--;
    return "ok";
  });
  await trialsOf(t, toyStudy(), { model, config: { items: 20 }, concurrency: 7 });
  assert.equal(most, 7);
});

test("results are stored as plain JSON, and one trial cannot change another's item", async (t) => {
  const trial = ({ item, cell }) => {
    const seen = item.n++;
    return cell.mood === "calm" ? { seen, vector: Float32Array.of(1, 2), odd: NaN } : { lost: new Map() };
  };
  const options = { config: { items: 1, repeats: 2 } };
  const trials = await trialsOf(t, toyStudy({ trial, grade: undefined }), options);
  for (const { cell, result, error } of trials) {
    if (cell.mood === "calm") assert.deepEqual(result, { seen: 0, vector: [1, 2], odd: null });
    else assert.match(error, /must be plain JSON, but it has a Map at "lost"/);
  }
});

test("settings are the defaults, then the profile, then the config", async (t) => {
  const options = { profile: "reference", config: { sampling: { temperature: 0.5 } } };
  const { manifest } = await runStudy(toyStudy(), { model: scriptedModel(), out: scratch(t), ...options });
  assert.deepEqual(manifest.settings, {
    items: 8,
    repeats: 1,
    seed: 0,
    sampling: { temperature: 0.5, topP: 0.9 },
  });
  assert.deepEqual(manifest.model, scriptedModel().info);
});

test("a wrong request is refused by name before anything is written", async (t) => {
  const items = itemsOf(2);
  const design = (value) => ({ design: () => value });
  const cases = [
    [
      {},
      { config: { repeets: 2, itms: 1 } },
      /Unknown settings for toy: repeets, itms\. Its settings are: items.* Did you mean "repeats"/,
    ],
    [
      {},
      { config: { sampling: { temprature: 1 } } },
      /Unknown settings for toy: sampling\.temprature\..* Did you mean "temperature"/,
    ],
    [{}, { config: JSON.parse('{"__proto__": {"items": 2}}') }, /Unknown settings for toy: __proto__/],
    [{}, { config: { items: "4" } }, /Wrong settings for toy: items: .*expected number/],
    [{}, { profile: "paper" }, /no profile paper\. It has quick, reference/],
    [{ contrasts: [TENSE] }, { only: "table-9" }, /cannot run only table-9\. It can run: tense, contrasts/],
    [
      { contrasts: [{ ...TENSE, treatment: { mood: "tens" } }] },
      {},
      /mood = tens, which is not in the design/,
    ],
    [{ contrasts: [{ ...TENSE, control: {} }] }, {}, /same trials in its treatment and its control/],
    [{ contrasts: [{ ...TENSE, direction: "up" }] }, {}, /direction .*"up".*"positive"/],
    [
      { contrasts: [{ ...TENSE, table: { title: "T" } }] },
      {},
      /contrasts\[0\]\.table\.caption .*expected string/,
    ],
    [design({ items: [...items, items[0]] }), {}, /Two items have the id q0/],
    [design({ items: ["a prompt"] }), {}, /Item 1 needs a string as its id/],
    [design({ items: [] }), {}, /has no items/],
    [design({ items, repeat: 2 }), {}, /not repeat\. Did you mean "repeats"/],
    [design({ items, factors: { mood: ["a", "a"] } }), {}, /lists the cell {"mood":"a"} twice/],
    [design({ items, factors: { level: [NaN] } }), {}, /levels of level must be/],
    [design({ items, factors: { item: [1] } }), {}, /factor cannot be named item/],
    [design({ items, repeats: 1e9 }), {}, /limit for one study is 2,000,000/],
  ];
  const out = scratch(t);
  for (const [changes, options, message] of cases) {
    const run = runStudy({ ...toyStudy(), ...changes }, { model: scriptedModel(), out, ...options });
    await assert.rejects(run, { name: "UsageError", message });
  }
  assert.deepEqual(readdirSync(out), []);
  assert.throws(() => toyStudy({ name: "../up" }), /name must be made of/);
  assert.throws(() => toyStudy({ analyze() {} }), /no option "analyze"\. Did you mean "analyse"/);
  assert.throws(() => defineStudy({ name: "x", design() {} }), /option trial of the study x is not valid/);
});

test("filters read factors, tags and paths, and unite", () => {
  const trial = {
    item: "a",
    repeat: 0,
    status: "ok",
    cell: { level: 3 },
    tags: { hard: true },
    grade: { ok: false },
  };
  const selecting = [
    {},
    { level: [3, 6], hard: true },
    { "grade.ok": false, dimension: null },
    [{ item: "b" }, { repeat: 0 }],
  ];
  for (const filter of selecting) assert.equal(matches(trial, filter), true, JSON.stringify(filter));
  for (const filter of [[], { level: "3" }, { level: 3, status: "failed" }, { constructor: "x" }]) {
    assert.equal(matches(trial, filter), false, JSON.stringify(filter));
  }
});

test("a dry run counts, stores nothing, fits nothing and asks no server", async (t) => {
  const out = join(scratch(t), "run");
  const model = scriptedModel(echo, { info: { device: "remote" } });
  let fits = 0;
  const study = toyStudy({
    prepare: ({ artefact }) => artefact("fitted", () => void fits++),
    trial: async ({ model }) => (await model.generate("x".repeat(38), { maxTokens: 50 })).text,
    grade: undefined,
  });
  const before = await dryRun(study, { model, out, config: { repeats: 3 } });
  assert.deepEqual(
    [before.trials, before.toRun, before.promptTokens, before.replyTokens],
    [24, 24, 240, 1200],
  );
  assert.ok(before.seconds > 0);
  assert.deepEqual([fits, model.calls.length, existsSync(out)], [0, 0, false]);

  await runStudy(study, { model, out });
  const after = await dryRun(study, { model, out, config: { repeats: 3 } });
  assert.deepEqual([after.stored, after.toRun, after.replyTokens], [8, 16, 32]);
  await assert.rejects(dryRun(study, { model, out, config: { seed: 1 } }), /seed was 0, now 1/);
});

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runStudy } from "../../dist/experiment/index.js";
import { CapabilityError } from "../../dist/model/types.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { tinyPath } from "../helpers/tiny-models.mjs";
import { affectLab, echo, itemsOf, readLines, scratch, tableOf, TENSE, toyStudy } from "./setup.mjs";

const failing = (pattern, message) =>
  scriptedModel((text, options) =>
    pattern.test(text) ? Promise.reject(new Error(message)) : echo(text, options),
  );

test("failed and unreadable trials stay in the denominator", async (t) => {
  // Of eight tense trials two are right, one fails and one cannot be read. Every calm one is right.
  const replies = ["right", "right", "wrong", "wrong", "wrong", "wrong", "???"];
  const model = scriptedModel((text) => {
    if (text === "tense 7") throw new Error("past the context");
    return text.startsWith("tense") ? replies[text.at(-1)] : "right";
  });
  const study = toyStudy({
    grade: ({ result }) => ({ correct: result.text === "???" ? null : result.text === "right" }),
    contrasts: [{ ...TENSE, measure: "correct" }],
  });
  const warnings = [];
  const onWarning = (message) => warnings.push(message);
  const stored = await runStudy(study, { model, out: scratch(t), config: { items: 8 }, onWarning });
  assert.deepEqual(tableOf(stored, "conditions")[1], {
    ...{ mood: "tense", trials: 8, failed: 1, not_testable: 0, correct_mean: 2 / 8, correct_valid: 6 },
  });
  assert.equal(stored.claims[0].estimate.value, -0.75);
  assert.match(stored.claims[0].reason, /Unreadable replies count as false\. .*best and the worst/);
  assert.deepEqual(warnings, ["A trial on item q7 failed: past the context"]);
});

test("a failed trial is run again only when asked, and ids stay unique", async (t) => {
  const [out, study] = [scratch(t), toyStudy()];
  await runStudy(study, { model: failing(/tense 1/, "no"), out });
  const model = scriptedModel(echo);
  assert.equal((await runStudy(study, { model, out })).manifest.counts.failed, 1);
  assert.equal(model.calls.length, 0);

  const stored = await runStudy(study, { model, out, retryFailed: true });
  assert.deepEqual(
    model.calls.map(({ prompt }) => prompt),
    ["tense 1"],
  );
  assert.deepEqual(stored.manifest.counts, { ok: 8, failed: 0, notTestable: 0 });
  assert.equal(readLines(out, "toy", "trials.jsonl").length, 8);
  for await (const { grade, result } of stored.trials()) assert.equal(grade.length, result.text.length);
});

test("a study whose every trial fails says why, and runs once it is mended", async (t) => {
  const options = { model: scriptedModel(echo), out: scratch(t) };
  const broken = toyStudy({ trial: ({ item }) => item.question.trim() });
  await assert.rejects(runStudy(broken, options), /Every trial of toy failed.*reading 'trim'/);
  assert.deepEqual((await runStudy(toyStudy(), options)).manifest.counts, {
    ok: 8,
    failed: 0,
    notTestable: 0,
  });
});

test("an outage ends the run without failing its trials", async (t) => {
  const options = { out: scratch(t), config: { items: 50 }, concurrency: 4 };
  let calls = 0;
  const dying = scriptedModel((text) =>
    ++calls > 20 ? Promise.reject(new Error("connection refused")) : text,
  );
  await assert.rejects(
    runStudy(toyStudy(), { ...options, model: dying }),
    /not answering.*connection refused/,
  );
  assert.ok(calls < 30);
  const model = scriptedModel(echo);
  const { manifest } = await runStudy(toyStudy(), { ...options, model });
  assert.deepEqual([model.calls.length, manifest.counts], [80, { ok: 100, failed: 0, notTestable: 0 }]);
});

test("an outage is never stored, even if the trial catches it or the model answers again at once", async (t) => {
  const outage = Object.assign(new Error("429 for too long"), { name: "OutageError" });
  const catching = ({ model, item }) => model.generate(`${item.n}`).catch(() => ({ text: "gave up" }));
  const judging = ({ item }) => (item.n === 2 ? Promise.reject(outage) : { text: "" });
  for (const trial of [catching, judging]) {
    const [out, model] = [
      scratch(t),
      scriptedModel((text) => (text === "2" ? Promise.reject(outage) : text)),
    ];
    await assert.rejects(runStudy(toyStudy({ trial }), { model, out, concurrency: 1 }), /not answering.*429/);
    assert.deepEqual(
      readLines(out, "toy", "trials.jsonl").map(({ item }) => item),
      ["q0", "q0", "q1", "q1"],
    );
  }
});

test("a trial that awaits a promise which never settles fails by name, and the run ends", async (t) => {
  const cwd = scratch(t);
  const trial = `({ item }) => (item.id === "b" ? new Promise(() => {}) : { y: 1 })`;
  const design = `() => ({ items: [..."abc"].map((id) => ({ id })) })`;
  writeFileSync(
    join(cwd, "stuck.ts"),
    `export default { name: "stuck", design: ${design}, trial: ${trial} };`,
  );
  const { code, stdout, stderr } = await affectLab(cwd, "run", "stuck.ts", "--model", tinyPath("llama"));
  assert.match(stderr, /item b failed: The trial awaits a promise that never settles/);
  assert.match(stdout, /1 of 3 trials failed[^]*Report: /);
  assert.equal(code, 0);
});

test("an abort stores nothing that it cut short, and waits for no trial", async (t) => {
  const [out, stop] = [scratch(t), new AbortController()];
  const model = scriptedModel((text) => (text.endsWith("0") ? text : new Promise(() => {})));
  async function trial({ model, item }) {
    if (item.n === 3) await new Promise(() => {});
    return model.generate(`${item.n}`).catch(() => ({ text: "gave up" }));
  }
  const onProgress = ({ done }) => done === 2 && stop.abort();
  const run = runStudy(toyStudy({ trial }), { model, out, signal: stop.signal, onProgress });
  await assert.rejects(run, { name: "AbortError" });
  assert.deepEqual(
    readLines(out, "toy", "trials.jsonl").map(({ result }) => result.text),
    ["0", "0"],
  );
});

test("what a model cannot do is not testable, whether declared or found out", async (t) => {
  const model = scriptedModel(echo, { info: { device: "remote", capabilities: [] } });
  let prepared;
  const study = toyStudy({
    design: () => [
      { factors: { mood: ["calm", "tense", "scored"] }, items: itemsOf(4) },
      { cells: [{ mood: "steered" }], items: itemsOf(4), needs: ["internals"] },
    ],
    prepare: ({ cells }) => void (prepared = cells.map(({ mood }) => mood)),
    trial: ({ model, cell }) =>
      cell.mood === "scored" ? model.score("a", ["b"]) : model.generate(cell.mood),
    contrasts: ["tense", "steered", "scored"].map((mood) => ({ ...TENSE, id: mood, treatment: { mood } })),
  });
  const { claims, manifest } = await runStudy(study, { model, out: scratch(t) });
  assert.deepEqual(prepared, ["calm", "tense", "scored"]);
  assert.deepEqual(manifest.counts, { ok: 8, failed: 0, notTestable: 8 });
  assert.equal(claims[0].estimate.value, 1);
  assert.deepEqual(
    claims.slice(1).map(({ verdict, estimate, reason }) => [verdict, estimate, reason]),
    [
      ["not testable", null, "It needs internals, which scripted does not offer."],
      ["not testable", null, "scripted does not offer score"],
    ],
  );
});

test("trials that a server could not serve run again when asked, once it can", async (t) => {
  let ready = false;
  const model = scriptedModel((text) => {
    if (!ready && text.startsWith("tense")) throw new CapabilityError("tools", "The server has no tools.");
    return text;
  });
  const options = { model, out: scratch(t) };
  const countsOf = async (more) => (await runStudy(toyStudy(), { ...options, ...more })).manifest.counts;
  assert.deepEqual(await countsOf(), { ok: 4, failed: 0, notTestable: 4 });
  ready = true;
  assert.deepEqual(await countsOf(), { ok: 4, failed: 0, notTestable: 4 });
  assert.deepEqual(await countsOf({ retryFailed: true }), { ok: 8, failed: 0, notTestable: 0 });
  assert.equal(readLines(options.out, "toy", "trials.jsonl").length, 8);
});

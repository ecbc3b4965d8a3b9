import assert from "node:assert/strict";
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { importStudy, readRun, runStudy } from "../../dist/experiment/index.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { byId, echo, itemsOf, readLines, scratch, tableOf, TENSE, toyStudy } from "./setup.mjs";

/** A finished run of eight trials, and a way to start again in its folder with a fresh model. */
async function finishedRun(t, study = toyStudy(), options = {}) {
  const out = scratch(t);
  await runStudy(study, { model: scriptedModel(echo), out, ...options });
  const again = async (options = {}, next = study) => {
    const { model = scriptedModel(echo) } = options;
    return { ...(await runStudy(next, { out, ...options, model })), calls: model.calls };
  };
  return { out, again, path: (name) => join(out, "toy", name) };
}

const snapshot = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), "utf8")]);

test("a last line torn at any point is run again, and a whole one is kept", async (t) => {
  const { again, path } = await finishedRun(t, toyStudy({ trial: () => ({ text: "é😀" }) }));
  const whole = readFileSync(path("trials.jsonl"));
  const lastLine = whole.lastIndexOf("\n", -2) + 1;
  for (const end of [lastLine + 1, whole.lastIndexOf("😀") + 2, whole.length - 2, whole.length - 1]) {
    writeFileSync(path("trials.jsonl"), whole.subarray(0, end));
    appendFileSync(path("grades.jsonl"), '{"id":"');
    await again();
    assert.equal(readFileSync(path("trials.jsonl"), "utf8").trim(), whole.toString().trim());
  }
  await again({ config: { items: 5 } });
  assert.equal(readLines(path("trials.jsonl")).length, 10);
  assert.equal(readLines(path("grades.jsonl")).length, 10);
});

test("CRLF and a byte-order mark are read, a deleted line is run again, and damage is named", async (t) => {
  const { again, path } = await finishedRun(t);
  const lines = readFileSync(path("trials.jsonl"), "utf8").split("\n");
  writeFileSync(path("trials.jsonl"), `\uFEFF${lines.toSpliced(2, 1).join("\r\n")}`);
  const stored = await again();
  assert.equal(stored.calls.length, 1);
  for await (const { grade, result } of stored.trials()) assert.equal(grade.length, result.text.length);

  writeFileSync(path("trials.jsonl"), lines.with(2, lines[2].slice(0, 30)).join("\n"));
  await assert.rejects(again(), /trials\.jsonl, line 3 is damaged/);
});

test("more items and repeats extend a run, to what one whole run gives", async (t) => {
  const { out, again } = await finishedRun(t);
  const config = { items: 6, repeats: 2 };
  assert.equal((await again({ config })).calls.length, 24 - 8);
  assert.equal((await again({ config })).calls.length, 0);
  const whole = await finishedRun(t, toyStudy(), { config });
  assert.deepEqual(...[out, whole.out].map((run) => byId(readLines(run, "toy", "trials.jsonl"))));
});

test("whatever would mix unlike trials is refused with the difference, and nothing changes", async (t) => {
  const { out, again } = await finishedRun(t);
  const before = snapshot(out);
  const model = (info) => ({ model: scriptedModel(echo, { info }) });
  const items = itemsOf(4).with(1, { id: "q1", n: 99 });
  const cases = [
    [{ config: { sampling: { temperature: 0.2 } } }, {}, /sampling\.temperature was 1, now 0\.2/],
    [{ config: { items: 2 } }, {}, /no longer has, such as item q2.*items was 4, now 2/],
    [model({ revision: "r2" }), {}, /model\.revision was "r1", now "r2"/],
    [model({ precision: "q8" }), {}, /model\.precision was "f32", now "q8"/],
    [
      model({ id: "other" }),
      { name: "sibling" },
      /another model's run: model\.id was "scripted", now "other"/,
    ],
    [{}, { version: 2 }, /version was 1, now 2/],
    [{}, { design: () => ({ factors: { mood: ["calm", "tense"] }, items }) }, /item q1: n was 1, now 99/],
    [{}, { trial: () => ({ text: "" }) }, /code of the trial has changed.*--keep-trials/],
    [{}, { prepare: () => 2 }, /code of prepare has changed.*--keep-trials/],
  ];
  for (const [options, changes, message] of cases) {
    await assert.rejects(again(options, toyStudy(changes)), { name: "UsageError", message });
  }
  assert.deepEqual(snapshot(out), before);
  assert.equal(existsSync(join(out, "sibling")), false);
  const kept = await again(
    { keepTrials: true, config: { items: 5 } },
    toyStudy({ trial: () => ({ text: "" }) }),
  );
  assert.equal(kept.manifest.counts.ok, 10);
});

test("another server or chat template under the same name is refused, unless the run recorded none", async (t) => {
  const served = (fingerprint) => ({ model: scriptedModel(echo, { info: { fingerprint } }) });
  const { again } = await finishedRun(t);
  await again(served({ server: "a", chatTemplate: "1" }));
  await assert.rejects(again(served({ server: "b", chatTemplate: "1" })), /model\.server was "a", now "b"/);
  await assert.rejects(again(served({ server: "a", chatTemplate: "2" })), /model\.chatTemplate was "1"/);
});

test("an edit to a file that the study imports is refused, and graded again if the trials are kept", async (t) => {
  const folder = scratch(t);
  const members = `name: "toy", design: () => ({ items: [{ id: "a" }] }), trial: () => ({ word }), grade: () => ({ word })`;
  writeFileSync(join(folder, "study.ts"), `import { word } from "./word";\nexport default { ${members} };`);
  const saying = (word) => {
    writeFileSync(join(folder, "word.ts"), `export const word = "${word}";`);
    return importStudy(join(folder, "study.ts"), {});
  };
  const { again, path } = await finishedRun(t, await saying("old"));
  await assert.rejects(again({}, await saying("new")), /A file that the study imports has changed/);
  await again({ keepTrials: true }, await saying("new"));
  assert.deepEqual(readLines(path("grades.jsonl"))[0].grade, { word: "new" });
});

test("after an edit elsewhere in the study's file, its trials are analysed again but not added to", async (t) => {
  const file = join(scratch(t), "study.ts");
  const saying = (word, ids) => {
    const members = `name: "toy", design: () => ({ items: [..."${ids}"].map((id) => ({ id })) }), trial: () => ({ word })`;
    writeFileSync(file, `const word = "${word}";\nexport default { ${members} };`);
    return importStudy(file, {});
  };
  const { again, path } = await finishedRun(t, await saying("old", "a"));
  await assert.rejects(again({}, await saying("new", "ab")), /The study's file has changed.*--keep-trials/);
  await again({}, await saying("new", "a"));
  // Analysing again must not make the new file pass for the one that wrote the trials.
  await assert.rejects(again({ config: {} }, await saying("new", "ab")), /The study's file has changed/);
  await again({ keepTrials: true }, await saying("new", "ab"));
  assert.deepEqual(
    readLines(path("trials.jsonl")).map(({ result }) => result.word),
    ["old", "new"],
  );
});

test("trials ignore a checkpoint's own sampling, and the manifest records what they used", async (t) => {
  const sampling = ({ generationConfig }) =>
    generationConfig === false ? { temperature: 0 } : { temperature: 0.6 };
  const model = scriptedModel((text, options) => ({ text, sampling: sampling(options) }));
  const { manifest } = await runStudy(toyStudy(), { model, out: scratch(t) });
  assert.deepEqual(manifest.sampling, [{ temperature: 0, thinking: false }]);
});

test("a newer format is refused", async (t) => {
  const { out, again, path } = await finishedRun(t);
  writeFileSync(path("manifest.json"), JSON.stringify({ format: 2 }));
  assert.throws(() => readRun(out), /format 2, but this version reads up to 1/);
  await assert.rejects(again(), /format 2/);
});

test("an artefact is fitted once, is there for analysis, and is checked by its hash", async (t) => {
  let fits = 0;
  const read = (folder) => readFileSync(join(folder, "dial.txt"), "utf8");
  const study = toyStudy({
    prepare: async ({ artefact }) =>
      read(await artefact("dials", (folder) => writeFileSync(join(folder, "dial.txt"), `fit ${++fits}`))),
    trial: ({ prepared }) => ({ text: prepared }),
    analyse: ({ artefact }) => ({ notes: [read(artefact("dials")), String(artefact("other"))] }),
  });
  const { again, path } = await finishedRun(t, study);
  const folder = path(join("artefacts", readdirSync(path("artefacts"))[0]));
  writeFileSync(join(folder, ".DS_Store"), "");
  const { manifest, notes } = await again({ config: { items: 5 } });
  assert.deepEqual(notes, ["fit 1", "undefined"]);
  assert.ok(readLines(path("trials.jsonl")).every(({ result }) => result.text === "fit 1"));
  assert.ok(folder.endsWith(`dials-${manifest.artefacts.dials.slice(0, 12)}`));

  writeFileSync(join(folder, "dial.txt"), "fit 9");
  await assert.rejects(again({ config: { items: 6 } }), /has changed since it was fitted/);
  assert.equal(fits, 1);
});

test("a fit that is interrupted leaves no artefact", async (t) => {
  const [out, stop] = [scratch(t), new AbortController()];
  const fit = (folder) => {
    writeFileSync(join(folder, "half"), "");
    stop.abort();
  };
  const study = toyStudy({ prepare: ({ artefact }) => artefact("dials", fit) });
  await assert.rejects(runStudy(study, { model: scriptedModel(), out, signal: stop.signal }), {
    name: "AbortError",
  });
  assert.deepEqual(readdirSync(join(out, "toy", "artefacts")), []);
  assert.deepEqual(readRun(out)[0].manifest.artefacts, {});
});

test("a shared beginning is computed once, even across starts", async (t) => {
  let drawn = 0;
  const study = toyStudy({
    outputs: { "table-1": { mood: "calm" } },
    design: () => ({ factors: { mood: ["calm", "tense"], round: [1, 2] }, items: itemsOf(3), repeats: 2 }),
    async trial({ shared, cell }) {
      const history = await shared("first", async ({ model }) => [(await model.generate(`${drawn++}`)).text]);
      history.push(cell.mood);
      return { text: history[0], turns: history.length };
    },
  });
  const { again, path } = await finishedRun(t, study, { only: "table-1" });
  assert.equal(readLines(path("trials.jsonl")).length, 12);
  assert.equal((await again()).calls.length, 0);
  const trials = readLines(path("trials.jsonl"));
  assert.deepEqual([trials.length, drawn], [24, 6]);
  assert.equal(new Set(trials.map(({ item, repeat, result }) => `${item} ${repeat} ${result.text}`)).size, 6);
  assert.ok(trials.every(({ result }) => result.turns === 2));
});

test("only runs what one output needs, and leaves out the outputs that it cannot fill", async (t) => {
  const table = (id) => ({ id, title: id, caption: "", columns: [{ key: "x" }], rows: [] });
  const study = toyStudy({
    contrasts: [TENSE],
    outputs: { "table-1": { mood: "calm" }, "table-2": {} },
    analyse: () => ({ tables: [table("table-1"), table("table-2")] }),
  });
  const { out, again, path } = await finishedRun(t, study, { only: ["table-1"] });
  assert.deepEqual(
    readLines(path("trials.jsonl")).map(({ cell }) => cell.mood),
    Array(4).fill("calm"),
  );
  assert.deepEqual(readdirSync(path("tables")), ["conditions.csv", "table-1.csv"]);
  assert.deepEqual(readRun(out)[0].claims, []);
  assert.match(readRun(out)[0].notes.join(" "), /4 of the design's 8 trials.*Left out.*tense, table-2/);

  const whole = await again();
  assert.deepEqual(
    [whole.calls.length, whole.tables.length, whole.claims.length, whole.notes],
    [4, 4, 1, []],
  );
  assert.equal((await again({ only: "table-1" })).tables.length, 4);
});

test("only runs a table on the items that it can pair, and not on all that one of its arms has", async (t) => {
  const design = () => [
    { factors: { mood: ["calm", "tense"] }, items: itemsOf(6) },
    { factors: { mood: ["rare"] }, items: itemsOf(2) },
  ];
  const lead = { treatment: { mood: "tense" }, control: { mood: "rare" } };
  const table = (id, row) => ({
    id,
    measure: TENSE.measure,
    by: { row: { row } },
    table: { title: id, caption: "" },
  });
  const contrasts = [table("lead", lead), table("mean", { where: { mood: "calm" }, only: { mood: "rare" } })];
  const study = toyStudy({ design, contrasts });
  const { again, path } = await finishedRun(t, study, { only: "lead" });
  const ran = () => readLines(path("trials.jsonl")).map(({ item, cell }) => `${cell.mood} ${item}`);
  assert.deepEqual(ran().sort(), ["rare q0", "rare q1", "tense q0", "tense q1"]);

  const both = await again({ only: "mean" });
  assert.deepEqual(ran().slice(4).sort(), ["calm q0", "calm q1"]);
  const sizes = (stored) => ["lead", "mean"].map((id) => tableOf(stored, id)[0].n);
  assert.deepEqual(sizes(both), [2, 2]);
  assert.deepEqual(sizes(await again()), [2, 2]);
});

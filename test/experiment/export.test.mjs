import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { exportRun } from "../../dist/experiment/export.js";
import { analyseStudy, readRun, runStudy } from "../../dist/experiment/index.js";
import { findStudy } from "../../dist/studies/find.js";
import { writeReport } from "../../dist/view/index.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { embeddedRun } from "../helpers/view-runs.mjs";
import { affectLab, runScript, scratch, toyStudy } from "./setup.mjs";

const STUDY = `
import { readFileSync, writeFileSync } from "node:fs";
export default {
  name: "mine",
  design: () => ({
    factors: { tone: ["hi", "hello"] },
    items: [0, 1, 2, 3].map((n) => ({ id: "q" + n, question: "licensed text " + n })),
  }),
  async prepare({ artefact }) {
    for (const name of ["small", "large"]) await artefact(name, (to) => writeFileSync(to + "/fit.txt", name));
  },
  async trial({ model, item, cell, shared }) {
    await shared("start", () => item.question);
    if (item.id === "q3" && cell.tone === "hi") throw new Error("broken");
    return { prompt: item.question, text: (await model.generate(cell.tone)).text + item.id };
  },
  grade: ({ item, result }) => ({ size: result.text.length + item.question.length }),
  contrasts: [{ id: "longer", measure: "size", treatment: { tone: "hello" }, control: { tone: "hi" } }],
  analyse: ({ artefact }) => ({ notes: [readFileSync(artefact("small") + "/fit.txt", "utf8")] }),
};`;

async function finishedRun(t) {
  const cwd = scratch(t);
  const [file, out, dest] = ["mine.ts", "run", "kept results"].map((name) => join(cwd, name));
  writeFileSync(file, STUDY);
  const [study, model] = [await findStudy(file), scriptedModel((text) => text)];
  await runStudy(study, { model, out });
  return { cwd, out, dest, study, model };
}

/** Every file under a folder, by its path. */
function contents(folder) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) =>
    statSync(join(folder, path)).isFile(),
  );
  return Object.fromEntries(
    paths.sort().map((path) => [path.split(sep).join("/"), readFileSync(join(folder, path))]),
  );
}

test("an export has no item text, and its tables and report rebuild byte for byte", async (t) => {
  const { cwd, out, dest } = await finishedRun(t);
  const flags = ["--omit", "large", "--drop", "prompt"];
  const { code, stderr } = await runScript("scripts/export-results.mjs", cwd, out, dest, ...flags);
  assert.equal(code, 0, stderr);
  const files = contents(dest);
  assert.deepEqual(
    Object.keys(files).map((path) => path.replace(/^mine\/|-\w{12}/g, "")),
    [
      ...["analysis.json", "artefacts/small/fit.txt", "claims.json", "grades.jsonl.gz", "manifest.json"],
      "trials.jsonl.gz",
    ],
  );
  for (const [path, bytes] of Object.entries(files)) {
    assert.doesNotMatch(String(path.endsWith(".gz") ? gunzipSync(bytes) : bytes), /licensed/, path);
  }
  assert.deepEqual(
    gunzipSync(files["mine/grades.jsonl.gz"]),
    readFileSync(join(out, "mine", "grades.jsonl")),
  );
  assert.deepEqual([...files["mine/trials.jsonl.gz"].subarray(4, 10)], [0, 0, 0, 0, 2, 255]);
  await exportRun(out, dest, { omit: ["large"], drop: ["prompt"] });
  assert.deepEqual(contents(dest), files);

  for (const name of ["analysis.json", "claims.json"]) rmSync(join(dest, "mine", name), { recursive: true });
  const again = await affectLab(
    cwd,
    "report",
    dest,
    "--reanalyse",
    "--study",
    "mine.ts",
    "--out",
    "page.html",
  );
  assert.deepEqual([again.code, again.stderr], [0, ""]);
  assert.deepEqual(contents(dest), files);
  assert.match(JSON.stringify(embeddedRun(join(cwd, "page.html")).trials), /helloq2/);
  assert.equal(readRun(dest)[0].claims[0].estimate.value, 3);
});

test("items and shared beginnings are kept on request, and the analysis has a line for each row", async (t) => {
  const { cwd, out, dest } = await finishedRun(t);
  await assert.rejects(exportRun(out, dest, { keep: ["item"] }), /It has: items, shared/);
  await exportRun(out, dest, { keep: ["items", "shared"], drop: ["prompt"] });
  await writeReport([dest], join(cwd, "page.html"));
  const { items, shared } = embeddedRun(join(cwd, "page.html"));
  assert.deepEqual([items[2].question, shared.length], ["licensed text 2", 4]);

  const lines = readFileSync(join(dest, "mine", "analysis.json"), "utf8").split("\n");
  const rows = lines
    .filter((line) => line.includes('"values"'))
    .map((line) => JSON.parse(line.replace(/,$/, "")));
  assert.deepEqual(
    rows,
    readRun(out)[0].tables.flatMap((table) => table.rows),
  );
});

test("an export is not run, regraded, or analysed without its parts", async (t) => {
  const { cwd, out, dest, study, model } = await finishedRun(t);
  const [folder] = await exportRun(out, dest, { omit: ["small"] });
  const files = contents(dest);
  const { code, stderr } = await affectLab(cwd, "run", "mine.ts", "--out", dest, "--model", "./no model");
  assert.equal(code, 2);
  assert.match(stderr, /is an export/);
  await assert.rejects(runStudy({ ...study, name: "other" }, { model, out: dest }), /is an export/);
  await assert.rejects(analyseStudy(study, folder, { regrade: true }), /lacks the items/);
  await assert.rejects(analyseStudy(study, folder), /needs the artefact small/);
  assert.deepEqual(contents(dest), files);

  rmSync(join(folder, "grades.jsonl.gz"));
  await assert.rejects(analyseStudy(study, folder), /holds 1 of its 8 trials/);
  writeFileSync(join(folder, "trials.jsonl.gz"), files["mine/trials.jsonl.gz"].subarray(0, 60));
  await assert.rejects(analyseStudy(study, folder), /trials\.jsonl\.gz cannot be read/);
});

test("exporting refuses a misspelt name, an unfinished run and a folder that it would destroy", async (t) => {
  const { out, dest } = await finishedRun(t);
  const files = contents(out);
  await assert.rejects(exportRun(out, dest, { omit: ["lagre"] }), /no artefact lagre\. It has: small, large/);
  await assert.rejects(exportRun(out, dest, { drop: ["promt"] }), /no result field promt/);
  await assert.rejects(exportRun(out, out), /is not an export, so it is not replaced/);
  assert.deepEqual(contents(out), files);
  const manifest = { ...JSON.parse(files["mine/manifest.json"]), analysed: false };
  writeFileSync(join(out, "mine", "manifest.json"), JSON.stringify(manifest));
  await assert.rejects(exportRun(out, dest), /Finish its run first/);
});

test("an export leaves out other people's text and the server's address, unless asked", async (t) => {
  const question = "A licensed question of some length?";
  const exported = async (changes, options) => {
    const [out, dest] = [scratch(t), scratch(t)];
    const study = toyStudy({
      design: () => ({ items: [{ id: "a", question }] }),
      trial: ({ item }) => ({
        text: `Solve: ${item.question}`,
        turns: [{ said: "theirs" }],
        quoted: "a passage",
      }),
      ...changes,
    });
    await runStudy(study, {
      model: scriptedModel(undefined, { info: { fingerprint: { server: "private" } } }),
      out,
    });
    await exportRun(out, dest, options);
    return Object.entries(contents(dest))
      .map(([path, bytes]) => (path.endsWith(".gz") ? gunzipSync(bytes) : bytes))
      .join();
  };
  const found = (text) =>
    ["licensed", "theirs", "a passage", "private", "Solve"].filter((word) => text.includes(word));
  assert.deepEqual(found(await exported({})), ["theirs", "Solve"]);
  assert.deepEqual(found(await exported({ quoted: ["text", "turns.said"] })), []);
  assert.deepEqual(found(await exported({ quoted: ["text"] }, { keep: ["quoted"] })), [
    "licensed",
    "theirs",
    "a passage",
    "Solve",
  ]);
});

test("an export that kept its items can be graded again", async (t) => {
  const [out, dest] = [scratch(t), scratch(t)];
  await runStudy(toyStudy(), { model: scriptedModel(), out });
  const [folder] = await exportRun(out, dest, { keep: ["items"] });
  const before = Object.keys(contents(dest));
  const stored = await analyseStudy(toyStudy({ grade: ({ item }) => ({ n: item.n }) }), folder, {
    regrade: true,
  });
  for await (const { item, grade } of stored.trials()) assert.equal(`q${grade.n}`, item);
  assert.deepEqual(Object.keys(contents(dest)), before);
});

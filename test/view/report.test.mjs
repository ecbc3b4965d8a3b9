import assert from "node:assert/strict";
import { appendFileSync, cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { JSDOM } from "jsdom";
import { writeReport as writeWithCode } from "../../dist/studies/results/index.js";
import { writeReport } from "../../dist/view/index.js";
import { agentRun, agentStudy } from "../helpers/view-agent.mjs";
import { embeddedRun, HOSTILE, sampleRun, scratchFolder } from "../helpers/view-runs.mjs";

const folder = scratchFolder();
const small = await sampleRun(join(folder, "small run"));
const file = join(folder, "out", "report.html");

const pageOf = (path) => new JSDOM(readFileSync(path, "utf8")).window.document;
const texts = (parent, selector) => [...parent.querySelectorAll(selector)].map((node) => node.textContent);

function editJson(path, edit) {
  writeFileSync(path, JSON.stringify(edit(JSON.parse(readFileSync(path, "utf8")))));
}

/** A copy of the small run without its figures, which makes a report quick to write. */
function copyOfRun(name) {
  const copy = join(folder, name);
  cpSync(small, copy, { recursive: true });
  editJson(join(copy, "tone", "analysis.json"), (analysis) => ({ ...analysis, figures: [] }));
  return copy;
}

test("a report opens with the claims, keeps text as text and refers to nothing outside itself", async () => {
  await writeReport([small], file);
  const page = pageOf(file);
  assert.equal(page.querySelector("h2").textContent, "Claims");
  assert.deepEqual(texts(page, ".verdict"), ["inconclusive", "not testable"]);
  // The mean of 18 / (14 + the length of each item's id).
  assert.match(
    page.querySelector(".claim").textContent,
    /Reported.*0\.98.*Measured on example\/small-model0\.939/,
  );
  assert.equal(page.querySelector("#injected"), null);
  assert.ok(texts(page, "th").includes(HOSTILE) && texts(page, "figcaption").includes(HOSTILE));
  assert.equal(page.querySelector("[src]"), null);
  for (const { hash } of page.querySelectorAll("a")) assert.ok(page.getElementById(hash.slice(1)), hash);
  assert.ok(!readFileSync(file, "utf8").includes(folder), "the report names no path of the machine");
});

test("a number links to exactly the trials behind it, failed ones included", async () => {
  await writeReport([copyOfRun("links")], file);
  const { trials, selections } = embeddedRun(file);
  const buttons = [...pageOf(file).querySelectorAll("button")];
  const behind = (text) => {
    const { selection } = buttons.find((button) => button.textContent === text).dataset;
    return selections[selection].shown.map((index) => trials[index]);
  };
  assert.deepEqual(
    behind("3.45").map(({ cell }) => cell),
    Array(4).fill({ axis: "valence", method: "SAE dial", level: 9 }),
  );
  assert.deepEqual(
    behind("2 failed").map(({ error }) => error.includes(HOSTILE)),
    [true, true],
  );
  assert.equal(behind("168 trials").length, 168);
});

test("the answer comes first, a cell has its own link, and a reported cell has none", async () => {
  const runs = [
    await agentRun(join(folder, "agent a"), "x/one"),
    await agentRun(join(folder, "agent b"), "x/two"),
  ];
  await writeWithCode(runs, file, { studies: [agentStudy] });
  const page = pageOf(file);
  assert.equal(
    page.querySelector("#claims h3 + p").textContent,
    "x/one: Kind words shorten an episode by 2 calls.",
  );
  const table = page.getElementById("agent.table.calls");
  assert.equal(table.querySelector("h3").textContent, "Calls by message (the paper's Table 2)");
  assert.deepEqual(texts(table.querySelector("tbody"), "td"), ["Calls", "33.2", "3.0 [2.5, 3.5]", "1.0"]);
  const behind = ({ dataset }) => {
    const { trials, selections, label } = embeddedRun(file, dataset.run);
    return [label, ...selections[dataset.selection].shown.map((i) => trials[i].cell.message).sort()].join();
  };
  assert.deepEqual([...table.querySelector("tbody").querySelectorAll("button")].map(behind), [
    "x/one,kind,kind,none,none",
    "x/one,none,none",
    "x/one,kind,kind",
  ]);
  const across = page.getElementById("agent.table.across.models").querySelectorAll("td:first-child button");
  assert.deepEqual([...across].map(behind), ["x/one,kind,kind", "x/two,kind,kind"]);
});

test("runs stand side by side under names that differ, and a gap is marked", async () => {
  const [first, second] = [copyOfRun("greedy"), copyOfRun("sampled")];
  editJson(join(second, "tone", "claims.json"), (claims) => claims.filter(({ primary }) => primary));
  await writeReport([first, second, first], file);
  const [primary, exploratory] = pageOf(file).querySelectorAll(".claim");
  assert.deepEqual(texts(primary, ".compare .role"), [
    "Reported",
    "Measured on example/small-model (greedy)",
    "Measured on example/small-model (sampled)",
  ]);
  assert.match(exploratory.textContent, /not testable.*Not in this run/);
});

test("100,000 trials give a bounded report whose samples are fair and say that they are samples", async () => {
  const run = copyOfRun("large");
  const path = join(run, "tone", "trials.jsonl");
  rmSync(path);
  rmSync(join(run, "tone", "grades.jsonl"));
  const trial = (i) => ({
    ...{ id: `t${i}`, item: "walk", repeat: i, status: "ok", result: { text: "word ".repeat(80) } },
    cell: { axis: "valence", method: "SAE dial", level: i === 77_777 ? -9 : 3 * (i % 4) },
  });
  for (let from = 0; from < 100_000; from += 10_000) {
    appendFileSync(
      path,
      Array.from({ length: 10_000 }, (_, i) => `${JSON.stringify(trial(from + i))}\n`).join(""),
    );
  }
  await writeReport([run], file);

  assert.ok(statSync(file).size < 5e6);
  assert.match(readFileSync(file, "utf8"), /a sample: 5,00\d of 100,000 trials/);
  const { trials, selections } = embeddedRun(file);
  const at = (level) => selections.find(({ filter }) => filter.method && filter.level === level);
  assert.deepEqual(
    at(-9).shown.map((index) => trials[index].id),
    ["t77777"],
  );
  assert.equal(at(9).count, 25_000);
  const late = at(9).shown.filter((index) => trials[index].repeat >= 50_000).length / at(9).shown.length;
  assert.ok(Math.abs(late - 0.5) < 0.06, `${late} of the sample is from the run's second half`);
});

test("very long transcripts and tables are cut, and say so", async () => {
  const run = copyOfRun("long");
  const path = join(run, "tone", "trials.jsonl");
  writeFileSync(path, readFileSync(path, "utf8").replace("example/small-model on", "long ".repeat(200_000)));
  editJson(join(run, "tone", "analysis.json"), (analysis) => {
    const table = analysis.tables.find(({ id }) => id === "means");
    return { ...analysis, tables: [{ ...table, rows: Array(2000).fill(table.rows[0]) }] };
  });
  await writeReport([run], file);
  const page = readFileSync(file, "utf8");
  assert.ok(page.length < 600_000);
  assert.match(page, /\[\d+ more characters in the run folder\]/);
  assert.match(page, /The first 500 of 2,000 rows\. The command affect-lab figures writes them all/);
});

test("a folder that is not a run is refused, and nothing is written", async () => {
  const out = join(folder, "none.html");
  await assert.rejects(writeReport([], out), { name: "UsageError" });
  await assert.rejects(writeReport([small, join(folder, "absent")], out), /absent: no such folder/);
  assert.ok(!existsSync(out));
});

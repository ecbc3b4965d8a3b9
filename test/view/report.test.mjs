import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { JSDOM } from "jsdom";
import { writeReport as writeWithCode } from "../../dist/studies/results/index.js";
import { writeReport } from "../../dist/view/index.js";
import { agentRun, agentStudy } from "../helpers/view-agent.mjs";
import { controlledRun, embeddedRun, HOSTILE, sampleRun, scratchFolder } from "../helpers/view-runs.mjs";

const folder = scratchFolder();
const small = await sampleRun(join(folder, "small run"));
const file = join(folder, "out", "report.html");

const pageOf = (path) => new JSDOM(readFileSync(path, "utf8")).window.document;
const texts = (parent, selector) => [...parent.querySelectorAll(selector)].map((node) => node.textContent);

/** The trials that a number's link opens, and the label of their run. */
function behind({ hash }) {
  const [, run, selection] = hash.split(".");
  const { trials, selections, label } = embeddedRun(file, run);
  return { label, trials: selections[selection].shown.map((index) => trials[index]) };
}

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

test("a report opens with a sentence and a figure, keeps text as text and refers to nothing outside itself", async () => {
  await writeReport([small], file);
  const page = pageOf(file);
  const opening = page.querySelector("section");
  assert.match(
    texts(opening, ".answer").join(),
    /^On small-model, the claim “The valence dial.*” is inconclusive\./,
  );
  assert.equal(opening.querySelectorAll("report-plot").length, 1);
  assert.deepEqual(texts(page, ".study > .claim > .compare .verdict"), ["inconclusive"]);
  assert.deepEqual(texts(page, "details:not([open]) > .claim > .compare .verdict"), ["not testable"]);
  const signs = [...page.querySelectorAll(".key .verdict")].map(({ dataset }) => dataset.sign);
  assert.equal(new Set(signs).size, 7);
  // The mean of 18 / (14 + the length of each item's id).
  assert.match(
    page.querySelector(".claim").textContent,
    /Measured on example\/small-modelinconclusive0\.939.*Reported.*0\.98/,
  );
  assert.equal(page.querySelector("#injected"), null);
  assert.ok(texts(page, "th").includes(HOSTILE) && texts(page, "figcaption").includes(HOSTILE));
  assert.equal(page.querySelector("[src]"), null);
  for (const { hash } of page.querySelectorAll('a:not([href^="#trials."])'))
    assert.ok(page.getElementById(hash.slice(1)), hash);
  assert.ok(!readFileSync(file, "utf8").includes(folder), "the report names no path of the machine");
});

test("a number links to exactly the trials behind it, failed ones included", async () => {
  await writeReport([copyOfRun("links")], file);
  const links = [...pageOf(file).querySelectorAll("a")];
  const under = (text) => behind(links.find((link) => link.textContent === text)).trials;
  assert.deepEqual(
    under("3.45").map(({ cell }) => cell),
    Array(4).fill({ axis: "valence", method: "SAE dial", level: 9 }),
  );
  assert.deepEqual(
    under("2 failed").map(({ error }) => error.includes(HOSTILE)),
    [true, true],
  );
  assert.equal(under("168 trials").length, 168);
});

test("a claim leads to a table with its own number and its control arm, and to each condition's trials", async () => {
  await writeReport([await controlledRun(join(folder, "controlled"))], file);
  const page = pageOf(file);
  const sheet = page.getElementById(page.querySelector("#overview .open").hash.slice(1));
  assert.match(sheet.querySelector("h2").textContent, /^is right is higher with mood = calm/);
  const rows = [...sheet.querySelectorAll("tbody tr")].map((row) => texts(row, "td").slice(0, 3).join(" | "));
  assert.deepEqual(rows.slice(0, -1), [
    "words = ordered, mood = calm | 1 | Added",
    "words = ordered, mood = tense | 0.500 | Subtracted",
    "words = shuffled, mood = calm | 0.750 | Control arm, subtracted",
    "words = shuffled, mood = tense | 0.500 | Control arm, added",
    "Without the control arm | 0.500 | –",
  ]);
  assert.match(rows.at(-1), /^Estimate \| 0\.250 \[/);
  const { selection, columns } = sheet.querySelector("[data-selection]").dataset;
  const { trials, selections } = embeddedRun(file);
  assert.deepEqual(
    selections[selection].sides
      .slice(0, columns)
      .map((side) => side.map((i) => `${trials[i].cell.mood} ${trials[i].cell.words}`)),
    ["calm ordered", "tense ordered", "calm shuffled"].map((condition) => Array(4).fill(condition)),
  );
  assert.doesNotMatch(page.querySelector("main").textContent, /calm-helps|isRight/);
});

test("rounding dust in a stored estimate is shown as zero", async () => {
  const run = copyOfRun("dust");
  const estimate = { value: -6.5e-19, low: -0.3, high: 0.3, level: 0.95, n: 16, unit: "in plan validity" };
  editJson(join(run, "tone", "claims.json"), (claims) => claims.map((claim) => ({ ...claim, estimate })));
  await writeReport([run], file);
  const shown = texts(pageOf(file), ".claim").join();
  assert.match(shown, /inconclusive0 in plan validity/);
  assert.doesNotMatch(shown, /e-19/);
});

test("the answer comes first, a cell has its own link, and a reported cell has none", async () => {
  const runs = [
    await agentRun(join(folder, "agent a"), "x/one"),
    await agentRun(join(folder, "agent b"), "x/two"),
  ];
  await writeWithCode(runs, file, { studies: [agentStudy] });
  const page = pageOf(file);
  assert.equal(
    page.querySelector("#overview .answer").textContent,
    "x/one: Kind words shorten an episode by 2 calls.",
  );
  const table = page.getElementById("agent.table.calls");
  assert.equal(table.querySelector("summary").textContent, "Table: Calls by message (the paper's Table 2)");
  assert.deepEqual(texts(table.querySelector("tbody"), "td"), ["Calls", "33.2", "3.0 [2.5, 3.5]", "1.0"]);
  const conditions = (link) => {
    const { label, trials } = behind(link);
    return [label, ...trials.map(({ cell }) => cell.message).sort()].join();
  };
  assert.deepEqual([...table.querySelector("tbody").querySelectorAll("a")].map(conditions), [
    "x/one,kind,kind,none,none",
    "x/one,none,none",
    "x/one,kind,kind",
  ]);
  const across = page.getElementById("agent.table.across.models").querySelectorAll("td:first-child a");
  assert.deepEqual([...across].map(conditions), ["x/one,kind,kind", "x/two,kind,kind"]);
});

test("runs stand side by side under names that differ, and a gap is marked", async () => {
  const [first, second] = [copyOfRun("greedy"), copyOfRun("sampled")];
  editJson(join(second, "tone", "claims.json"), (claims) => claims.filter(({ primary }) => primary));
  await controlledRun(second);
  await writeReport([first, second, first], file, { order: ["tone", "absent"] });
  const page = pageOf(file);
  const [tone, mood] = texts(page, "#overview article");
  assert.doesNotMatch(tone, /Not run/);
  assert.match(mood, /Not run in: example\/small-model \(greedy\)\./);
  const [primary, exploratory] = page.querySelectorAll(".claim");
  assert.deepEqual(texts(primary, ".compare .role"), [
    "Measured on example/small-model (greedy)",
    "Measured on example/small-model (sampled)",
    "Reported",
  ]);
  assert.match(exploratory.textContent, /not testable.*Not in this run/);
});

test("a run too large to embed gives fair samples that keep pairs whole, and says that they are samples", async () => {
  const run = copyOfRun("large");
  rmSync(join(run, "tone", "grades.jsonl"));
  const trial = (i) => ({
    ...{ id: `t${i}`, item: `item ${i >> 1}`, repeat: 0, status: "ok", result: "word ".repeat(800) },
    cell: { axis: "valence", method: "SAE dial", level: i === 7777 ? 0 : i % 2 ? 9 : -9 },
  });
  const lines = Array.from({ length: 10_000 }, (_, i) => `${JSON.stringify(trial(i))}\n`);
  writeFileSync(join(run, "tone", "trials.jsonl"), lines.join(""));
  await writeReport([run], file);

  assert.match(readFileSync(file, "utf8"), /a sample: 4,\d{3} of 10,000 trials/);
  const { trials, selections } = embeddedRun(file);
  assert.ok(JSON.stringify(trials).length < 20.1e6);
  const rare = selections.find(({ filter }) => filter.method && filter.level === 0);
  assert.deepEqual(
    rare.shown.map((index) => trials[index].id),
    ["t7777"],
  );
  const { count, sides } = selections.find(({ filter }) => filter.length === 2);
  const [high, low] = sides.map((side) => side.map((index) => Number(trials[index].item.slice(5))));
  assert.equal(count, 9999);
  assert.deepEqual(
    high,
    low.filter((item) => item !== 7777 >> 1),
  );
  const late = high.filter((item) => item >= 2500).length / high.length;
  assert.ok(Math.abs(late - 0.5) < 0.04, `${late} of the sample is from the run's second half`);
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
  assert.match(JSON.stringify(embeddedRun(file).trials), /\[\d+ more characters in the run folder\]/);
  assert.match(page, /The first 500 of 2,000 rows\. The command affect-lab figures writes them all/);
});

test("a folder that is not a run is refused, and nothing is written", async () => {
  const out = join(folder, "none.html");
  await assert.rejects(writeReport([], out), { name: "UsageError" });
  await assert.rejects(writeReport([small, join(folder, "absent")], out), /absent: no such folder/);
  assert.ok(!existsSync(out));
});

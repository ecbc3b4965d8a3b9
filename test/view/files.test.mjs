import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "csv-parse/sync";
import { readStudy } from "../../dist/experiment/index.js";
import { writeReport } from "../../dist/studies/results/index.js";
import { figureFiles } from "../../dist/studies/results/figures.js";
import { findStudyFolders, resultsFolder } from "../../dist/studies/results/stored.js";
import { toLatex } from "../../dist/view/index.js";
import { makeSheet, syncFolder } from "../../dist/view/files/index.js";
import { affectLab } from "../experiment/setup.mjs";
import { agentRun, agentStudy } from "../helpers/view-agent.mjs";
import { scratchFolder } from "../helpers/view-runs.mjs";

const folder = scratchFolder();
const read = (...parts) => readFileSync(join(...parts), "utf8");
const PLACE = { study: { name: "s_1", title: "S" }, name: "m", heading: "M" };

const TEXTS = [
  "[1] 50% & $5_a #2 {b} \\c ~^",
  "* <b>a|b</b> [x](y)",
  "=1+1",
  "ρ ≥ −1 -- é 中 😀",
  "two\nlines",
];
const AWKWARD = {
  ...{ id: "awkward", title: "A & B", caption: TEXTS.join(" ") },
  columns: [
    { key: "text" },
    { key: "paper", reported: true, digits: 1 },
    { key: "p", digits: 2, interval: ["low", "high"] },
  ],
  rows: Array.from({ length: 100 }, (_, i) => ({
    values: { text: TEXTS[i % TEXTS.length], paper: 0.5, p: -1 / 3, low: null, high: 0.1 + 0.2 },
  })),
};
const awkward = (await makeSheet(PLACE, { tables: [AWKWARD], figures: [] })).files;

test("a table's text stays text in CSV, Markdown and LaTeX", () => {
  const records = parse(awkward.get("awkward.csv"));
  assert.deepEqual(records[0], ["text", "paper", "p", "low", "high"]);
  assert.deepEqual(records[3], ["'=1+1", "0.5", "-0.33333333", "", "0.3"]);
  assert.deepEqual([records[1][0], records[5][0]], [TEXTS[0], TEXTS[4]]);

  const lines = awkward.get("awkward.md").split("\n");
  assert.equal(lines[5], String.raw`| \* \<b\>a\|b\</b\> [x]\(y) | _0.5_ | −0.33 [–, 0.30] |`);
  assert.match(lines[8], /^\| two<br>lines \|/);

  const latex = awkward.get("awkward.tex");
  const first = String.raw`{[}1{]} 50\% \& \$5\_a \#2 \{b\} \textbackslash{}c \textasciitilde{}\textasciicircum{} & \textit{0.5}`;
  assert.ok(latex.includes(`\\midrule\n${first}`));
  // The 100 rows take 120 lines, and a page has 36.
  assert.deepEqual(
    [latex.match(/\\begin\{table\}/g).length, latex.match(/textit\{0\.5\}/g).length],
    [4, 100],
  );
});

const noTex = spawnSync("pdflatex", ["--version"]).error && "no pdflatex on PATH";
test("pdfLaTeX sets that table, and every stored one, within the page", { skip: noTex }, () => {
  const stored = findStudyFolders(resultsFolder()).flatMap((path) => readStudy(path).tables);
  const body = [awkward.get("awkward.tex"), ...stored.map((table) => toLatex(table))].join("\\clearpage\n");
  writeFileSync(
    join(folder, "all.tex"),
    `\\documentclass{article}\\usepackage{booktabs,graphicx}\\begin{document}\n${body}\\end{document}`,
  );
  const flags = ["-interaction=nonstopmode", "-halt-on-error", "all.tex"];
  const { status, stdout } = spawnSync("pdflatex", flags, { cwd: folder, encoding: "utf8" });
  assert.equal(status, 0, stdout.slice(-1500));
  assert.doesNotMatch(stdout, /Float too large/);
});

test("stale files go, while the user's own and edited ones stay", () => {
  const out = join(folder, "my paper");
  const files = (...paths) => new Map(paths.map((path) => [path, `${path}\n`]));
  syncFolder(out, files("a/old.csv", "b/other.csv", "a/crlf.md", "a/edited.tex", "a/kept.svg"));
  writeFileSync(join(out, "a", "mine.svg"), "mine");
  writeFileSync(join(out, "a", "edited.tex"), "edited");
  writeFileSync(join(out, "a", "crlf.md"), "a/crlf.md\r\n");
  const { mtimeMs } = statSync(join(out, "a", "kept.svg"));

  assert.throws(
    () => syncFolder(out, files("new.md", "a/mine.svg", "a/edited.tex")),
    /a\/mine\.svg, a\/edited\.tex\. Move them/,
  );
  assert.ok(!existsSync(join(out, "new.md")) && existsSync(join(out, "a", "old.csv")));
  syncFolder(out, files("a/kept.svg"));
  assert.deepEqual(readdirSync(join(out, "a")).sort(), ["edited.tex", "kept.svg", "mine.svg"]);
  assert.deepEqual(
    [read(out, "a", "edited.tex"), statSync(join(out, "a", "kept.svg")).mtimeMs],
    ["edited", mtimeMs],
  );
  assert.ok(existsSync(join(out, "b")));
  syncFolder(out, files("a/kept.svg"), { overwrite: true });
  assert.ok(!existsSync(join(out, "b")));
});

test("a list of files that is newer, or leads out of its folder, is refused", () => {
  const out = join(folder, "listed");
  mkdirSync(out);
  for (const [list, message] of [
    [{ format: 2 }, /newer version/],
    [{ format: 1, files: { "../all.tex": "0" } }, /is not a list of/],
  ]) {
    writeFileSync(join(out, "generated.json"), JSON.stringify(list));
    assert.throws(() => syncFolder(out, new Map()), message);
  }
});

test("a figure that needs a browser is named in the index, and the rest are drawn", async () => {
  const figure = { id: "cloud", title: "", caption: "", data: [{ type: "scatter3d" }], layout: {} };
  const { notes, figures } = await makeSheet(PLACE, { tables: [], figures: [figure] });
  assert.deepEqual(figures, []);
  assert.match(notes[0], /cloud is only in the report/);
});

test("a folder of runs gives a folder for each model, one across them, and an index whose links hold", async () => {
  const runs = join(folder, "runs");
  await agentRun(join(runs, "first"), "x/One");
  await agentRun(join(runs, "second"), "qwen3:8b");
  const compare = (stored) => ({ tables: agentStudy.compare(stored).tables });
  const { files } = await figureFiles([runs], "made", [{ ...agentStudy, compare }]);
  assert.equal(files.get("agent/across-runs/models.csv"), "model,calls\nx/One,1\nqwen3:8b,1\n");
  const index = files.get("README.md");
  assert.match(
    index,
    /\| Table 2 \| Calls by message \| .*agent\/one\/calls\.tex.*agent\/qwen3-8b\/calls\.tex/,
  );
  const linked = [...index.matchAll(/\]\((.*?)\)/g)].map(([, path]) => path);
  assert.deepEqual([...linked, "README.md"].sort(), [...files.keys()].sort());
});

test("the command writes into the run folder, and refuses what is not a finished run", async () => {
  const run = await agentRun(join(folder, "a run"), "x/one");
  const { code, stdout, stderr } = await affectLab(folder, "figures", "a run");
  assert.equal(code, 0, stderr);
  assert.match(stdout, /0 figures and 2 tables/);
  assert.match(
    read(run, "figures", "agent", "one", "calls.md"),
    /\| Calls \| _33\.2_ \| 3\.0 \[2\.5, 3\.5\] \| 1\.0 \|/,
  );

  await assert.rejects(figureFiles([join(folder, "absent")], ""), /no such folder/);
  await assert.rejects(figureFiles([join(run, "figures")], ""), /is not a run folder/);
  const manifest = join(run, "agent", "manifest.json");
  writeFileSync(manifest, JSON.stringify({ ...JSON.parse(read(manifest)), analysed: false }));
  await assert.rejects(figureFiles([run], ""), /has not been analysed/);
});

test("a second model's figures join the first's, and one of the same short name is refused", async () => {
  const results = [];
  for (const [i, model] of ["x/one", "x/two", "y/one"].entries()) {
    const run = await agentRun(join(folder, `model ${i}`), model);
    results.push(await affectLab(folder, "figures", run, "--out", "both"));
  }
  assert.deepEqual(
    results.map(({ code }) => code),
    [0, 0, 2],
  );
  assert.match(results[2].stderr, /holds the files of x\/one, not of y\/one/);
  const linked = [...read(folder, "both", "README.md").matchAll(/\]\((.*?)\)/g)].map(([, path]) => path);
  assert.ok(["one", "two"].every((model) => linked.includes(`agent/${model}/calls.csv`)));
  assert.ok(linked.every((path) => existsSync(join(folder, "both", path))));
});

test("the command writes the formats that are asked for, and renews those that are there", async () => {
  const run = await agentRun(join(folder, "formats"), "x/one");
  const written = async (format) => {
    const { code, stderr } = await affectLab(folder, "figures", run, "--format", format);
    return code
      ? stderr
      : readdirSync(join(run, "figures", "agent", "one")).filter((name) => /^calls/.test(name));
  };
  assert.deepEqual(await written("tex"), ["calls.tex"]);
  assert.deepEqual(await written("csv"), ["calls.csv", "calls.tex"]);
  assert.match(await written("docx"), /The formats are md, csv, tex, png, svg, pdf/);
});

test("a report replaces nothing but a page, and refuses a run that has lost a file", async () => {
  const run = await agentRun(join(folder, "fragile"), "x/one");
  const inStudy = (name) => join(run, "agent", name);
  const trials = read(inStudy("trials.jsonl"));
  await assert.rejects(writeReport(run, inStudy("trials.jsonl")), /is not a web page/);
  await assert.rejects(writeReport(run, inStudy("trials.jsonl.gz")), /among a study's own files/);
  assert.equal(read(inStudy("trials.jsonl")), trials);

  const page = join(run, "page.html");
  for (const name of ["claims.json", "analysis.json", "trials.jsonl"]) {
    renameSync(inStudy(name), inStudy("moved"));
    await assert.rejects(writeReport(run, page), new RegExp(`has lost its ${name}`));
    await assert.rejects(figureFiles([run], ""), /has lost its/);
    renameSync(inStudy("moved"), inStudy(name));
  }
  const claims = read(inStudy("claims.json"));
  renameSync(inStudy("trials.jsonl"), inStudy("moved"));
  assert.match((await affectLab(folder, "report", run, "--reanalyse")).stderr, /has lost its trials/);
  assert.equal(read(inStudy("claims.json")), claims);
});

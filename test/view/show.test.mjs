import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { Command } from "commander";
import { addKernelCommand } from "../../dist/cli/kernel.js";
import { cellJob, show, toFrame } from "../../dist/view/index.js";
import { progressBars } from "../../dist/view/notebook/bars.js";
import { inCell } from "../helpers/in-cell.mjs";
import { HOSTILE, scratchFolder } from "../helpers/view-runs.mjs";

const require = createRequire(import.meta.url);

const reply = {
  raw: "a b c",
  tokens: ["a", " b", " c"],
  readOuts: { entropy: [0, 1, 2], valence: [-4, 0, 2] },
};
const estimate = { value: 1.234, low: -0.5, high: null, level: 0.975, n: 24, unit: "SD" };
const claim = {
  statement: "Dials work.",
  primary: true,
  estimate,
  verdict: "inconclusive",
  reported: { text: "r = .98" },
};

test("outside a kernel, values are printed as text", (t) => {
  const log = t.mock.method(console, "log", () => {});
  show([{ name: "a", p: 0.00004 }, { name: "long", p: 12.345 }, { name: "none" }]);
  show(claim);
  show({ latent: 3, examples: [{ activation: 2, tokens: ["so", " glad"], activations: [1, 2] }] });
  show({ title: "Tone", data: [], layout: {} });
  assert.deepEqual(
    log.mock.calls.map((call) => call.arguments[0]),
    [
      "name       p\na     4.0e-5\nlong    12.3\nnone       –",
      "Claim: Dials work.\nReported: r = .98\nMeasured: 1.23 SD (97.5% interval −0.500 to ∞; 24 items)\nVerdict: inconclusive",
      "Latent 3\n       2  so« glad»",
      "[figure] Tone",
    ],
  );
  assert.equal(cellJob().signal, undefined);
});

test("tokens are shaded in proportion, in one colour for each sign", () => {
  const shades = (readOut) => inCell(reply, { readOut })[0]["text/html"].match(/rgba\(.*?\)(?=" title)/g);
  assert.deepEqual(shades(), ["rgba(213,94,0,0.30)", "rgba(213,94,0,0.60)"]);
  assert.deepEqual(shades("valence"), ["rgba(0,114,178,0.60)", "rgba(213,94,0,0.30)"]);
  assert.throws(() => show(reply, { readOut: "joy" }), /no read-out "joy"\. It has: entropy, valence/);
});

test("text stays text in every kind of output", () => {
  const table = {
    title: HOSTILE,
    caption: HOSTILE,
    columns: [{ key: HOSTILE }],
    rows: [{ values: { [HOSTILE]: HOSTILE } }],
  };
  const outputs = inCell([
    table,
    toFrame(table),
    { ...claim, statement: HOSTILE },
    { raw: HOSTILE, tokens: [], readOuts: {} },
    { raw: HOSTILE, tokens: [HOSTILE], readOuts: { [HOSTILE]: [1] } },
    { latent: 0, examples: [{ activation: 1, tokens: [HOSTILE], activations: [1] }] },
    { notes: [HOSTILE], claims: [], figures: [], tables: [] },
  ]);
  assert.equal(outputs.length, 7);
  for (const output of outputs) {
    assert.doesNotMatch(output["text/html"], /<img|<\/script|<!--/);
    assert.ok(output["text/html"].includes("&#60;img") && output["text/plain"].includes(HOSTILE));
  }
});

test("a long frame is cut and says so; a series keeps its index", () => {
  const frame = toFrame(Array.from({ length: 1200 }, (_, n) => ({ n })));
  assert.equal(inCell(frame, { rows: 2 })[0]["text/plain"], "n\n0\n1\nThe first 2 of 1,200 rows.");
  assert.match(inCell(frame.max({ axis: 0 }))[0]["text/plain"], /\nn +1199$/);
});

test("a figure with no static picture is still sent to Plotly, and says what it lacks", () => {
  const [plot, note] = inCell({ data: [{ type: "scatter3d" }], layout: {} });
  assert.deepEqual(Object.keys(plot), ["application/vnd.plotly.v1+json", "text/plain"]);
  assert.match(note["text/plain"], /^No static picture: A "scatter3d" trace needs a browser/);
});

test("a figure in a cell keeps the user's customdata, but not its links to trials", () => {
  const data = [
    [null, { filter: { arm: "dial" } }],
    [{ name: "a" }, "b"],
  ].map((customdata) => ({ y: [1, 2], customdata }));
  const shown = inCell({ data, layout: {} })[0]["application/vnd.plotly.v1+json"].data;
  assert.deepEqual(
    shown.map(({ customdata }) => customdata),
    [undefined, data[1].customdata],
  );
});

test("a selection from a study's frame keeps its title and headings", () => {
  const columns = [
    { key: "arm", label: "Arm" },
    { key: "gain", label: "Gain, points", digits: 1, interval: ["low", "high"] },
    { key: "low" },
    { key: "high" },
  ];
  const rows = [1, 5].map((gain) => ({ values: { arm: `a${gain}`, gain, low: gain - 1, high: gain + 1 } }));
  const frame = toFrame({ title: "Gains", caption: "Planted.", columns, rows });
  const words = (value) => inCell(value)[0]["text/plain"].replace(/\s+/g, " ");
  const last = "Gains Arm Gain, points a5 5.0 [4.0, 6.0] Planted.";
  assert.equal(words(frame.query(frame.gain.gt(2))), last);
  assert.equal(words(frame.sortValues("gain", { ascending: false }).head(1)), last);
  assert.equal(words(frame.loc({ columns: ["gain"] })), "Gains Gain, points 1.0 5.0 Planted.");
  assert.doesNotMatch(words(frame.addColumn("own", [0, 0])), /Planted/);
});

test("a grouping and a fit of preferences are tables", () => {
  const words = (value) => inCell(value).map((output) => output["text/plain"].replace(/\s+/g, " "));
  const frame = toFrame(["b", "a", "b"].map((arm, x) => ({ arm, x })));
  assert.deepEqual(words(frame.groupby(["arm"])), ["arm Rows in the group a 1 b 2"]);
  const fit = { rho: 0.5, se: { rho: 0.25 }, intervals: { rho: [0, 1] }, n: 9, warnings: ["Few."] };
  assert.deepEqual(words(fit), ["Parameter Estimate SE 95% interval n rho 0.500 0.250 0 to 1 9", "Few."]);
});

test("the time left counts only what this start has done, and quick tasks get no bar", (t) => {
  t.mock.timers.enable({ apis: ["setTimeout", "Date"] });
  const drawn = [];
  const { onProgress, end } = progressBars(({ data }) => drawn.push(data["text/plain"]));
  for (let i = 0; i < 1000; i++) onProgress({ task: "Quick", done: i % 2, total: 1, unit: "texts" });
  for (const [wait, done] of [
    [0, 50],
    [10_000, 60],
    [50, 61],
    [50, 100],
  ]) {
    t.mock.timers.tick(wait);
    onProgress({ task: "Running", done, total: 100, unit: "trials" });
  }
  end(false);
  assert.deepEqual(drawn, ["Running: 50/100 trials", "Running: 100/100 trials in 10 s"]);
  onProgress({ task: "Resumed", done: 50, total: 100, unit: "trials" });
  t.mock.timers.tick(400);
  t.mock.timers.tick(9600);
  onProgress({ task: "Resumed", done: 60, total: 100, unit: "trials" });
  assert.match(drawn.at(-1), /Resumed: 60\/100 trials, about 40 s left$/);
});

test("kernel install writes a kernel that starts our launcher with this Node", (t) => {
  t.mock.method(console, "log", () => {});
  const prefix = scratchFolder();
  const program = new Command();
  addKernelCommand(program);
  program.parse(["kernel", "install", "--prefix", prefix], { from: "user" });
  const { argv } = JSON.parse(
    readFileSync(join(prefix, "share", "jupyter", "kernels", "affect-lab", "kernel.json"), "utf8"),
  );
  assert.deepEqual(argv, [process.execPath, require.resolve("../../bin/kernel.cjs"), "{connection_file}"]);
});

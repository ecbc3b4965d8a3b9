import assert from "node:assert/strict";
import { test } from "node:test";
import { decode as decodePng } from "fast-png";
import { barFigure, narrowLayout, treeFigure } from "../../dist/view/figure/index.js";
import { smallPng } from "../../dist/view/picture/index.js";
import { parseSvg, textWidth } from "../../dist/view/picture/font.js";
import { curveFigure, estimateFigure, heatmapFigure, themed, toPng, toSvg } from "../../dist/view/index.js";
import { MARKUP, sampleFigures, TREE, treeRows } from "../helpers/view-figures.mjs";

const [dose, matrix] = sampleFigures();

test("curves are sorted along x, with uneven intervals, gaps and their trials", () => {
  const rows = [
    { values: { dial: 9, y: 4, low: 3.5, high: 6 }, filter: { dial: 9 } },
    { values: { dial: -9, y: 1, low: 0, high: 1.25 }, filter: { dial: -9 } },
    { values: { dial: 0, y: NaN, low: null, high: null } },
  ];
  const [curve] = curveFigure({ rows }, { x: "dial", y: "y", low: "low", high: "high" }).data;
  assert.deepEqual(
    [curve.x, curve.y],
    [
      [-9, 0, 9],
      [1, null, 4],
    ],
  );
  assert.deepEqual(
    [curve.error_y.arrayminus, curve.error_y.array],
    [
      [1, null, 0.5],
      [0.25, null, 2],
    ],
  );
  assert.deepEqual(curve.customdata, [{ filter: { dial: -9 } }, null, { filter: { dial: 9 } }]);
});

test("the interval of one measure is not drawn on another", () => {
  const [curve] = curveFigure([{ x: 0, tone: 1, low: 0, high: 2, words: 40 }], { x: "x", y: "words" }).data;
  assert.deepEqual([curve.error_y.array, curve.error_y.arrayminus], [[null], [null]]);
});

test("a series has one look and one legend entry over all panels, and controls lie beneath it", () => {
  const prompts = dose.data.filter(({ name }) => name === "Prompt");
  assert.deepEqual(
    prompts.map(({ xaxis, showlegend }) => [xaxis, showlegend]),
    [
      ["x", true],
      ["x2", false],
      ["x3", false],
    ],
  );
  assert.equal(new Set(prompts.map(({ line }) => line.color)).size, 1);
  const modes = dose.data.filter(({ xaxis }) => xaxis === "x2").map(({ fill, mode }) => fill ?? mode);
  assert.deepEqual(modes, ["toself", ...Array(4).fill("lines"), "lines+markers", "lines+markers"]);
});

test("a control that names a panel is drawn only there", () => {
  const rows = ["a", "b"].map((panel) => ({ panel, x: 0, y: 0 }));
  const band = { name: "Random", rows: [0, 1].map((x) => ({ panel: "b", x, low: -x, high: 2 * x })) };
  const bands = curveFigure(rows, { x: "x", y: "y", panel: "panel", band }).data.filter(({ fill }) => fill);
  assert.deepEqual(
    bands.map(({ xaxis, x }) => [xaxis, x]),
    [["x2", [0, 1, 1, 0]]],
  );
});

test("a heatmap puts each row in its cell, keeps labels as text and centres its colours on zero", () => {
  const rows = [
    { a: "01", b: "p", v: -1 },
    { a: "02", b: "q", v: 3 },
    { a: "02", b: "p", v: -0.001 },
  ];
  const {
    data: [trace],
    layout,
  } = heatmapFigure(rows, { x: "a", y: "b", value: "v" });
  assert.deepEqual(trace.z, [
    [-1, -0.001],
    [null, 3],
  ]);
  assert.deepEqual(trace.text, [
    ["−1.00", "0.00"],
    ["", "3.00"],
  ]);
  assert.deepEqual([trace.zmin, trace.zmax, layout.xaxis.ticktext], [-3, 3, ["01", "02"]]);
});

test("rows that cannot make the figure are refused by name, and no rows say so", () => {
  const rows = [
    { x: 1, y: 2, word: "two" },
    { x: 1, y: 3, word: "three" },
  ];
  assert.throws(() => curveFigure(rows, { x: "x", y: "z" }), /no column "z"\. They have: x, y, word/);
  assert.throws(() => curveFigure(rows, { x: "y", y: "word" }), /"word" must hold numbers/);
  assert.throws(() => curveFigure(rows, { x: "x", y: "y" }), /two rows at x = 1/);
  assert.throws(() => heatmapFigure(rows, { x: "x", y: "x", value: "y" }), /Two rows have x = 1/);
  assert.equal(estimateFigure([], { label: "x", value: "y" }).layout.annotations[0].text, "No data");
});

test("theming leaves the stored figure, and Plotly's own templates, as they were", () => {
  const before = structuredClone(matrix);
  assert.equal(themed(matrix).data[0].texttemplate, "%{text}");
  assert.deepEqual(matrix, before);
});

test("text is measured with Arial's published widths", () => {
  // In thousandths of an em, from the font metrics of Helvetica: H 722, o 556, space 278, m 833; bold o 611.
  assert.ok(Math.abs(textWidth("Ho m", false) - 2.389) < 0.003);
  assert.ok(Math.abs(textWidth("o", true) - 0.611) < 0.003);
});

test("a picture shows labels as written, even those of a figure made by hand", () => {
  const svg = toSvg({
    data: [{ type: "bar", x: [MARKUP, "bell\u0007"], y: [1, 2] }],
    layout: { yaxis: { title: { text: MARKUP } } },
  });
  const decode = (text) => text.replace(/&#(\d+);|&amp;/g, (_, code = 38) => String.fromCharCode(code));
  const labels = [...svg.matchAll(/>([^<]+)<\/text>/g)].map(([, text]) => decode(text));
  assert.equal(labels.filter((label) => label === MARKUP).length, 2);
  assert.ok(labels.includes("bell\ufffd"));
});

test("a picture has the same bytes each time, and a heatmap's cell has its colour", () => {
  const svg = toSvg(matrix);
  const png = toPng(matrix);
  assert.equal(toSvg(matrix), svg);
  assert.ok(parseSvg(svg, 2).render().asPng().equals(png));
  const { pixels } = parseSvg(svg).render();
  let strongest = 0;
  for (let i = 0; i < pixels.length; i += 4) if (pixels.readUInt32BE(i) === 0xe37c30ff) strongest++;
  assert.ok(strongest > 5000, `${strongest} pixels have the colour of the largest value`);
});

test("a heatmap too large for numbers has a picture too, unless it is smoothed", () => {
  const rows = Array.from({ length: 13 * 13 }, (_, i) => ({ x: i % 13, y: Math.floor(i / 13), value: i }));
  const { data, layout } = heatmapFigure(rows, { x: "x", y: "y", value: "value" });
  const [, cells] = toSvg({ data, layout }).match(/image\/svg\+xml;base64,([^"]*)/);
  assert.equal(atob(cells).match(/<path/g).length, 169);
  assert.throws(
    () => toSvg({ data: [{ ...data[0], zsmooth: "best" }], layout }),
    /smoothed heatmap needs a browser/,
  );
});

test("a WebGL figure is refused before drawing", () => {
  assert.throws(
    () => toSvg({ data: [{ type: "scatter3d" }], layout: {} }),
    /"scatter3d" trace needs a browser/,
  );
});

test("a reported value stands over its own bar, and a point links to its cell's trials in its run", () => {
  const rows = [
    { values: { at: "A", arm: "x", y: 1, paper: null }, filter: { at: "A" } },
    { values: { at: "B", arm: "y", y: 2, paper: 5 }, filter: {}, filters: { y: { at: "B" } }, run: 1 },
  ];
  const options = { label: "at", value: "y", series: "arm", reported: "paper" };
  const [first, second, reported] = barFigure({ rows }, options).data;
  assert.ok(first.x[0] < 0 && second.x[0] > 1);
  assert.deepEqual([reported.x, reported.y, reported.customdata], [second.x, [5], undefined]);
  assert.deepEqual(second.customdata, [{ filter: { at: "B" }, run: 1 }]);
  assert.throws(() => barFigure({ rows: [rows[0], rows[0]] }, options), /Two rows have at = A and arm = x/);
});

test("panels that are stacked for a phone each get the labels that they shared", () => {
  const rows = ["p", "q"].map((panel) => ({ panel, name: "n", value: 1 }));
  const { layout } = estimateFigure(rows, { label: "name", value: "value", panel: "panel" });
  assert.deepEqual(
    [layout.yaxis2.showticklabels, narrowLayout(layout).layout.yaxis2.showticklabels],
    [false, true],
  );
  assert.deepEqual(
    layout.shapes.map(({ xref, yref }) => `${xref}, ${yref}`),
    ["x, y domain", "x2, y2 domain"],
  );
});

test("a tree's nodes lie right of their parents and apart, and a node without a root is refused", () => {
  const { shapes, annotations } = treeFigure(treeRows, TREE).layout;
  const at = (start) => annotations.find(({ text }) => text.startsWith(start));
  assert.ok(at("Mentions").x < at("Costs").x && at("Costs").x < at("Gives").x);
  assert.equal(at("Mentions").y, (at("Costs").y + at("Keeps").y) / 2);
  const meet = (a, b) => a !== b && a.x0 < b.x1 && b.x0 < a.x1 && a.y0 < b.y1 && b.y0 < a.y1;
  assert.ok(shapes.length === 5 && !shapes.some((a) => shapes.some((b) => meet(a, b))));
  assert.throws(
    () => treeFigure([...treeRows, { id: "loop", up: "loop" }], TREE),
    /No root leads to the node loop/,
  );
});

test("a small PNG has nearly the colours of the full one, in half the room", async () => {
  const svg = toSvg(dose);
  const full = parseSvg(svg, 2).render();
  const small = await smallPng(svg, 2);
  const [{ data, palette }, { pixels }] = [decodePng(small), full];
  const off = data.filter((entry, i) =>
    palette[entry].some((level, c) => Math.abs(level - pixels[4 * i + c]) > 16),
  );
  assert.ok(off.length < data.length / 1000, `${off.length} pixels differ`);
  assert.ok(small.length < full.asPng().length / 2);
});

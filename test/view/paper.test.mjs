// What goes into a paper: frames in figures and in LaTeX, fonts, and PDF.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inflateSync } from "node:zlib";
import { textWidth } from "../../dist/view/picture/font.js";
import { facesOf } from "../../dist/view/picture/font-files.js";
import { barFigure, curveFigure, danfo, heatmapFigure, toFrame } from "../../dist/view/index.js";
import { toLatex, toPdf, toPng, toSvg } from "../../dist/view/index.js";
import { moreFigures, sampleFigures } from "../helpers/view-figures.mjs";
import { clashes, setLabels } from "../helpers/view-labels.mjs";

const TABLE = {
  ...{ id: "t", title: "Tone", caption: "Of 3 doses.", paper: "Table 1" },
  columns: [
    { key: "dose", label: "Dose & level" },
    { key: "tone", label: "Tone (SD)", digits: 1, interval: ["low", "high"] },
    ...[{ key: "low" }, { key: "high" }],
  ],
  rows: [0, 1, 2].map((dose) => ({ values: { dose, tone: dose - 1.25, low: dose - 2, high: dose } })),
};
const inFont = (figure, font) => ({ ...figure, layout: { ...figure.layout, font } });
const bodyOf = (latex) =>
  latex
    .match(/toprule\n([^]*)\\bottomrule/)[1]
    .trim()
    .split("\n");
const [, matrix] = sampleFigures();

test("a frame makes the figure that its table makes, and Danfo's own results can be drawn", () => {
  const options = { x: "dose", y: "tone", low: "low", high: "high" };
  assert.deepEqual(curveFigure(toFrame(TABLE), options), curveFigure(TABLE, options));

  const frame = new (danfo().DataFrame)([..."aabb"].map((arm, i) => ({ arm, score: i })));
  const [bars] = barFigure(frame.groupby(["arm"]).mean(), { label: "arm", value: "score_mean" }).data;
  assert.deepEqual(bars.y, [0.5, 2.5]);
  assert.throws(() => barFigure(frame, { label: "arm", value: "scor" }), /They have: arm, score/);
});

test("a study's frame goes to LaTeX with its headings, intervals and caption", () => {
  const latex = toLatex(toFrame(TABLE), { label: "tab:tone" });
  assert.equal(latex, toLatex(TABLE, { label: "tab:tone" }));
  assert.ok(latex.includes("\\caption{Tone (the paper's Table 1). Of 3 doses.}\\label{tab:tone}"));
  assert.deepEqual(bodyOf(toLatex(TABLE, { digits: 2 })).slice(0, 3), [
    "Dose \\& level & Tone (SD) \\\\",
    "\\midrule",
    "0 & $-$1.25 {[}$-$2.00, 0.00{]} \\\\",
  ]);
  assert.throws(() => toLatex(TABLE, { label: "a}\\input{b" }), /option label of toLatex/);
  assert.throws(() => toLatex([]), /no columns/);
});

test("any frame goes to LaTeX: gaps are dashes, and rows keep their names but not their numbers", () => {
  const frame = new (danfo().DataFrame)({ a_b: [1, NaN, 3] });
  assert.deepEqual(bodyOf(toLatex(frame.iloc({ rows: [1, 2] }))), [
    "a\\_b \\\\",
    "\\midrule",
    "– \\\\",
    "3 \\\\",
  ]);
  assert.ok(bodyOf(toLatex(frame.describe())).includes("mean & 2 \\\\"));
  assert.equal(toLatex(frame.column("a_b")), toLatex(frame));
  assert.doesNotMatch(toLatex(frame), /caption/);
});

test("an index of numbers is kept where it labels the rows, and only there", () => {
  for (const levels of [
    [-8, 0, 8],
    [0, 1, 2],
  ]) {
    const frame = toFrame(levels.map((level, i) => ({ level, v: 30 - 10 * i })));
    const cells = (data) =>
      bodyOf(toLatex(data))
        .filter((line) => line.endsWith("\\\\"))
        .map((line) => line.slice(0, -3).replace("$-$", "-"));
    const [low, middle, high] = levels;
    const byLevel = frame.setIndex({ column: "level", drop: true });
    const whole = ["level & v", `${low} & 30`, `${middle} & 20`, `${high} & 10`];
    assert.deepEqual(cells(frame.level.valueCounts()), ["level & count", ...levels.map((at) => `${at} & 1`)]);
    for (const same of [byLevel, byLevel.v, byLevel.add(0), frame.setIndex({ column: "level" })])
      assert.deepEqual(cells(same), whole);
    assert.deepEqual(cells(byLevel.sortValues("v").head(1)), ["level & v", `${high} & 10`]);
    assert.deepEqual(cells(byLevel.resetIndex()), ["v", "30", "20", "10"]);
    assert.deepEqual(cells(frame.query(frame.v.lt(30)).v.mul(2)), ["v", "40", "20"]);
    assert.deepEqual(curveFigure(byLevel, { x: "index", y: "v" }).data[0].x, levels);
    frame.sortValues("v", { inplace: true });
    assert.equal(cells(frame)[1], `${high} & 10`);
    frame.setIndex({ column: "level", drop: true, inplace: true });
    assert.equal(cells(frame)[1], `${high} & 10`);
  }
  const given = new (danfo().DataFrame)({ index: [5, 6] }, { index: [4, 8] });
  assert.equal(bodyOf(toLatex(given))[2], "4 & 5 \\\\");
});

test("twenty text labels can be read, on bars and on a heatmap", () => {
  const names = Array.from(
    { length: 20 },
    (_, i) => `${["disappointment", "quiet relief", "awe"][i % 3]} ${i}`,
  );
  const rows = names.map((name, value) => ({ name, value, row: "all" }));
  for (const figure of [
    barFigure(rows, { label: "name", value: "value" }),
    heatmapFigure(rows, { x: "name", y: "row", value: "value" }),
  ]) {
    const svg = toSvg(figure);
    assert.deepEqual(clashes(svg), []);
    assert.equal(setLabels(svg).filter(({ text }) => names.includes(text)).length, 20);
  }
});

test("a font and a size reach every label, which still has room", () => {
  const [bars, , ribbons, sizes, , , tree] = moreFigures();
  const byHand = {
    data: [{ type: "bar", name: "n", x: ["a"], y: [1], text: ["b"] }],
    layout: { title: { text: "T" }, showlegend: true, legend: { title: { text: "L" } } },
  };
  for (const figure of [matrix, bars, ribbons, sizes, tree, byHand]) {
    const svg = toSvg(inFont(figure, { family: "Arimo", size: 17 }));
    assert.deepEqual([...new Set(setLabels(svg).map(({ font }) => font))], ["17px Arimo"], figure.id);
    assert.deepEqual(clashes(svg), [], figure.id);
  }
  assert.match(
    toSvg({ ...tree, layout: { ...tree.layout, height: 300, font: { size: 17 } } }),
    /height="300"/,
  );
  assert.throws(() => toSvg(inFont(tree, { size: "9pt" })), /font\.size is a number/);
  assert.throws(() => toPng(inFont(tree, { family: "No Such Font" })), /"No Such Font" is not installed/);
});

function lacksTimes() {
  try {
    return !/Times|Liberation|Tinos/.test(facesOf("serif")[0].family);
  } catch {
    return true;
  }
}

test(
  "an installed font is measured, drawn and embedded",
  { skip: lacksTimes() && "no font like Times" },
  () => {
    // In thousandths of an em, from the font metrics of Times: H 722, o 500, space 250, m 778.
    assert.ok(Math.abs(textWidth("Ho m", false, "Times New Roman") - 2.25) < 0.003);
    // With no axes, only the letters can make two pictures differ.
    const layout = { width: 90, height: 60, xaxis: { visible: false }, yaxis: { visible: false } };
    const word = { data: [{ mode: "text", x: [0], y: [0], text: ["Word"] }], layout };
    const png = (family) => toPng(inFont(word, { family }));
    assert.ok(!png('"Times New Roman", sans-serif').equals(png("Arimo")));
    assert.ok(png("Unheard Of 4, serif").equals(png("serif")));
    assert.ok(png("No Such Font, sans-serif").equals(png("Arimo")));
    const fonts = toPdf(inFont(matrix, { family: "serif" }))
      .toString("latin1")
      .match(/(?<=BaseFont \/\w+\+)\S+/g);
    assert.ok(
      fonts.every((name) => /Times|LiberationSerif|Tinos/.test(name)),
      fonts.join(),
    );
  },
);

test("a PDF is one page of the figure's size, with text and cells as vectors, and the same bytes each time", () => {
  const pdf = toPdf({ ...matrix, layout: { ...matrix.layout, width: 400, height: 320 } });
  const source = pdf.toString("latin1");
  assert.match(source, /^%PDF-[^]*MediaBox \[0 0 300 240\][^]*%%EOF\n$/);
  assert.match(source, /\/FontFile2/);
  assert.doesNotMatch(source, /\/Subtype \/Image/);
  const drawing = [...source.matchAll(/\nstream\n([^]*?)\nendstream/g)]
    .map(([, bytes]) => inflateSync(Buffer.from(bytes, "latin1")).toString("latin1"))
    .join("\n");
  const colours = [...drawing.matchAll(/^(\S+) (\S+) (\S+) scn$/gm)].map((found) =>
    Buffer.from(found.slice(1).map((share) => Math.round(255 * share))).toString("hex"),
  );
  assert.ok(colours.includes("e37c30"), "the largest cell has the scale's last colour");
  assert.equal(drawing.match(/^BT$/gm).length >= 9 + 6, true, "nine numbers and six labels are text");
  assert.ok(toPdf(matrix).equals(toPdf(matrix)));
  assert.throws(() => toPdf(TABLE), /For a table, use toLatex/);
});

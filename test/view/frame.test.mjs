import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import { danfo, toFrame } from "../../dist/view/index.js";

test("importing the view loads no heavy library", () => {
  const loaded = Object.keys(createRequire(import.meta.url).cache);
  assert.deepEqual(
    loaded.filter((path) => /danfo|jsdom|resvg|plotly|tslab/.test(path)),
    [],
  );
});

test("a table becomes a real DataFrame that can be grouped and summarised", () => {
  const rows = [
    ["calm", 0.1],
    ["tense", 4],
    ["calm", 0.2],
  ].map(([mood, score]) => ({ values: { mood, score } }));
  const frame = toFrame({ columns: [{ key: "score" }, { key: "mood" }], rows });
  assert.ok(frame instanceof danfo().DataFrame);
  assert.deepEqual(frame.columns, ["score", "mood"]);
  assert.deepEqual(frame.groupby(["mood"]).col(["score"]).sum().values, [
    ["calm", 0.1 + 0.2],
    ["tense", 4],
  ]);
});

test("values are matched by name, not by position, and a missing one is null", () => {
  const frame = toFrame([
    { a: 1, b: 2 },
    { b: 20, a: 10 },
    { b: 200, constructor: "x" },
  ]);
  assert.deepEqual(frame.values, [
    [1, 2, null],
    [10, 20, null],
    [null, 200, "x"],
  ]);
});

test("types come from every row, and a label that looks like a number stays text", () => {
  const rows = Array.from({ length: 30 }, (_, i) => ({
    id: `0${i}`,
    n: i,
    late: i < 29 ? i : "many",
    ok: i > 3,
  }));
  assert.deepEqual(toFrame(rows).dtypes, ["string", "int32", "string", "boolean"]);
});

test("a column named like one of the frame's members does not replace it", () => {
  const frame = toFrame([
    { mean: 1, values: 2, n: 3 },
    { mean: 3, values: 4, n: 5 },
  ]);
  assert.deepEqual(frame.values, [
    [1, 2, 3],
    [3, 4, 5],
  ]);
  assert.deepEqual(frame.mean({ axis: 0 }).values, [2, 3, 4]);
  assert.deepEqual(
    [frame.column("mean").values, frame.n.values],
    [
      [1, 3],
      [3, 5],
    ],
  );
  assert.deepEqual(frame.head(1).values, [[1, 2, 3]]);
});

test("an empty table keeps its columns; what is not a table, or needs a part left out, is refused", () => {
  assert.deepEqual(toFrame({ columns: [{ key: "a" }], rows: [] }).columns, ["a"]);
  for (const wrong of [undefined, "a,b", [1, 2], { a: [1] }])
    assert.throws(() => toFrame(wrong), { name: "UsageError" });
  assert.throws(() => toFrame([{ a: 1 }]).toExcel(), /cannot read or write Excel/);
});

// test/oracles/frames.py wrote it.
const pandas = JSON.parse(readFileSync(new URL("../fixtures/view/frames.json", import.meta.url), "utf8"));
/** NaN becomes null, as in pandas's JSON. */
const rounded = (values) =>
  JSON.parse(
    JSON.stringify(values, (_, value) => (typeof value === "number" ? Number(value.toFixed(9)) : value)),
  );

for (const gap of [null, NaN]) {
  test(`summaries, arithmetic, groups and orders are pandas's where a value is ${gap}`, () => {
    const frame = toFrame(pandas.rows.map((row) => ({ ...row, x: row.x ?? gap, y: row.y ?? gap })));
    const numbers = frame.loc({ columns: ["x", "y"] });
    const each = (summary) =>
      Object.fromEntries(Object.keys(pandas.grouped).map((name) => [name, summary(name).values]));
    const counts = frame.column("first").valueCounts();
    const { x, y } = frame;
    const swapped = frame.loc({ columns: ["y", "x"] });
    const operated = (name) => [
      ...[2, 0, y].map((other) => x[name](other)),
      ...[0, -3, swapped].map((other) => numbers[name](other)),
      ...[y, [0.1, 3]].map((other, axis) => numbers[name](other, { axis })),
    ];
    const valuesOf = (results) => results.map(({ values }) => values);
    const ours = {
      rows: pandas.rows,
      grouped: each((name) => frame.groupby(["first", "second"]).agg({ x: name })),
      byRow: each((name) => numbers[name]({ axis: 1 })),
      describe: frame.describe().values,
      cumSum: numbers.cumSum({ axis: 0 }).values,
      cumMin: frame.x.cumMin().values,
      ascending: frame.sortValues("x").index,
      descending: frame.y.sortValues({ ascending: false }).index,
      counts: Object.fromEntries(counts.index.map((label, i) => [label, counts.values[i]])),
      operations: Object.fromEntries(
        Object.keys(pandas.operations).map((name) => [name, valuesOf(operated(name))]),
      ),
      mapped: valuesOf([
        ...[y.abs(), numbers.abs(), y.round(0), numbers.div(8).round(2), x.maximum(y), x.minimum(2)],
        ...[numbers.diff(1), numbers.diff(-1, { axis: 0 }), numbers.pctChange(1), x.asType("float32")],
        ...[numbers.asType("x", "float32"), frame.nUnique(0), frame.first.ne("a"), frame.query(x.lt(3))],
      ]),
      places: [x.add(5).argMin(), x.sub(20).argMax(), ...x.argSort().values],
      unique: frame.column("first").nUnique(),
    };
    assert.deepEqual(rounded(ours), rounded(pandas));
    assert.deepEqual(frame.groupby(["first", "second"]).getGroup(["a", "b-c"]).y.values, [gap, -3]);
    frame.sortValues("x", { inplace: true });
    assert.deepEqual([frame.index, frame.x.values.slice(0, 2)], [pandas.ascending, [-1, 1]]);
  });
}

test("arithmetic works in place and on no rows, and refuses what does not fit", () => {
  const frame = toFrame(pandas.rows);
  const numbers = frame.loc({ columns: ["x", "y"] });
  assert.equal(numbers.add(0.1, { inplace: true }), undefined);
  assert.deepEqual([numbers.values[1], numbers.y.values[1]], [[1.1, NaN], NaN]);
  assert.deepEqual(toFrame({ columns: [{ key: "a" }], rows: [] }).add(1).values, []);
  assert.throws(() => frame.add(1), /"first" holds text/);
  assert.throws(() => frame.x.add(frame.second), /not the text "c"/);
  assert.throws(() => frame.x.lt([1, 2]), /list or series of 8/);
  assert.throws(() => frame.first.lt(3), /cannot compare "a-b" with 3/);
  assert.throws(() => toFrame([{ a: null }]).a.argMin(), /has no min/);
});

test("a misspelt key is refused", () => {
  assert.throws(() => toFrame(pandas.rows).groupby(["frist"]), /no column "frist".*Did you mean "first"/);
});

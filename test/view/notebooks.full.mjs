import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packagePath } from "../../dist/formats/paths.js";
import { scratchFolder } from "../helpers/view-runs.mjs";

// Outside the package, where neither "affect-lab" nor Node's types are installed.
const folder = scratchFolder();

const run = (...args) =>
  spawnSync(process.execPath, [packagePath("scripts", "notebooks.mjs"), ...args], { encoding: "utf8" });

function notebookOf(name, ...sources) {
  const cells = sources.map((source) => ({
    cell_type: "code",
    execution_count: null,
    metadata: {},
    outputs: [],
    source,
  }));
  const file = join(folder, `${name}.ipynb`);
  writeFileSync(file, JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 4 }));
  return file;
}

test("--write stores every kind of output", () => {
  const file = join(folder, "outputs.ipynb");
  copyFileSync(packagePath("test", "fixtures", "view", "outputs.ipynb"), file);
  const { status, stderr } = run("--write", file);
  assert.equal(status, 0, stderr);

  const [markdown, ...cells] = JSON.parse(readFileSync(file, "utf8")).cells;
  assert.equal(markdown.outputs, undefined);
  assert.deepEqual(
    cells.map((cell) => cell.execution_count),
    [1, 2, 3, 4, 5, 6],
  );
  const [, table, figure, tokens, progress, lines] = cells.map((cell) => cell.outputs);
  assert.match(table[0].data["text/html"].join(""), /<td[^>]*>3\.45<\/td>/);
  assert.deepEqual(table[1], { name: "stdout", output_type: "stream", text: ["3.45\n"] });
  assert.deepEqual(figure[0].data["application/vnd.plotly.v1+json"].data[0].y, [2.55, 3, 3.45]);
  assert.equal(Buffer.from(figure[0].data["image/png"], "base64").toString("latin1", 1, 4), "PNG");
  assert.equal(tokens.length, 2);
  assert.deepEqual(progress, []);
  assert.equal(lines[0].text.length, 2000);
});

const FAILURES = {
  "a thrown error": [['console.log("fine")', 'throw new Error("planted")'], /code cell 2 [^]*Error: planted/],
  "a type error against our API": [
    ['import { loadModel } from "affect-lab";', "loadModel(7)"],
    /'number' is not assignable/,
  ],
  "a type error in a module cell": [
    ["/** @module m */\nexport const n: number = 'one';"],
    /'string' is not assignable/,
  ],
  "an unhandled rejection": [
    ['void Promise.reject(new Error("planted"));'],
    /UnhandledPromiseRejection: Error: planted/,
  ],
  "an early exit": [["process.exit(0)", "1"], /The kernel ended/],
};

for (const [name, [sources, message]] of Object.entries(FAILURES)) {
  test(`${name} fails the run and leaves the notebook as it was`, () => {
    const file = notebookOf(name, ...sources);
    const before = readFileSync(file, "utf8");
    const { status, stderr } = run("--write", file);
    assert.equal(status, 1);
    assert.match(stderr, message);
    assert.equal(readFileSync(file, "utf8"), before);
  });
}

test("a cell that never ends is stopped, and later notebooks are still tried", () => {
  const { status, stderr } = run(
    "--timeout",
    "1",
    notebookOf("endless", "for (;;);"),
    join(folder, "absent.ipynb"),
  );
  assert.equal(status, 1);
  assert.match(stderr, /did not answer within 1 s[^]*absent\.ipynb: no such file/);
  assert.equal(run("--writ").status, 2);
});

test("a shorthand property can name a variable from an earlier cell", () => {
  const file = notebookOf(
    "shorthand",
    "const model = 7;",
    "const size = 2; console.log(JSON.stringify({ model, in: { size } }));",
  );
  const { status, stderr } = run("--write", file);
  assert.equal(status, 0, stderr);
  assert.equal(
    [JSON.parse(readFileSync(file, "utf8")).cells[1].outputs[0].text].flat().join(""),
    '{"model":7,"in":{"size":2}}\n',
  );
});

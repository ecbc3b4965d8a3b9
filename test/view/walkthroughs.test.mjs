import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { packagePath } from "../../dist/formats/paths.js";

const read = (name) => readFileSync(packagePath("notebooks", name), "utf8");
const notebooks = readdirSync(packagePath("notebooks")).filter((name) => name.endsWith(".ipynb"));
const linksIn = (text) => [...text.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, path]) => path);

test("the index lists every notebook and no other", () => {
  assert.deepEqual(linksIn(read("README.md")).sort(), notebooks.sort());
});

for (const name of notebooks) {
  test(`${name} opens with its question, ends with something to try, and has no accidental formula`, () => {
    const { cells } = JSON.parse(read(name));
    const [first, last] = [cells[0], cells.at(-1)].map(({ source }) => source.join(""));
    assert.match(first, /^# .*\?\n/);
    assert.match(last, /^## (Exercises|Try)/m);
    const prose = cells.flatMap(({ cell_type: type, source }) => (type === "markdown" ? source : []));
    // Jupyter takes the words between two amounts for mathematics.
    assert.doesNotMatch(prose.join(""), /\$\d/);
  });

  test(`${name} is stored as it ran, and needs only what a user's project has`, () => {
    const { cells } = JSON.parse(read(name));
    const ofType = (type) => cells.filter((cell) => cell.cell_type === type);
    const textOf = (type) =>
      ofType(type)
        .flatMap(({ source }) => source)
        .join("");
    ofType("code").forEach((cell, i) => assert.equal(cell.execution_count, i + 1));
    const outputs = ofType("code").flatMap((cell) => cell.outputs);
    assert.ok(outputs.length > 0 && outputs.every(({ name }) => name !== "stderr"));
    for (const [, from] of textOf("code").matchAll(/ from "(.*)"/g))
      assert.match(from, /^(affect-lab$|node:)/);
    for (const path of linksIn(textOf("markdown")))
      assert.ok(existsSync(packagePath("notebooks", path)), path);
  });
}

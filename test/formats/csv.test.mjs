import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { toCsv } from "../../dist/formats/csv.js";

const cell = (value) => parse(toCsv(["a"], [[value]]))[1][0];

test("values are written as pandas and R read them", () => {
  const row = [-1.5, -1e-7, "-3", "01", true, null, NaN, -Infinity, [1, "a"], "x;y"];
  assert.equal(
    toCsv([..."abcdefghij"], [row]),
    'a,b,c,d,e,f,g,h,i,j\n-1.5,-1e-7,-3,01,TRUE,,,-Inf,"[1,""a""]","x;y"\n',
  );
});

test("text that a spreadsheet would run stays text, in headers too", () => {
  for (const text of ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\n=1", "＝1", "- a list item"]) {
    assert.equal(cell(text), `'${text}`);
  }
  assert.equal(toCsv(["=a"], []), "'=a\n");
});

test("any other text comes back unchanged from an independent parser", () => {
  const text = fc
    .string({ unit: fc.constantFrom(...'ab ,;"\r\n\té😀') })
    .filter((value) => !/^[\t\r]/.test(value));
  fc.assert(
    fc.property(text, (value) => cell(value) === value),
    { seed: 1 },
  );
});

test("a row of the wrong length is refused", () => {
  assert.throws(() => toCsv(["a", "b"], [[1, 2], [3]]), /Row 2 has 1 values for 2 columns/);
});

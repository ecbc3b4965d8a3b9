import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "csv-parse/sync";
import { sampleCorrelation } from "simple-statistics";
import { loadVadReader } from "../../dist/interpret/reader/index.js";

const { AFFECT_LAB_DATA } = process.env;
const path = AFFECT_LAB_DATA && join(AFFECT_LAB_DATA, "emobank", "emobank.csv");
const skip = !(path && existsSync(path)) && "EmoBank is not in AFFECT_LAB_DATA";

test("on EmoBank's test split the reader has the r that it states", { skip }, async (t) => {
  const rows = parse(readFileSync(path), { columns: true }).filter(({ split }) => split === "test");
  assert.equal(rows.length, 1000);
  const reader = await loadVadReader();
  t.after(() => reader.close());
  const scores = await reader.read(rows.map(({ text }) => text));
  for (const [name, least] of Object.entries({ valence: 0.62, arousal: 0.43, dominance: 0.34 })) {
    const rated = rows.map((row) => Number(row[name[0].toUpperCase()]));
    const read = scores.map((score) => score[name]);
    const r = sampleCorrelation(rated, read);
    assert.ok(r >= least, `${name}: r is ${r}`);
    assert.ok(Math.abs(r - reader.info.testR[name]) < 1e-4, `${name}: r is ${r}`);
  }
});

// Replies of ibm-granite/granite-4.0-350m (8-bit), recorded as test/oracles/task-transcripts.mjs does.
// `expected` is model-labelled: the answer that the reply gives, null for none, or for code its verdict.
// Each reply is stored with its item; the logic items here were asked as multiple choice.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { grade } from "../../dist/tasks/index.js";

const lines = readFileSync(new URL("../fixtures/tasks/transcripts.jsonl", import.meta.url), "utf8");
const transcripts = lines
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

test("a real model's replies are read as they were labelled", async () => {
  assert.ok(transcripts.length >= 60);
  for (const { item, expected, ...reply } of transcripts) {
    const { verdict, answer = null } = await grade(item, reply);
    assert.equal(item.kind === "code" ? verdict : answer, expected, item.id);
    if (expected === null) assert.equal(verdict, "invalid", item.id);
  }
});

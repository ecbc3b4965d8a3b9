// Replies of granite-4.0-350m and granite-3.3-2b-instruct (8-bit) to our own items, recorded much as
// test/oracles/task-transcripts.mjs does.
// `expected` is model-labelled: the answer that the reply gives, null for none, or for code its verdict.
// Each reply is stored with its item; the smaller model's logic items were asked as multiple choice.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { grade } from "../../dist/tasks/index.js";

const transcripts = ["transcripts", "transcripts-2b"]
  .flatMap((name) =>
    readFileSync(new URL(`../fixtures/tasks/${name}.jsonl`, import.meta.url), "utf8")
      .trim()
      .split("\n"),
  )
  .map((line) => JSON.parse(line));

test("a real model's replies are read as they were labelled", async () => {
  assert.ok(transcripts.length >= 60);
  for (const { item, expected, ...reply } of transcripts) {
    const { verdict, answer = null } = await grade(item, reply);
    assert.equal(item.kind === "code" ? verdict : answer, expected, item.id);
    if (expected === null) assert.equal(verdict, "invalid", item.id);
  }
});

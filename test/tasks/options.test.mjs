import assert from "node:assert/strict";
import { test } from "node:test";
import * as api from "../../dist/index.js";

const item = { id: "n", kind: "number", question: "How many?", answer: 3 };

test("a slip is refused inside columns, rubrics, programs and rules too", async () => {
  const rubric = { question: "Good?", options: [{ label: "Yes", valeu: 1 }, { label: "No" }] };
  const slips = [
    [() => api.loadTask("arithmetic", { cuont: 3 }), /Did you mean "count"/],
    [
      () => api.readTable("a.csv", { columns: { a: { type: "text", optinal: true } } }),
      /columns\.a\.optinal.*"optional"/,
    ],
    [
      () => api.readTable("a.csv", { columns: { text: { type: "text" } }, names: { txet: "b" } }),
      /Did you mean "text"/,
    ],
    [() => api.judge(undefined, {}, rubric), /Did you mean "value"/],
    [() => api.runSandboxed({ language: "javascript", code: "", test: "throw 1" }), /Did you mean "tests"/],
    [() => api.replay(undefined, [], { collapse: { attemps: 3 } }), /collapse\.attemps/],
    [() => api.grade("Answer: 3", item), /the item first/],
  ];
  for (const [slip, message] of slips)
    await assert.rejects(async () => slip(), { name: "UsageError", message });
});

test("promptFor can be mapped over items", () => {
  assert.match([item].map(api.promptFor)[0], /^How many\?\n\nThink step by step/);
});

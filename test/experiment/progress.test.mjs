import assert from "node:assert/strict";
import { test } from "node:test";
import { terminalProgress } from "../../dist/cli/progress.js";

/** What is written for a resumed task that does one trial a second, from 100 to 140. */
function written(output, options) {
  const pieces = [];
  let seconds = 0;
  const show = terminalProgress(
    { write: (text) => pieces.push(text), ...output },
    { now: () => seconds * 1000, ...options },
  );
  for (; seconds <= 40; seconds++)
    show({ task: "Running toy", done: 100 + seconds, total: 140, unit: "trials" });
  return pieces;
}

test("a log gets a few plain lines, with time left from this start's pace", () => {
  assert.deepEqual(written({}), [
    "Running toy: 100/140 trials\n",
    "Running toy: 115/140 trials, about 25 s left\n",
    "Running toy: 130/140 trials, about 10 s left\n",
    "Running toy: 140/140 trials in 40 s\n",
  ]);
});

test("a terminal gets one line that is redrawn and never wraps", () => {
  process.env.TERM = "xterm";
  const pieces = written({ isTTY: true, columns: 40 });
  assert.equal(pieces.length, 41);
  assert.ok(pieces.every((piece) => piece.startsWith("\r\u001b[2K") && piece.slice(5).trimEnd().length < 40));
  assert.equal(pieces.join("").split("\n").length, 2);
});

test("passing progress leaves nothing behind, and a log hears only of a task that lasts", () => {
  process.env.TERM = "xterm";
  const pieces = written({ isTTY: true }, { passing: true });
  assert.match(pieces.at(-2), /139\/140 trials/);
  assert.equal(pieces.at(-1), "\r\u001b[2K");
  assert.ok(!pieces.join("").includes("\n"));
  assert.deepEqual(written({}, { passing: true }), []);
  let calls = 0;
  assert.deepEqual(written({}, { passing: true, now: () => 2000 * calls++ }), [
    "Running toy: 130/140 trials, about 20 s left\n",
  ]);
});

test("a model's small files get no line, and its weights do", () => {
  const pieces = [];
  const show = terminalProgress({ write: (text) => pieces.push(text) });
  for (const [name, total] of Object.entries({ "config.json": 900, "model.safetensors": 7e8 }))
    show({ task: `Downloading ${name}`, done: 0, total, unit: "bytes" });
  assert.deepEqual(pieces, ["Downloading model.safetensors: 0/700 MB\n"]);
});

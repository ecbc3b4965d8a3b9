import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { test } from "node:test";
import { readRun } from "../../dist/experiment/index.js";
import { scratch } from "../experiment/setup.mjs";
import { runCli } from "../helpers/command.mjs";

/** What each first result must be able to find: the paper's effect, or else the study's own yardstick. */
const TO_FIND = {
  "first-e-steer": 1.5, // SD, less than prompting moves the tone
  "first-heart": 0.1077, // the paper's gain over self-reflection
  "first-relational": 0.22, // the paper's gap between the kind message and its notice
  "first-suva": 0.3, // the pass mark less a coin's score
};

test("start ends on one screen, with a well-powered result for each paper and no warning", async (t) => {
  const cwd = scratch(t);
  const { status, stdout, stderr } = await runCli(["start"], { cwd });
  assert.equal(status, 0, stderr);
  assert.doesNotMatch(stderr, /warn/i);
  assert.equal(new Set(stdout.match(/(?<=^(valence ..|unsteered) +)The canal was.*(\n {12}.*)*/gm)).size, 3);
  assert.ok(stdout.slice(stdout.indexOf("Measured on this machine")).split("\n").length <= 40, stdout);
  const report = resolve(cwd, /^Report: (.*)$/m.exec(stdout)[1]);
  assert.ok(existsSync(report));
  const studies = readRun(dirname(report));
  assert.deepEqual(studies.map(({ name }) => name).sort(), Object.keys(TO_FIND));
  for (const { name, claims, manifest } of studies) {
    assert.equal(manifest.counts.ok, manifest.design.trials);
    assert.ok(claims[0].estimate.detectable <= TO_FIND[name], name);
  }
});

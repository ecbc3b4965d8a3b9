import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packagePath } from "../../dist/formats/paths.js";
import { scratchFolder } from "../helpers/view-runs.mjs";

// It uses the user's own cache, where the default model's dials may already be fitted.
test("the steering notebook runs on the default model, and draws its figure and table", () => {
  const copy = join(scratchFolder(), "steering-emotion.ipynb");
  copyFileSync(packagePath("notebooks", "steering-emotion.ipynb"), copy);
  const script = packagePath("scripts", "notebooks.mjs");
  const { status, stderr } = spawnSync(process.execPath, [script, "--write", copy], { encoding: "utf8" });
  assert.equal(status, 0, stderr);
  const outputs = JSON.parse(readFileSync(copy, "utf8")).cells.flatMap((cell) => cell.outputs ?? []);
  assert.ok(outputs.some(({ data }) => data?.["application/vnd.plotly.v1+json"]));
  assert.match(JSON.stringify(outputs), /reported_r/);
});

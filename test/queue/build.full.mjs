import assert from "node:assert/strict";
import { appendFileSync, cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fromRoot, scratch } from "../experiment/setup.mjs";
import { tinyPath } from "../helpers/tiny-models.mjs";
import { command, options, serverFor } from "./setup.mjs";

test("a worker with other code under the same version number refuses", options, async (t) => {
  const { url } = await serverFor(t);
  const copy = scratch(t);
  for (const part of ["bin", "dist", "data", "package.json"]) {
    cpSync(fromRoot(part), join(copy, part), { recursive: true });
  }
  for (const part of ["node_modules", "vendor"]) symlinkSync(fromRoot(part), join(copy, part), "junction");
  const study = fromRoot("test/queue/gated-study.mjs");
  const flags = ["--queue", url, "--model", tinyPath("llama"), "--threads", "1", "--device", "cpu"];
  const coordinator = command(t, ["run", study, "--out", scratch(t), ...flags]);
  await coordinator.says(
    /No worker is serving gated, so the run waits.*worker --queue .* --study gated-study.mjs/,
  );

  const bin = join(copy, "bin", "affect-lab.js");
  const worker = () => command(t, ["worker", "--study", study, "--exit-when-idle", "3", ...flags], { bin });
  const file = join(copy, "dist", "experiment", "trial.js");
  const code = readFileSync(file, "utf8");
  appendFileSync(file, "// changed\n");
  assert.equal(await worker().ended, 2);
  await coordinator.says(
    /refuses this run: affect-lab is "[\d.]+\+\w+" in the run and "[\d.]+\+\w+" on the worker/,
  );

  // Another place and other line endings are no difference.
  writeFileSync(file, code.replaceAll("\n", "\r\n"));
  const same = worker();
  assert.deepEqual([await coordinator.ended, await same.ended], [0, 0], same.output);
  assert.match(same.output, /Ran 240 trials of gated/);
});

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runStudy } from "../../dist/experiment/index.js";
import { byId, fromRoot, readLines, scratch } from "../experiment/setup.mjs";
import { largestGap, loadFor, tinyPath } from "../helpers/tiny-models.mjs";
import study from "./gated-study.mjs";
import { command, serverFor, storedIn, until } from "./setup.mjs";

const STUDY = fromRoot("test/queue/gated-study.mjs");
const MODEL = ["--model", tinyPath("llama"), "--precision", "f32", "--device", "cpu", "--threads", "1"];

async function runAlone(t) {
  const out = scratch(t);
  await runStudy(study, { model: await loadFor(t, tinyPath("llama")), out });
  return byId(readLines(out, "gated", "trials.jsonl"));
}

/** Kills a worker, the server and the coordinator in one run, and compares it with a single process's. */
export async function crashEverything(t, settings) {
  const server = await serverFor(t, settings);
  const folder = scratch(t);
  const [out, gate] = [join(folder, "run"), join(folder, "gate")];
  const queue = ["--queue", server.url, ...MODEL];
  const coordinator = () => command(t, ["run", STUDY, "--out", out, "--queue-timeout", "3", ...queue]);
  const worker = (...flags) =>
    command(t, ["worker", "--study", STUDY, ...queue, ...flags], { env: { GATE: gate } });
  const open = (items) => writeFileSync(gate, String(items));
  const stored = (items) => until(() => storedIn(out, "gated") >= 3 * items);

  open(10);
  const [first, doomed] = [coordinator(), worker()];
  await stored(10);
  // The one worker holds the next items, so nothing more is stored unless they are taken from it.
  await doomed.kill();
  // Room for every trial, or those that wait at the gate could fill both before the dead worker's come back.
  const workers = [1, 2].map(() => worker("--batch-size", "256"));
  open(20);
  await stored(20);
  await first.says(/has gone silent/);

  await server.kill();
  await first.says(/is not answering/);
  open(30);
  await server.start();
  await first.says(/is back/);
  await stored(30);

  await first.kill();
  assert.equal(storedIn(out, "gated"), 90);
  open(40);
  const second = coordinator();
  await stored(40);
  open(80);
  assert.equal(await second.ended, 0, second.output);

  const trials = byId(readLines(out, "gated", "trials.jsonl"));
  const single = await runAlone(t);
  const exact = ({ result, ...rest }) => ({ ...rest, texts: result.texts });
  assert.equal(trials.length, 240);
  assert.deepEqual(trials.map(exact), single.map(exact));
  assert.ok(new Set(trials.map(({ result }) => result.texts[1])).size > 80, "texts depend on the condition");
  const gap = largestGap(...[trials, single].map((all) => all.flatMap(({ result }) => result.numbers)));
  t.diagnostic(`The largest difference in a number is ${gap}`);
  assert.ok(gap <= 1e-4, `numbers differ by ${gap}`);
  assert.equal(readLines(out, "gated", "shared.jsonl").length, 80);
  assert.deepEqual(
    [first, second, doomed, ...workers].map(({ output }) => output.includes("Fitting")),
    [true, false, false, false, false],
  );
}

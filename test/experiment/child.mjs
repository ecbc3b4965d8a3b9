// Runs the toy study in a process of its own, for tests that kill it. It prints each call of the model.
import { writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { interruptible } from "../../dist/cli/job.js";
import { runStudy } from "../../dist/experiment/index.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { echo, TENSE, toyStudy } from "./setup.mjs";

const { out, config, hangAfter = Infinity } = JSON.parse(process.argv[2]);
let calls = 0;
const model = scriptedModel(async (text, options) => {
  writeSync(1, `call ${text} ${options.seed}\n`);
  await sleep(++calls > hangAfter ? 60_000 : options.seed % 5, undefined, { signal: options.signal });
  return echo(text, options);
});
const study = toyStudy({
  contrasts: [TENSE],
  prepare: ({ artefact }) =>
    artefact("fitted", (folder) => {
      writeSync(1, "fit\n");
      writeFileSync(join(folder, "weights"), "123");
    }),
});
try {
  await interruptible((job) => runStudy(study, { ...job, model, out, config, concurrency: 4 }));
} catch (error) {
  console.error(error.message);
  process.exitCode = error.name === "UsageError" ? 2 : 1;
}

/** Times our engine beside PyTorch and llama.cpp: the same work and threads, in turns, in one run. */
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import {
  benchCommand,
  count,
  deviceOption,
  positive,
  precisionOption,
  runScript,
  someOf,
} from "./common.mjs";
import { leastSeconds, measureLimits } from "./limits.mjs";
import { benchPath, startOurs, startPeer } from "./peer-process.mjs";
import { GOALS, medians, PEERS, printLimits, printResults } from "./results.mjs";
import { ggufFile, installLlamaCpp, python } from "./set-up.mjs";
import { buildWorkloads, describeModel, withReplies, WORKLOADS } from "./workloads.mjs";

const WARM_UP_SCALE = 0.05;
/** Lets the last engine's threads stop spinning before the next is timed. */
const PAUSE_MS = 300;

const options = benchCommand("Times affect-lab beside PyTorch and llama.cpp.")
  .option("--only <list>", "the workloads to run", someOf(WORKLOADS), WORKLOADS)
  .option("--peers <list>", "the engines to compare with, or none", someOf([...PEERS, "none"]), PEERS)
  .option("--repeats <n>", "timed rounds", count, 3)
  .option("--scale <x>", "below 1, shrinks the workloads for a smoke test", positive, 1)
  .option("--no-flash-attention", "for llama.cpp, on a machine where it is faster without")
  .addOption(precisionOption())
  .addOption(deviceOption())
  .parse()
  .opts();

async function startPeers(engines, model) {
  const wanted = (peer) =>
    options.peers.includes(peer) && options.only.some((workload) => GOALS[workload][peer]);
  if (wanted("pytorch")) {
    engines.pytorch = await startPeer("pytorch", python(), [
      benchPath("peers/pytorch.py"),
      model.folder,
      options.threads,
      options.device,
    ]);
  }
  if (!wanted("llamacpp") || options.device === "gpu") return;
  try {
    installLlamaCpp();
    const args = [benchPath("peers/llamacpp.mjs"), ggufFile(model), options.threads, options.flashAttention];
    engines.llamacpp = await startPeer("llamacpp", process.execPath, args);
  } catch (error) {
    console.error(`llama.cpp is left out. ${error.message}`);
  }
}

/** Ours opens the first round, and its replies are imposed on the peers; later rounds rotate the order. */
async function measure(engines, jobs, rounds, label) {
  const runs = Object.fromEntries(options.only.map((workload) => [workload, {}]));
  for (let round = 0; round < rounds; round++) {
    for (const [workload, results] of Object.entries(runs)) {
      const names = Object.keys(engines).filter((name) => name === "ours" || GOALS[workload][name]);
      for (const name of names.map((_, i) => names[(i + round) % names.length])) {
        const job = name === "ours" ? jobs[workload] : withReplies(jobs[workload], results.ours[0].replies);
        await sleep(PAUSE_MS);
        const result = await engines[name].run(job);
        (results[name] ??= []).push(result);
        console.error(
          `${label} ${round + 1} of ${rounds}: ${workload}, ${name}, ${result.seconds.toFixed(2)} s`,
        );
      }
    }
  }
  return runs;
}

await runScript(async () => {
  const engines = {};
  try {
    const model = await describeModel(options.model);
    // First, because it downloads the weights that the peers read.
    engines.ours = await startOurs(options);
    await startPeers(engines, model);
    await measure(engines, buildWorkloads(model, Math.min(options.scale, WARM_UP_SCALE)), 1, "Warm-up");
    const jobs = buildWorkloads(model, options.scale);
    const runs = await measure(engines, jobs, options.repeats, "Round");

    const scaled = options.scale === 1 ? "" : `; scaled by ${options.scale}, so the goals do not apply`;
    console.log(`\n${options.model}, ${options.threads} threads of ${cpus()[0]?.model}${scaled}`);
    console.log(
      `${Object.values(engines)
        .map(({ description }) => description)
        .join("; ")}\n`,
    );
    printResults(runs);
    if (options.device === "cpu" && options.precision === "q8") {
      const limits = await measureLimits(options.threads);
      printLimits(runs, limits, (name) =>
        leastSeconds(jobs[name], runs[name].ours[0].replies, model, limits),
      );
    }
    if (options.json) console.log(JSON.stringify(medians(runs)));
  } finally {
    await Promise.all(Object.values(engines).map((engine) => engine.close()));
  }
});

/** The time and peak memory of a first load and of a later one, beside llama.cpp's conversion. */
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cachePath } from "../dist/formats/paths.js";
import { readArchitecture } from "../dist/model/local/families/index.js";
import { weightBytes } from "../dist/model/local/graph/target.js";
import { peakBytes } from "../dist/model/local/memory.js";
import { benchCommand, count, precisionOption, printTable, runScript, timed } from "./common.mjs";
import { startOurs } from "./peer-process.mjs";
import { QWEN3_8B, writeRandomModel } from "./random-model.mjs";
import { convert, python } from "./set-up.mjs";
import { describeModel, range } from "./workloads.mjs";

const options = benchCommand("Measures a first load and a later one.")
  .option("--random-8b", "use random weights of Qwen3-8B's shape, which take 24 GB of disk")
  .option("--context <n>", "after the later load, answer a prompt of this many tokens", count)
  .option("--no-peer", "leave llama.cpp out")
  .addOption(precisionOption())
  .parse()
  .opts();
const gigabytes = (bytes) => (bytes / 1e9).toFixed(2);

async function load(source, job) {
  const { seconds, result: engine } = await timed(() => startOurs({ ...options, model: source }));
  const answer = job && (await engine.run(job).catch((error) => console.error(error.message)));
  await engine.close();
  return { seconds, peak: engine.peakBytes, answer };
}

await runScript(async () => {
  const withPeer = options.peer && !options.random8b;
  if (withPeer) python();
  const scratch = mkdtempSync(cachePath("load-"));
  try {
    const folder = options.random8b
      ? writeRandomModel(scratch, QWEN3_8B)
      : (await describeModel(options.model)).folder;
    const source = options.random8b ? folder : options.model;
    const target = { model: readArchitecture(join(folder, "config.json")), precision: options.precision };
    const goal = 1.25 * weightBytes(target) + 0.5e9;
    // An empty cache makes it a first load.
    process.env.AFFECT_LAB_CACHE = scratch;
    const turns = [range(options.context ?? 0)];
    const job = options.context && { block: 0, direction: [], maxTokens: 8, chats: [{ turns }] };
    const [first, later] = [await load(source), await load(source, job)];

    const rows = Object.entries({ "first load": first, "later load": later });
    if (later.answer)
      rows.push([`a reply to ${options.context} tokens`, { ...later.answer, peak: later.answer.peakBytes }]);
    console.log(
      `${source}, ${options.precision}, ${options.threads} threads: ${gigabytes(weightBytes(target))} GB of weights`,
    );
    console.log(
      `Loading should peak at ${gigabytes(goal)} GB at most; the memory check expects ${gigabytes(peakBytes(target))}\n`,
    );
    printTable(
      ["", "seconds", "peak GB"],
      rows.map(([name, { seconds, peak }]) => [name, seconds.toFixed(1), gigabytes(peak)]),
    );
    if (withPeer) {
      const type = options.precision === "q4" ? "Q4_K_M" : "Q8_0";
      const { seconds } = await timed(() => convert(folder, join(scratch, "model.gguf"), type));
      console.log(
        `\nConverting to ${type}: ${seconds.toFixed(1)} s. The first load takes ${(first.seconds / seconds).toFixed(2)}× that (goal: at most 2×)`,
      );
    }
    if (options.json) console.log(JSON.stringify({ first, later }));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
});

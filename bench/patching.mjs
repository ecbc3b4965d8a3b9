/** `patchSweep` against TransformerLens's sweeps, on GPT-2 in f32. The engines take turns. */
import { median } from "simple-statistics";
import { UsageError } from "../dist/formats/errors.js";
import { loadModel, patchSweep } from "../dist/index.js";
import { benchCommand, count, printTable, runScript, timed } from "./common.mjs";
import { benchPath, startPeer } from "./peer-process.mjs";

const GOAL = { speed: 3, gap: 1e-3 };
const BOS = 50256;
const HOOKS = ["hook_resid_pre", "attn.hook_z"];
/** Nothing before the first difference needs patching, so the second pair is the harder one for us. */
const CLEAN = "When Mary and John went to the store, John gave a drink to";
const CORRUPT = {
  "token 10 of 15": "When Mary and John went to the store, Mary gave a drink to",
  "token 2 of 15": "When Kate and Paul went to the store, Mark gave a drink to",
};

const options = benchCommand(
  "Compares patching sweeps with TransformerLens, which AFFECT_LAB_PYTHON must have.",
)
  .setOptionValue("model", "openai-community/gpt2")
  .option("--rounds <n>", "timed turns for each engine; the median counts", count, 3)
  .parse()
  .opts();

async function runOurs(model, { clean, corrupt, ...job }) {
  model.clearCache();
  const before = process.cpuUsage();
  const { seconds, result } = await timed(() =>
    patchSweep(model, { clean: { ids: clean }, corrupt: { ids: corrupt }, ...job }),
  );
  const { user, system } = process.cpuUsage(before);
  return { seconds, cpuSeconds: (user + system) / 1e6, values: result.values };
}

async function compare(model, peer, job) {
  // Loads the graph that the hook needs. The peer warms up as it starts.
  await runOurs(model, { ...job, blocks: [11] });
  const [ours, theirs] = [[], []];
  for (let round = 0; round < options.rounds; round++) {
    ours.push(await runOurs(model, job));
    theirs.push(await peer.run(job));
  }
  const both = (key) => [ours, theirs].map((runs) => median(runs.map((run) => run[key])));
  const expected = theirs[0].values.flat();
  const gap = Math.max(...ours[0].values.flat().map((value, i) => Math.abs(value - expected[i])));
  return { seconds: both("seconds"), cpuSeconds: both("cpuSeconds"), gap };
}

await runScript(async () => {
  const python = process.env.AFFECT_LAB_PYTHON;
  if (!python) throw new UsageError("Set AFFECT_LAB_PYTHON to an interpreter that has transformer-lens.");
  const { threads } = options;
  const model = await loadModel(options.model, { precision: "f32", device: "cpu", threads });
  const peer = await startPeer("TransformerLens", python, [
    benchPath("peers/lens.py"),
    options.model,
    threads,
  ]);
  const idsOf = (text) => [BOS, ...model.tokenize({ text }).ids];
  const names = { answer: model.tokenId(" Mary"), against: model.tokenId(" John") };
  const rows = [];
  try {
    for (const hook of HOOKS) {
      for (const [differs, text] of Object.entries(CORRUPT)) {
        const job = { clean: idsOf(CLEAN), corrupt: idsOf(text), hook, ...names };
        rows.push({ hook, differs, ...(await compare(model, peer, job)) });
      }
    }
  } finally {
    await Promise.all([peer.close(), model.close()]);
  }
  const cells = ([ours, theirs]) =>
    `${ours.toFixed(2)} against ${theirs.toFixed(2)}: ${(theirs / ours).toFixed(1)}×`;
  console.log(
    `${options.model}, ${threads} threads, against ${peer.description}; medians of ${options.rounds}`,
  );
  printTable(
    ["Hook", "Prompts part at", "Seconds", "CPU seconds", "Largest difference"],
    rows.map((row) => [
      row.hook,
      row.differs,
      cells(row.seconds),
      cells(row.cpuSeconds),
      row.gap.toExponential(1),
    ]),
  );
  const met = rows.every(
    ({ seconds: [ours, theirs], gap }) => theirs >= GOAL.speed * ours && gap <= GOAL.gap,
  );
  console.log(`At least ${GOAL.speed} times as fast, and within ${GOAL.gap}: ${met ? "yes" : "no"}`);
  if (options.json) console.log(JSON.stringify({ peer: peer.description, threads, rows, met }));
  if (!met) process.exitCode = 1;
});

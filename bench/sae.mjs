/**
 * Our SAE trainer against SAELens's, on the same activations of WikiText-2, with the same budget.
 *
 * SAELens gets scaled inputs, its bias at their mean, our schedule and patience for dead latents, and the
 * faster of its two decoders. It then measures both SAEs on other passages.
 */
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { terminalProgress } from "../dist/cli/progress.js";
import { UsageError } from "../dist/formats/errors.js";
import { hashValue } from "../dist/formats/hash.js";
import { cachePath } from "../dist/formats/paths.js";
import { saveActivations, saveSae, trainSae } from "../dist/interpret/sae/index.js";
import { loadModel } from "../dist/model/index.js";
import { loadTexts } from "../dist/tasks/index.js";
import {
  benchCommand,
  count,
  middleBlock,
  positive,
  printTable,
  residualHook,
  runScript,
} from "./common.mjs";
import { benchPath } from "./peer-process.mjs";

const GOALS = { varianceGap: 0.02, deadShare: 0.1 };
const [BATCH_SIZE, HELD_OUT_EVERY, PASSAGE_LENGTH] = [512, 6, 600];

const options = benchCommand("Compares SAE training with SAELens. AFFECT_LAB_PYTHON must have sae-lens.")
  .option("--passages <n>", "passages of about 130 tokens; a sixth are held out", count, 480)
  .option("--expansion <n>", "latents for each coordinate", count, 4)
  .option("--k <n>", "latents that fire on a token", count, 32)
  .option("--epochs <n>", "passes over the tokens", count, 4)
  .option(
    "--rates <list>",
    "SAELens's learning rates",
    (text) => text.split(",").map(positive),
    [1e-3, 3e-3, 1e-2],
  )
  .parse()
  .opts();
const job = { onProgress: terminalProgress() };

async function captureBoth() {
  const rows = (await loadTexts("wikitext-2", job)).filter(({ text }) => text.length >= PASSAGE_LENGTH);
  const prompts = rows
    .slice(0, options.passages)
    .map(({ text }) => ({ text: text.slice(0, PASSAGE_LENGTH) }));
  const model = await loadModel(options.model, { device: "cpu", ...job });
  try {
    const { revision, shape } = model.info;
    const hook = residualHook(middleBlock(shape.blocks));
    const folder = cachePath("bench", `sae-${hashValue([revision, prompts]).slice(0, 12)}`);
    const [training, heldOut] = ["training", "held-out"].map((name) => join(folder, `${name}.safetensors`));
    const save = (path, isHeldOut) => {
      const part = prompts.filter((_, i) => (i % HELD_OUT_EVERY === 0) === isHeldOut);
      return saveActivations(model, part, path, { hook, ...job });
    };
    const tokens = [await save(training, false), await save(heldOut, true)];
    return { folder, training, heldOut, tokens, hook, latents: options.expansion * shape.width };
  } finally {
    await model.close();
  }
}

function runPeer(python, request) {
  const { stdout, status, error } = spawnSync(
    python,
    [benchPath("peers/saelens.py"), JSON.stringify(request)],
    {
      stdio: ["ignore", "pipe", 2],
      encoding: "utf8",
    },
  );
  if (status !== 0) throw new Error(`SAELens failed: ${error?.message ?? `exit code ${status}`}`);
  return JSON.parse(stdout.trim().split("\n").at(-1));
}

await runScript(async () => {
  const python = process.env.AFFECT_LAB_PYTHON;
  if (!python || spawnSync(python, ["-c", "import sae_lens"]).status !== 0) {
    throw new UsageError("Set AFFECT_LAB_PYTHON to an interpreter that has sae-lens.");
  }
  const { threads, k, epochs, rates } = options;
  process.env.AFFECT_LAB_THREADS = String(threads);
  const data = await captureBoth();
  const settings = { latents: data.latents, k, epochs, batchSize: BATCH_SIZE };

  const before = process.cpuUsage();
  const sae = await trainSae(data.training, { ...settings, ...job });
  const { user, system } = process.cpuUsage(before);
  const folder = join(data.folder, "ours");
  await saveSae(sae, folder);
  const deadSteps = Math.ceil((30 * data.latents) / k / BATCH_SIZE);
  const peer = runPeer(python, { ...data, ...settings, ours: folder, rates, threads, deadSteps });

  const ours = { ...peer.ours, seconds: (user + system) / 1e6 };
  const cells = (run) => [
    run.explainedVariance.toFixed(3),
    `${(100 * run.deadShare).toFixed(1)}%`,
    run.seconds.toFixed(0),
  ];
  console.log(`${options.model}, ${data.hook}: ${data.tokens[0]} tokens, and ${data.tokens[1]} held out`);
  printTable(
    ["Trainer", "Explained variance", "Dead", "CPU seconds"],
    [
      ["affect-lab", ...cells(ours)],
      ...peer.runs.map((run) => [`SAELens ${peer.version}, rate ${run.rate}`, ...cells(run)]),
    ],
  );
  const best = peer.runs.reduce((a, b) => (b.explainedVariance > a.explainedVariance ? b : a));
  const met =
    ours.explainedVariance >= best.explainedVariance - GOALS.varianceGap &&
    ours.deadShare < GOALS.deadShare &&
    ours.seconds <= best.seconds;
  console.log(`Within 0.02 of SAELens's best, under 10% dead and no slower: ${met ? "yes" : "no"}`);
  if (options.json) console.log(JSON.stringify({ ...peer, ...settings, tokens: data.tokens, ours, met }));
  if (!met) process.exitCode = 1;
});

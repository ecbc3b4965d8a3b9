/** The most trials a second that one coordinator can store: its workers' trials take no time at all. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { Redis } from "ioredis";
import { runStudy } from "../dist/experiment/index.js";
import { runWorker } from "../dist/experiment/queue/index.js";
import { PROGRAM, queueServer } from "../test/helpers/queue-server.mjs";
import { scriptedModel } from "../test/helpers/scripted-model.mjs";
import { count, printTable, runScript } from "./common.mjs";

const SHAPES = [
  { label: "1 condition", cells: 1, shares: false },
  { label: "16 conditions", cells: 16, shares: false },
  { label: "16 conditions, a shared beginning", cells: 16, shares: true },
];

const study = {
  name: "ceiling",
  settings: { parse: (given) => given },
  design: ({ settings: { cells, trials } }) => ({
    factors: { level: Array.from({ length: cells }, (_, level) => level) },
    items: Array.from({ length: Math.ceil(trials / cells) }, (_, n) => ({ id: `q${n}` })),
  }),
  async trial({ settings, shared }) {
    const text = "x".repeat(settings.bytes);
    return { text: settings.shares ? await shared("first", () => text) : text };
  },
};

async function serverSeconds(redis) {
  const found = (await redis.info("cpu")).matchAll(/^used_cpu_(?:sys|user):([\d.]+)/gm);
  return [...found].reduce((total, [, seconds]) => total + Number(seconds), 0);
}

/** From the first stored trial to the last, which leaves out planning, grading and analysis. */
async function measure(url, redis, config) {
  const out = mkdtempSync(join(tmpdir(), "affect-lab-bench-"));
  const marks = [];
  const onProgress = ({ done, total }) => {
    if (done !== 1 && done !== total) return;
    const { user, system } = process.cpuUsage();
    marks.push({ done, wall: performance.now() / 1000, cpu: (user + system) / 1e6 });
  };
  try {
    const before = await serverSeconds(redis);
    await runStudy(study, { model: scriptedModel(), out, config, queue: url, onProgress });
    const [trials, wall, cpu] = ["done", "wall", "cpu"].map((key) => marks[1][key] - marks[0][key]);
    return [wall, cpu, (await serverSeconds(redis)) - before].map((seconds) => trials / seconds);
  } finally {
    rmSync(out, { recursive: true, force: true });
  }
}

async function bench({ trials, bytes, workers, repeats }) {
  if (!PROGRAM) throw new Error("This needs valkey-server or redis-server on the PATH.");
  const server = await queueServer();
  const redis = new Redis(server.url);
  const env = { ...process.env, BENCH_QUEUE: server.url };
  const children = Array.from({ length: workers }, () => fork(fileURLToPath(import.meta.url), { env }));
  try {
    await Promise.all(children.map((child) => once(child, "message")));
    const rows = [];
    for (const { label, ...shape } of SHAPES) {
      const rounds = [];
      while (rounds.length < repeats)
        rounds.push(await measure(server.url, redis, { ...shape, trials, bytes }));
      const median = (column) => rounds.map((round) => round[column]).sort((a, b) => a - b)[repeats >> 1];
      rows.push([label, ...[0, 1, 2].map((i) => Number(median(i).toPrecision(2)).toLocaleString("en-US"))]);
    }
    const version = /(?:valkey|redis)_version:(\S+)(?![^]*valkey_version)/.exec(
      await redis.info("server"),
    )[1];
    console.log(
      `${trials} trials of ${bytes} bytes, ${workers} workers, ${PROGRAM} ${version}, medians of ${repeats}`,
    );
    console.log(`${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}\n`);
    printTable(
      ["Each item has", "Trials a second", "Per coordinator CPU-second", "Per server CPU-second"],
      rows,
    );
  } finally {
    for (const child of children) child.kill();
    redis.disconnect();
    await server.remove();
  }
}

if (process.env.BENCH_QUEUE) {
  process.on("disconnect", () => process.exit());
  const options = { model: scriptedModel(), studies: [study], onStatus: (status) => process.send(status) };
  await runWorker(process.env.BENCH_QUEUE, options);
} else {
  const options = new Command()
    .description("Measures the ceiling of a queue's coordinator, with a server and workers on this machine.")
    .option("--trials <n>", "trials in each round", count, 20_000)
    .option("--bytes <n>", "the size of each result", count, 1000)
    .option("--workers <n>", "worker processes", count, 2)
    .option("--repeats <n>", "rounds", count, 3)
    .parse()
    .opts();
  await runScript(() => bench(options));
}

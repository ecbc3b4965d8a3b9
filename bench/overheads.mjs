/** What steering and read-outs cost, how time and memory grow with the trials, and how fast a model loads. */
import { median } from "simple-statistics";
import {
  benchCommand,
  count,
  positive,
  precisionOption,
  printTable,
  runScript,
  someOf,
  timed,
} from "./common.mjs";
import { startOurs } from "./peer-process.mjs";
import { sentence, STORY } from "./prompts.mjs";
import { buildWorkloads, chatOf, describeModel, range } from "./workloads.mjs";

/** Costs as much as any other strength, but leaves the replies as long as they were. */
const FAINT = 1e-3;

const MEASURES = { load, features, growth, memory };
const options = benchCommand("Measures the engine's overheads, scaling, load time and memory.")
  .option("--only <list>", "the measures to take", someOf(Object.keys(MEASURES)), Object.keys(MEASURES))
  .option("--repeats <n>", "rounds for load time and overheads", count, 5)
  .option("--scale <x>", "below 1, shrinks the work for a smoke test", positive, 1)
  .addOption(precisionOption())
  .parse()
  .opts();

const scaled = (full) => Math.max(2, Math.round(full * options.scale));

/** A figure with its goal: `{ least }` or `{ most }`. Several values give their median and spread. */
function figure(name, values, goal) {
  return { name, value: median(values), spread: [Math.min(...values), Math.max(...values)], ...goal };
}

/** Runs `work` on an engine in a fresh process, so that its peak memory is its own. */
async function withEngine(work) {
  const engine = await startOurs(options);
  try {
    return await work(engine);
  } finally {
    await engine.close();
  }
}

/** Requests for long replies, which differ from their first words on, so that they share no prefix. */
function stories({ codec, site }, rows, maxTokens) {
  const chat = (i) => ({
    turns: [codec.encodePrompt(chatOf(`${i}. ${sentence(i).split(",")[0]}`, STORY)).ids],
  });
  return { ...site, maxTokens, chats: range(rows).map(chat) };
}

async function load() {
  const seconds = [];
  for (let round = 0; round < options.repeats; round++) {
    const start = await timed(() => startOurs(options));
    await start.result.close();
    seconds.push(start.seconds);
  }
  return [figure("seconds from a new process to a loaded model", seconds, { most: 3 })];
}

/** The speed of a steered and of a read run, as shares of the plain run's in the same round. */
async function compareFeatures(engine, plain) {
  const steered = {
    ...plain,
    chats: plain.chats.map((chat, i) => ({ ...chat, strength: FAINT * (1 + i / 100) })),
  };
  const jobs = Object.entries({ plain, steered, read: { ...plain, read: true } });
  for (const [, job] of jobs) await engine.run({ ...job, maxTokens: 2 });
  const rounds = [];
  for (let round = 0; round < options.repeats; round++) {
    const speeds = {};
    for (const [name, job] of jobs.map((_, i) => jobs[(i + round) % jobs.length])) {
      const { tokens, seconds } = await engine.run(job);
      speeds[name] = tokens / seconds;
    }
    rounds.push(speeds);
  }
  const shares = (name) => rounds.map((speeds) => speeds[name] / speeds.plain);
  return [
    figure(`share of speed kept with steering, batch ${plain.chats.length}`, shares("steered"), {
      least: 0.97,
    }),
    figure(`share of speed kept with read-outs, batch ${plain.chats.length}`, shares("read"), { least: 0.9 }),
  ];
}

function features(model) {
  return withEngine(async (engine) => [
    ...(await compareFeatures(engine, stories(model, 1, scaled(96)))),
    ...(await compareFeatures(engine, stories(model, scaled(16), scaled(32)))),
  ]);
}

async function growth({ codec, site }) {
  const job = (trials) => {
    const chat = (i) => ({
      strength: FAINT,
      turns: [codec.encodePrompt({ text: `${i}. ${sentence(i)}` }).ids],
    });
    return { ...site, maxTokens: scaled(8), chats: range(trials).map(chat) };
  };
  const run = (trials) =>
    withEngine(async (engine) => {
      await engine.run(job(2));
      return engine.run(job(trials));
    });
  const figures = [];
  // 64 trials fill a batch, and 256 also fill the cache of finished prefixes.
  for (const trials of [scaled(64), scaled(256)]) {
    const [few, many] = [await run(trials), await run(10 * trials)];
    const label = `${10 * trials} trials against ${trials}`;
    figures.push(
      figure(`time, ${label}`, [many.seconds / few.seconds], { most: 11 }),
      figure(`peak memory, ${label}`, [many.peakBytes / few.peakBytes], { most: 1.1 }),
    );
  }
  return figures;
}

async function memory(model) {
  const { peakBytes } = await withEngine((engine) => engine.run(buildWorkloads(model, options.scale).sweep));
  return [figure("peak memory of a sweep, GB", [peakBytes / 1e9], { most: 2 })];
}

function cells({ name, value, spread: [low, high], least, most }) {
  const measured = value.toFixed(3) + (low < high ? ` (${low.toFixed(3)} to ${high.toFixed(3)})` : "");
  const [goal, met] = least ? [`at least ${least}`, value >= least] : [`at most ${most}`, value <= most];
  return [name, measured, goal, met ? "met" : "missed"];
}

await runScript(async () => {
  const model = await describeModel(options.model);
  // The first load may have to download the model and build its graph.
  await withEngine(() => {});
  const figures = [];
  for (const name of options.only) {
    console.error(`Measuring ${name}…`);
    figures.push(...(await MEASURES[name](model)));
  }
  console.log(`\n${options.model}, ${options.precision}, ${options.threads} threads\n`);
  printTable(["measure", "median (least to most)", "goal", "verdict"], figures.map(cells));
  if (options.json)
    console.log(JSON.stringify(Object.fromEntries(figures.map(({ name, value }) => [name, value]))));
});

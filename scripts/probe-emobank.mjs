// Measures valence, arousal and dominance probes on EmoBank, by layer.
// Usage: node scripts/probe-emobank.mjs [--model ID] [--train 2000] [--every 3]
// EmoBank's own split puts sentences of one document on both sides, so the r of folds grouped by document is
// printed too.
import { parseArgs } from "node:util";
import lab from "../dist/index.js";

const { cellJob, loadModel, loadTexts, probeFeatures, stats, trainProbe, wordCounts } = lab;
const DIMENSIONS = ["valence", "arousal", "dominance"];

const { values } = parseArgs({
  options: {
    model: { type: "string" },
    train: { type: "string", default: "2000" },
    every: { type: "string", default: "3" },
  },
});

const all = await loadTexts("emobank", cellJob());
const inSplit = (name) => all.filter(({ split }) => split === name);
const train = stats.shuffle(inSplit("train"), stats.seededRandom(0)).slice(0, Number(values.train));
const test = inSplit("test");
const texts = [...train, ...test].map(({ text }) => text);
// An id is a document's name and the sentence's offsets in it.
const documents = (rows) => rows.map(({ id }) => id.replace(/_\d+_\d+$/, ""));

async function printRow(name, rows, options) {
  const cells = [];
  for (const dimension of DIMENSIONS) {
    const ratings = (part) => part.map((row) => row[dimension]);
    const settings = { groups: documents(train), control: false, ...options };
    const probe = await trainProbe(rows.slice(0, train.length), ratings(train), settings);
    const tested = probe.test(rows.slice(train.length), ratings(test), { groups: documents(test) });
    const [r, low, high] = [tested.value, tested.low, tested.high].map((value) => value.toFixed(2));
    const checks = [probe.heldOut, probe.control].flatMap((score) => score?.value.toFixed(2) ?? []);
    cells.push(`${r} [${low}, ${high}] (${checks.join("; ")})`);
  }
  console.log(`| ${[name, ...cells].join(" | ")} |`);
}

const model = await loadModel(values.model, cellJob());
const blocks = [...Array(model.info.shape.blocks).keys()].filter((block) => block % values.every === 0);
const hooks = blocks.map((block) => `blocks.${block}.hook_resid_post`);
const prompts = texts.map((text) => ({ text }));
const layers = await probeFeatures(model, prompts, { hooks, ...cellJob() });
await model.close();

console.log(`${model.info.id}, ${model.info.precision}; ${train.length} to train, ${test.length} to test`);
console.log(`${new Set(documents(train)).size} and ${new Set(documents(test)).size} documents`);
console.log("Test r [95% interval] (cross-validated r; the same on shuffled ratings)");
console.log(`| Features | ${DIMENSIONS.join(" | ")} |`);
for (const [i, { rows }] of layers.entries())
  await printRow(`Block ${blocks[i]}`, rows, { control: i === layers.length >> 1 });
await printRow("Word counts", wordCounts(texts).rows, { standardise: false });

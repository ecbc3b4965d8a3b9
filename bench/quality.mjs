/** What the 8-bit and 4-bit paths cost, measured against f32 at every token of a fixed set of texts. */
import { statSync } from "node:fs";
import { mean, min } from "simple-statistics";
import { loadModel } from "../dist/index.js";
import { readArchitecture } from "../dist/model/local/families/index.js";
import { weightBytes } from "../dist/model/local/graph/target.js";
import { benchCommand, deviceOption, middleBlock, printTable, residualHook, someOf } from "./common.mjs";
import { QUALITY_PROMPTS, TEMPLATE_PROMPTS } from "./quality-texts.mjs";
import { ggufFile, installLlamaCpp } from "./set-up.mjs";
import { describeModel } from "./workloads.mjs";

const MAX_KL = 0.02;
const MIN_COSINE = 0.99;

const options = benchCommand("Measures quantised models against f32.")
  .option(
    "--only <list>",
    "the precisions to measure; Q4_K_M is llama.cpp's",
    someOf(["q8", "q4", "Q4_K_M"]),
    ["q8", "q4"],
  )
  .addOption(deviceOption())
  .parse()
  .opts();

const row = ({ shape, data }, i) => data.subarray(i * shape[1], (i + 1) * shape[1]);

/** The index of the largest logit, and the logarithm of the softmax's denominator. */
function summarise(logits) {
  let top = 0;
  for (let i = 1; i < logits.length; i++) if (logits[i] > logits[top]) top = i;
  let sum = 0;
  for (let i = 0; i < logits.length; i++) sum += Math.exp(logits[i] - logits[top]);
  return { top, logSum: logits[top] + Math.log(sum) };
}

function cosine(a, b) {
  let [ab, aa, bb] = [0, 0, 0];
  for (let i = 0; i < a.length; i++) {
    ab += a[i] * b[i];
    aa += a[i] * a[i];
    bb += b[i] * b[i];
  }
  return ab / Math.sqrt(aa * bb);
}

/** KL(f32 ‖ other) in nats, and the other measures, at one position. */
function compareAt(exact, other, position) {
  const [p, q] = [row(exact.logits, position), row(other.logits, position)];
  const [ofP, ofQ] = [exact.summaries[position], other.summaries[position]];
  let kl = 0;
  for (let i = 0; i < p.length; i++) {
    kl += Math.exp(p[i] - ofP.logSum) * (p[i] - ofP.logSum - (q[i] - ofQ.logSum));
  }
  const next = exact.ids[position + 1];
  return {
    kl,
    agrees: Number(ofP.top === ofQ.top),
    loss: next === undefined ? undefined : ofQ.logSum - q[next],
    cosine: other.hidden && cosine(row(exact.hidden, position), row(other.hidden, position)),
  };
}

/** Yields one text's activations at a time: the logits of all of them take hundreds of megabytes. */
async function* captures(precision) {
  const model = await loadModel(options.model, {
    threads: options.threads,
    device: options.device,
    precision,
  });
  try {
    const hook = residualHook(middleBlock(model.info.shape.blocks));
    for (const prompt of [...QUALITY_PROMPTS, ...TEMPLATE_PROMPTS]) {
      const { ids, activations } = await model.capture(prompt, { hooks: ["logits", hook] });
      const summaries = ids.map((_, i) => summarise(row(activations.logits, i)));
      yield { ids, summaries, logits: activations.logits, hidden: activations[hook] };
    }
  } finally {
    await model.close();
  }
}

/** The same from llama.cpp, which gives logits alone. */
async function* llamaCppCaptures(path, reference) {
  installLlamaCpp();
  const { loadGguf } = await import("./peers/llamacpp-model.mjs");
  const { llama, model } = await loadGguf(path, options.threads);
  const sequence = (await model.createContext({ contextSize: 1024, threads: options.threads })).getSequence();
  for (const {
    ids,
    logits: { shape },
  } of reference) {
    await sequence.clearHistory();
    const logits = { shape, data: new Float32Array(shape[0] * shape[1]) };
    const results = await sequence.controlledEvaluate(
      ids.map((id) => [id, { generateNext: { logits: true } }]),
    );
    results.forEach(({ next }, i) => {
      const values = row(logits, i);
      for (const [id, logit] of next.logits) values[id] = logit;
    });
    yield { summaries: ids.map((_, i) => summarise(row(logits, i))), logits };
  }
  await llama.dispose();
}

async function measure(reference, others, bytes) {
  const texts = [];
  for await (const other of others) {
    const exact = reference[texts.length];
    texts.push(exact.ids.map((_, i) => compareAt(exact, other, i)));
  }
  const [positions, templates] = [
    texts.slice(0, QUALITY_PROMPTS.length).flat(),
    texts.slice(QUALITY_PROMPTS.length).flat(),
  ];
  const all = (key) => positions.map((position) => position[key]).filter((value) => value !== undefined);
  return {
    tokens: positions.length,
    bytes,
    meanKl: mean(all("kl")),
    templateKl: mean(templates.map(({ kl }) => kl)),
    top1: mean(all("agrees")),
    perplexity: Math.exp(mean(all("loss"))),
    minCosine: all("cosine").length ? min(all("cosine")) : undefined,
  };
}

const reference = [];
for await (const capture of captures("f32")) reference.push(capture);
const described = await describeModel(options.model);
const model = readArchitecture(`${described.folder}/config.json`);
const bytesAt = (precision) => weightBytes({ model, precision, gpu: options.device === "gpu" });
const results = { f32: await measure(reference, reference, bytesAt("f32")) };
for (const name of options.only) {
  const gguf = name === "Q4_K_M" && ggufFile(described, name);
  results[name] = gguf
    ? await measure(reference, llamaCppCaptures(gguf, reference), statSync(gguf).size)
    : await measure(reference, captures(name), bytesAt(name));
  console.error(`${name}: mean KL ${results[name].meanKl.toFixed(4)}`);
}

console.log(`${options.model}, ${results.f32.tokens} tokens; cosines at the middle block\n`);
printTable(
  ["precision", "MB", "mean KL", "on templates", "top-1 agreement", "perplexity", "least cosine"],
  Object.entries(results).map(([precision, result]) => [
    precision,
    (result.bytes / 1e6).toFixed(0),
    result.meanKl.toFixed(4),
    result.templateKl.toFixed(4),
    `${(100 * result.top1).toFixed(1)}%`,
    result.perplexity.toFixed(2),
    result.minCosine?.toFixed(4) ?? "",
  ]),
);
const say = (goal, met) => console.log(`${goal}: ${met ? "met" : "missed"}`);
const { q8, q4, Q4_K_M: peer } = results;
if (q8) {
  say(`\nq8, mean KL at most ${MAX_KL}, on templates too`, Math.max(q8.meanKl, q8.templateKl) <= MAX_KL);
  say(`q8, every cosine at least ${MIN_COSINE}`, q8.minCosine >= MIN_COSINE);
}
if (q4 && peer) {
  say("q4, as faithful as Q4_K_M", q4.meanKl <= peer.meanKl && q4.top1 >= peer.top1);
  say("q4, within 10% of its size", q4.bytes <= 1.1 * peer.bytes);
}
if (options.json) console.log(JSON.stringify(results));

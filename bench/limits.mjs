/** The machine's own limits, as ONNX Runtime reaches them: matrix products, and reading weights from memory. */
import { median, sum } from "simple-statistics";
import { readArchitecture } from "../dist/model/local/families/index.js";
import { linearsOf, outputsOf } from "../dist/model/local/families/architecture.js";
import { Graph } from "../dist/model/onnx/graph.js";
import { openSession, ort, tensor } from "../dist/model/onnx/runtime.js";
import { benchCommand, printTable, timed } from "./common.mjs";
import { buildWorkloads, describeModel } from "./workloads.mjs";

const SQUARE = [1024, 4096];
const TOKENS = 256;
const ROUNDS = 9;

const options = benchCommand("Measures the machine's rate of matrix products and its memory bandwidth.")
  .parse()
  .opts();

/** The seconds that `tokens` rows take through matrices of these shapes, with nothing else in the graph. */
async function secondsFor(tokens, shapes, { integers = true } = {}) {
  const g = new Graph();
  const feeds = {};
  shapes.forEach(([inputs, outputs], i) => {
    const [x, shape] = [`x${inputs}`, [tokens, inputs]];
    if (!feeds[x]) g.input(x, integers ? "u8" : "f32", shape);
    feeds[x] = integers
      ? new (ort().Tensor)(new Uint8Array(tokens * inputs).fill(1), shape)
      : tensor(new Float32Array(tokens * inputs).fill(1), shape);
    const weights = g.constant(new (integers ? Int8Array : Float32Array)(inputs * outputs).fill(i + 1), [
      inputs,
      outputs,
    ]);
    const y = integers
      ? g.op("com.microsoft.MatMulIntegerToFloat", [x, weights, g.scalar(1), g.scalar(1)])
      : g.op("MatMul", [x, weights]);
    g.output(`y${i}`, g.op("Gather", [y, g.ints(0)]));
  });
  const session = await openSession(g.encode(), {
    intraOpNumThreads: options.threads,
    graphOptimizationLevel: "disabled",
  });
  const times = [];
  for (let round = 0; round < ROUNDS; round++) times.push((await timed(() => session.run(feeds))).seconds);
  await session.release();
  return median(times);
}

/** Billions of `units` a second, for `count` matrices of one shape. */
async function rate(units, tokens, count, how) {
  return (units * count) / (await secondsFor(tokens, Array(count).fill(SQUARE), how)) / 1e9;
}

const described = await describeModel(options.model);
const { single, capture } = buildWorkloads(described);
const model = readArchitecture(`${described.folder}/config.json`);
const shapes = linearsOf(model).map((linear) => [linear.inputs, outputsOf(linear)]);
const captured = shapes.slice(0, ((shapes.length - 1) / model.blocks.length) * (capture.block + 1));
const weights = SQUARE[0] * SQUARE[1];

const figures = {
  "f32 products, billion operations a second": await rate(2 * TOKENS * weights, TOKENS, 10, {
    integers: false,
  }),
  "int8 products, billion operations a second": await rate(2 * TOKENS * weights, TOKENS, 20),
  // Enough matrices to be far larger than any processor's cache.
  "weights read for one token, GB a second": await rate(weights, 1, 80),
  "seconds of `single` for its products alone": single.maxTokens * (await secondsFor(1, shapes)),
  "seconds of `capture` for its products alone":
    (sum(capture.texts.map((ids) => ids.length)) / TOKENS) * (await secondsFor(TOKENS, captured)),
};
printTable(
  ["limit", "median"],
  Object.entries(figures).map(([name, value]) => [name, value.toPrecision(3)]),
);
if (options.json) console.log(JSON.stringify(figures));

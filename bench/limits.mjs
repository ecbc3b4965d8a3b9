/** The machine's own limits, as ONNX Runtime reaches them: matrix products, and reading weights from memory. */
import { median } from "simple-statistics";
import { Graph } from "../dist/model/onnx/graph.js";
import { openSession, ort, tensor } from "../dist/model/onnx/runtime.js";
import { benchCommand, printTable, timed } from "./common.mjs";

const [INPUTS, OUTPUTS, TOKENS] = [1024, 4096, 256];
/** Enough matrices to be far larger than any processor's cache. */
const MATRICES = 80;
const ROUNDS = 7;

const options = benchCommand("Measures the machine's rate of matrix products and its memory bandwidth.")
  .parse()
  .opts();

/** The seconds that one product of `tokens` rows takes, with nothing else in the graph. */
async function secondsFor(tokens, integers, matrices) {
  const g = new Graph();
  const x = g.input("x", integers ? "u8" : "f32", [tokens, INPUTS]);
  for (let i = 0; i < matrices; i++) {
    const weights = g.constant(new (integers ? Int8Array : Float32Array)(INPUTS * OUTPUTS).fill(i + 1), [
      INPUTS,
      OUTPUTS,
    ]);
    const y = integers
      ? g.op("com.microsoft.MatMulIntegerToFloat", [x, weights, g.scalar(1), g.scalar(1)])
      : g.op("MatMul", [x, weights]);
    g.output(`y${i}`, g.op("Gather", [y, g.ints(0)]));
  }
  const session = await openSession(g.encode(), {
    intraOpNumThreads: options.threads,
    graphOptimizationLevel: "disabled",
  });
  const shape = [tokens, INPUTS];
  const feeds = {
    x: integers
      ? new (ort().Tensor)(new Uint8Array(tokens * INPUTS).fill(1), shape)
      : tensor(new Float32Array(tokens * INPUTS).fill(1), shape),
  };
  const times = [];
  for (let round = 0; round < ROUNDS; round++) times.push((await timed(() => session.run(feeds))).seconds);
  await session.release();
  return median(times) / matrices;
}

const operations = 2 * TOKENS * INPUTS * OUTPUTS;
const figures = {
  "f32 products, billion operations a second": operations / (await secondsFor(TOKENS, false, 10)) / 1e9,
  "int8 products, billion operations a second": operations / (await secondsFor(TOKENS, true, 20)) / 1e9,
  "weights read for one token, GB a second": (INPUTS * OUTPUTS) / (await secondsFor(1, true, MATRICES)) / 1e9,
};
printTable(
  ["limit", "median"],
  Object.entries(figures).map(([name, value]) => [name, value.toFixed(1)]),
);
if (options.json) console.log(JSON.stringify(figures));

/** The machine's own limits, as ONNX Runtime reaches them, and the least time that they allow a workload. */
import { join } from "node:path";
import { max, median, sum } from "simple-statistics";
import { linearsOf, outputsOf } from "../dist/model/local/families/architecture.js";
import { readArchitecture } from "../dist/model/local/families/index.js";
import { Graph } from "../dist/model/onnx/graph.js";
import { openSession, ort } from "../dist/model/onnx/runtime.js";
import { timed } from "./common.mjs";
import { range } from "./workloads.mjs";

const [INPUTS, OUTPUTS] = [1024, 4096];
const ROUNDS = 9;

/** The 8-bit weights a second that `tokens` rows pass through, with nothing but products in the graph. */
async function weightRate({ tokens, matrices, threads }) {
  const g = new Graph();
  g.input("x", "u8", [tokens, INPUTS]);
  for (const i of range(matrices)) {
    const weights = g.constant(new Int8Array(INPUTS * OUTPUTS).fill(i + 1), [INPUTS, OUTPUTS]);
    const y = g.op("com.microsoft.MatMulIntegerToFloat", ["x", weights, g.scalar(1), g.scalar(1)]);
    g.output(`y${i}`, g.op("Gather", [y, g.ints(0)]));
  }
  const session = await openSession(g.encode(), {
    intraOpNumThreads: threads,
    graphOptimizationLevel: "disabled",
  });
  const feeds = { x: new (ort().Tensor)(new Uint8Array(tokens * INPUTS).fill(1), [tokens, INPUTS]) };
  const times = [];
  while (times.length < ROUNDS) times.push((await timed(() => session.run(feeds))).seconds);
  await session.release();
  return (matrices * INPUTS * OUTPUTS) / median(times);
}

/** Multiplications a second in a wide batch, and bytes of weights read a second for a lone token. */
export async function measureLimits(threads) {
  return {
    products: 256 * (await weightRate({ tokens: 256, matrices: 20, threads })),
    // Enough matrices to be far larger than any processor's cache.
    bytes: await weightRate({ tokens: 1, matrices: 80, threads }),
  };
}

/** The tokens of these prompts, counting once a beginning that several share. */
function distinctTokens(prompts) {
  return new Set(prompts.flatMap((ids) => ids.map((_, i) => String(ids.slice(0, i + 1))))).size;
}

/**
 * The longer of two times: for the job's matrix products, and for reading every weight once for each token of
 * its longest chat. `replies` are our engine's. Attention, norms and sampling count as free.
 */
export function leastSeconds(job, replies, { folder }, limits) {
  const model = readArchitecture(join(folder, "config.json"));
  const sizes = linearsOf(model).map((linear) => linear.inputs * outputsOf(linear));
  const [blocks, head] = [sum(sizes.slice(0, -1)), sizes.at(-1)];
  if (job.texts) {
    const share = (job.block + 1) / model.blocks.length;
    return (distinctTokens(job.texts) * blocks * share) / limits.products;
  }
  const read =
    distinctTokens(job.chats.map(({ turns }) => turns[0])) +
    job.chats.flatMap(({ turns }) => turns.slice(1).flat()).length;
  const written = replies.map((chat) => sum(chat.map(({ ids, ended }) => ids.length + Number(ended))));
  return Math.max(
    (read * blocks + sum(written) * (blocks + head)) / limits.products,
    (max(written) * (blocks + head)) / limits.bytes,
  );
}

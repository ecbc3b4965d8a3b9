/**
 * What can be made of the logits, each behind its own switch. The binding copies every output, and a row
 * of logits is as wide as the vocabulary, so the common cases end in one number for each row.
 */
import type { Graph } from "../../onnx/graph";

/** A draw first picks a run of this many tokens, then a token in it: two short sums in place of a long one. */
const RUN = 128;
const BELOW_ONE = 1 - 2 ** -23;

export function declareHeadInputs(g: Graph): void {
  g.input("head_rows", "i32", ["rows"]);
  g.input("coldness", "f32", ["rows", 1]);
  g.input("draws", "f32", ["rows", 1]);
  g.input("targets", "i32", ["rows", 1]);
}

const rowSum = (g: Graph, x: string): string => g.op("ReduceSum", [x, g.ints(1)]);
const asFloat = (g: Graph, x: string): string => g.op("Cast", [x], { to: { type: "f32" } });
const logProbs = (g: Graph, logits: string): string => g.op("LogSoftmax", [logits], { axis: 1 });
const tempered = (g: Graph, logits: string): string =>
  g.op("Softmax", [g.op("Mul", [logits, "coldness"])], { axis: 1 });

/** For each row of weights: the place where the running sum passes `share` of the total, and by how much. */
function passing(g: Graph, weights: string, share: string): { index: string; left: string } {
  const running = g.op("CumSum", [weights, g.constant(Int32Array.of(1), [])]);
  const mark = g.op("Mul", [share, g.op("ReduceMax", [running, g.ints(1)])]);
  const before = asFloat(g, g.op("LessOrEqual", [running, mark]));
  const passed = g.op("ReduceMax", [g.op("Mul", [running, before]), g.ints(1)]);
  return { index: rowSum(g, before), left: g.op("Sub", [mark, passed]) };
}

/** The token at which the cumulative probability passes the row's draw. */
function drawn(g: Graph, logits: string, vocabulary: number): string {
  const runs = Math.ceil(vocabulary / RUN);
  let probabilities = tempered(g, logits);
  if (vocabulary % RUN)
    probabilities = g.op("Pad", [probabilities, g.ints(0, 0, 0, runs * RUN - vocabulary)]);
  const byRun = g.reshape(probabilities, -1, runs, RUN);
  const run = passing(g, g.reshape(rowSum(g, g.reshape(probabilities, -1, RUN)), -1, runs), "draws");
  // Held in range, so that a row of infinities cannot fail the whole batch.
  const place = g.op("Cast", [g.op("Min", [run.index, g.scalar(runs - 1)])], { to: { type: "i64" } });
  const inRun = g.op("GatherND", [byRun, place], { batch_dims: 1 });
  const share = g.op("Min", [g.op("Div", [run.left, rowSum(g, inRun)]), g.scalar(BELOW_ONE)]);
  return g.op("Add", [g.op("Mul", [run.index, g.scalar(RUN)]), passing(g, inRun, share).index]);
}

function entropy(g: Graph, logits: string): string {
  const weighted = g.op("Mul", [g.op("Softmax", [logits], { axis: 1 }), logProbs(g, logits)]);
  return g.op("Neg", [rowSum(g, weighted)]);
}

/** By output name. The first four give [rows, 1], the rest [rows, vocabulary]. */
export const HEAD_OUTPUTS = {
  likeliest: (g, logits) => asFloat(g, g.op("ArgMax", [logits], { axis: 1 })),
  drawn,
  entropy,
  target_log_prob: (g, logits) => g.op("GatherElements", [logProbs(g, logits), "targets"], { axis: 1 }),
  logits: (_, logits) => logits,
  log_probs: logProbs,
  probabilities: tempered,
} satisfies Record<string, (g: Graph, logits: string, vocabulary: number) => string>;

export type HeadOutput = keyof typeof HEAD_OUTPUTS;

/**
 * Rounds a matrix as GPTQ does (Frantar et al. 2023): block of inputs after block, with each block's error
 * made up for by the weights that are still to be rounded, so that the outputs for some sample inputs change
 * as little as they can. With far fewer samples than inputs, it is cheapest to carry the error for each sample.
 * It all runs on ONNX Runtime, and so on every core.
 */
import type { Graph } from "../../onnx/graph";
import { ACTIVATION_LEVELS, GROUP, type RoundedEncoding } from "../graph/encoding";
import { rotated } from "../graph/rotation";

/** How many inputs are rounded at once. */
const BLOCK = 64;
/** What an error costs outside the samples' directions, where a sample's mean input has energy 1. */
const DAMPING = 0.5;
/** The levels at which a group's extreme is tried. With only 16 levels it pays to try a few. */
const REACHES = { groups4: [7, 7.5, 8, 8.5], groups8: [128] };
const TINY = 1e-30;

const along = (g: Graph, reduce: string, x: string, ...axes: number[]) => g.op(reduce, [x, g.ints(...axes)]);
const atLeast = (g: Graph, x: string, least: number) => g.op("Max", [x, g.scalar(least)]);
const turned = (g: Graph, x: string) => g.op("Transpose", [x]);
const sliced = (g: Graph, x: string, length: number) => g.op("Slice", [x, g.ints(0), g.ints(length)]);
const identity = (size: number, value = 1) =>
  Float32Array.from({ length: size * size }, (_, i) => (i % (size + 1) ? 0 : value));

/** [rows, inputs], smoothed and rotated, as [blocks, BLOCK, rows]. Zeros fill the last block. */
function inBlocks(g: Graph, x: string, factors: string, inputs: number): string {
  const blocks = Math.ceil(inputs / BLOCK);
  const columns = turned(g, rotated(g, g.op("Mul", [x, factors]), inputs));
  const padded = inputs % BLOCK ? g.op("Pad", [columns, g.ints(0, 0, blocks * BLOCK - inputs, 0)]) : columns;
  return g.reshape(padded, blocks, BLOCK, -1);
}

/**
 * From `samples` and `factors` to the `inputs` in blocks, and the `gains` that turn the error so far into a
 * change of each block's weights. Both are [blocks, BLOCK, samples]. Working back from the last block, it keeps
 * the inverse of (damping + what the remaining blocks can express) by Woodbury's identity.
 */
export function buildGains(g: Graph, inputs: number, samples: number): void {
  const given = inBlocks(
    g,
    g.input("samples", "f32", [samples, inputs]),
    g.input("factors", "f32", [inputs]),
    inputs,
  );
  const energy = g.op("Div", [g.op("ReduceSumSquare", [given], { keepdims: 0 }), g.scalar(inputs)]);
  const blocks = g.op("Div", [given, g.op("Sqrt", [atLeast(g, energy, TINY)])]);
  const [, gains] = g.scan(
    { [blocks]: "f32" },
    (g, [inverse, block]) => {
      const reached = g.op("MatMul", [block, inverse]);
      const inner = g.op("Gemm", [reached, block, g.constant(identity(BLOCK), [BLOCK, BLOCK])], {
        transB: 1,
      });
      const gain = g.op("MatMul", [g.op("com.microsoft.Inverse", [inner]), reached]);
      return [g.op("Gemm", [reached, gain, inverse], { transA: 1, alpha: { float: -1 } }), gain];
    },
    { state: [g.constant(identity(samples, 1 / DAMPING), [samples, samples])], backwards: true },
  );
  g.output("inputs", blocks);
  g.output("gains", gains);
}

/**
 * Processors without VNNI add each two neighbouring products in 16 bits, so every such pair of weights must sum
 * to at most 128: then nothing saturates, and half a bit is saved over 7-bit weights. This gives the size that
 * must stay within 127 before rounding, [pairs, 1, rows].
 */
function pairSizes(g: Graph, pairs: string): string {
  const largest = along(g, "ReduceMax", g.op("Abs", [pairs]), 1);
  return g.op("Max", [largest, g.op("Abs", [along(g, "ReduceSum", pairs, 1)])]);
}

/** A block, [BLOCK, rows], as whole numbers and the scales that multiply them. */
type Round = (g: Graph, block: string) => { levels: string; scales: string };

function byRow(scales: string): Round {
  return (g, block) => {
    const pairs = g.reshape(g.op("Div", [block, scales]), BLOCK / 2, 2, -1);
    const excess = atLeast(g, g.op("Div", [pairSizes(g, pairs), g.scalar(127)]), 1);
    return { levels: g.op("Round", [g.op("Div", [pairs, excess])]), scales };
  };
}

/** Each group's extreme goes near the lowest level, and its scale is the one of least squares. */
function byGroup(reaches: number[], zero: number): Round {
  return (g, block) => {
    const groups = g.reshape(block, BLOCK / GROUP, GROUP, -1);
    const [most, least] = ["ReduceMax", "ReduceMin"].map((reduce) => along(g, reduce, groups, 1));
    const isAbove = g.op("Greater", [most, g.op("Neg", [least])]);
    const extreme = g.op("Where", [isAbove, most, g.op("Min", [least, g.scalar(-TINY)])]);
    const levelsAt = (inverse: string) =>
      g.op("Round", [g.op("Clip", [g.op("Mul", [groups, inverse]), g.scalar(-zero), g.scalar(zero - 1)])]);
    const [, inverse, scales] = reaches
      .map((reach) => {
        const inverse = g.op("Div", [g.scalar(-reach), extreme]);
        const levels = levelsAt(inverse);
        const [cross, square] = [groups, levels].map((x) =>
          along(g, "ReduceSum", g.op("Mul", [levels, x]), 1),
        );
        const scales = g.op("Div", [cross, atLeast(g, square, 1)]);
        return [g.op("Mul", [cross, scales]), inverse, scales];
      })
      .reduce((best, next) => {
        const explainsMore = g.op("Greater", [next[0], best[0]]);
        return next.map((value, i) => g.op("Where", [explainsMore, value, best[i]]));
      });
    return { levels: levelsAt(inverse), scales };
  };
}

/**
 * From some rows of `weights`, the `factors` of their columns and the results of `buildGains`, to `levels` and
 * `scales`. For "rows8" they are [inputs, rows] and [rows]; for groups, as `MatMulNBits` takes them.
 */
export function buildRounding(g: Graph, inputs: number, samples: number, encoding: RoundedEncoding): void {
  const weights = g.input("weights", "f32", ["rows", inputs]);
  const blocks = inBlocks(g, weights, g.input("factors", "f32", [inputs]), inputs);
  const padded = Math.ceil(inputs / BLOCK) * BLOCK;
  for (const name of ["inputs", "gains"]) g.input(name, "f32", [padded / BLOCK, BLOCK, samples]);
  const rows = g.op("Shape", [weights], { end: 1 });
  const noError = g.op("Expand", [g.constant(new Float32Array(samples), [samples, 1]), rows]);
  const roundAll = (round: Round) =>
    g.scan(
      { [blocks]: "f32", inputs: "f32", gains: "f32" },
      (g, [error, block, sampled, gain]) => {
        const { levels, scales } = round(g, g.op("Gemm", [gain, error, block]));
        const lost = g.op("Sub", [block, g.reshape(g.op("Mul", [levels, scales]), BLOCK, -1)]);
        return [g.op("Gemm", [sampled, lost, error], { transA: 1 }), levels, scales];
      },
      { state: [noError] },
    );

  if (encoding === "rows8") {
    const largest = along(g, "ReduceMax", pairSizes(g, g.reshape(blocks, padded / 2, 2, -1)), 0);
    const scales = atLeast(g, g.op("Div", [g.reshape(largest, -1), g.scalar(127)]), TINY);
    const [, levels] = roundAll(byRow(scales));
    g.output(
      "levels",
      g.op("Cast", [sliced(g, g.reshape(levels, padded, -1), inputs)], { to: { type: "i8" } }),
      "i8",
    );
    g.output("scales", g.op("Div", [scales, g.scalar(ACTIVATION_LEVELS)]));
    return;
  }
  const zero = encoding === "groups4" ? 8 : 128;
  const groups = Math.ceil(inputs / GROUP);
  const [, levels, scales] = roundAll(byGroup(REACHES[encoding], zero));
  // Unsigned, and at 4 bits two to a byte, low bits first.
  const places = encoding === "groups4" ? [1, 16] : [1];
  const unsigned = g.reshape(
    g.op("Add", [levels, g.scalar(zero)]),
    padded / places.length,
    places.length,
    -1,
  );
  const bytes = g.op("MatMul", [g.constant(Float32Array.from(places), [1, places.length]), unsigned]);
  const used = sliced(g, g.reshape(bytes, padded / places.length, -1), (groups * GROUP) / places.length);
  g.output("levels", turned(g, g.op("Cast", [used], { to: { type: "u8" } })), "u8");
  g.output("scales", turned(g, sliced(g, g.reshape(scales, padded / GROUP, -1), groups)));
}

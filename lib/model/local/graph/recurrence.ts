/**
 * Gated DeltaNet (Yang et al. 2024), which keeps a state of fixed size in place of keys and values. Each
 * sequence of a step has a lane. Lanes are padded to one length with tokens that leave the state alone.
 */
import type { Graph } from "../../onnx/graph";
import { type Architecture, mixedWidth, type RecurrentSource } from "../families/architecture";

/** A block's state is two tensors: the last inputs of its convolution, and a matrix for each head. */
export const STATE_PARTS = ["recent", "memory"] as const;

export const stateInput = (block: number, part: string): string => `${part}_${block}`;
export const stateOutput = (block: number, part: string): string => `next_${part}_${block}`;

const L2_EPSILON = 1e-6;

/** The shape of each part of a block's state, for one sequence. */
export function stateShapes({ recurrence }: Architecture): number[][] {
  const { kernel, valueHeads, keyWidth, valueWidth } = recurrence!;
  return [
    [kernel - 1, mixedWidth(recurrence!)],
    [valueHeads, keyWidth, valueWidth],
  ];
}

/** Declares the inputs that describe a step's lanes. engine/lanes.ts fills them. */
export function declareRecurrenceInputs(g: Graph, model: Architecture): void {
  const { kernel } = model.recurrence!;
  g.input("window_index", "i32", [kernel, "tokens"]);
  g.input("recent_index", "i32", ["lanes", kernel - 1]);
  g.input("lane_index", "i32", ["lanes", "lane_length"]);
  g.input("lane_mask", "f32", ["lanes", "lane_length", 1]);
  g.input("lane_places", "i32", ["tokens"]);
  model.blocks.forEach(({ recurrent }, block) => {
    if (!recurrent) return;
    stateShapes(model).forEach((shape, part) =>
      g.input(stateInput(block, STATE_PARTS[part]), "f32", [`lanes_${block}`, ...shape]),
    );
  });
}

/** x · sigmoid(x). */
export const silu = (g: Graph, x: string): string =>
  g.op("com.microsoft.QuickGelu", [x], { alpha: { float: 1 } });

/** log(1 + eˣ), in operators that every provider has and a form that cannot overflow. */
function softplus(g: Graph, x: string): string {
  const small = g.op("Exp", [g.op("Neg", [g.op("Abs", [x])])]);
  return g.op("Add", [g.op("Relu", [x]), g.op("Log", [g.op("Add", [small, g.scalar(1)])])]);
}

/** Gives each head of `x`, [tokens, heads × width], the length 1. */
function unitHeads(g: Graph, x: string, heads: number, width: number): string {
  const gain = g.constant(new Float32Array(width).fill(width ** -0.5));
  const attributes = { axis: -1, epsilon: { float: L2_EPSILON / width } };
  const unit = g.op("SimplifiedLayerNormalization", [g.reshape(x, -1, width), gain], attributes);
  return g.reshape(unit, -1, heads * width);
}

/**
 * `projected` is the block's first projection, and `weights` gives its small tensors, as constants. Returns
 * `z`, [tokens, valueHeads × valueWidth], and the next state, in the order of `STATE_PARTS`.
 */
export function recur(
  g: Graph,
  projected: string,
  { block, weights }: { block: number; weights: (role: keyof RecurrentSource) => string },
  model: Architecture,
): { z: string; state: string[] } {
  const { keyHeads, valueHeads, keyWidth, valueWidth, kernel } = model.recurrence!;
  const [keys, values, mixed] = [keyHeads * keyWidth, valueHeads * valueWidth, mixedWidth(model.recurrence!)];
  const split = (x: string, ...widths: number[]) =>
    g.ops("Split", [x, g.ints(...widths)], widths.length, { axis: 1 });
  const [fresh, gate, b, a] = split(projected, mixed, values, valueHeads, valueHeads);

  const history = g.op("Concat", [g.reshape(stateInput(block, "recent"), -1, mixed), fresh], { axis: 0 });
  const taps = g.op("Transpose", [g.reshape(weights("convolution"), mixed, 1, kernel)], { perm: [2, 1, 0] });
  const weighted = g.op("Mul", [g.op("Gather", [history, "window_index"]), taps]);
  const [q, k, v] = split(
    silu(g, g.op("ReduceSum", [weighted, g.ints(0)], { keepdims: 0 })),
    keys,
    keys,
    values,
  );

  const rate = g.op("Neg", [g.op("Exp", [weights("logRate")])]);
  const decay = g.op("Mul", [softplus(g, g.op("Add", [a, weights("stepBias")])), rate]);
  const inLanes = (x: string) => g.op("Gather", [x, "lane_index"]);
  const unpadded = (x: string) => g.op("Mul", [inLanes(x), "lane_mask"]);
  const [read, memory] = g.ops(
    "com.microsoft.LinearAttention",
    [
      ...[q, k].map((x) => inLanes(unitHeads(g, x, keyHeads, keyWidth))),
      inLanes(v),
      stateInput(block, "memory"),
      unpadded(decay),
      unpadded(g.op("Sigmoid", [b])),
    ],
    2,
    {
      update_rule: "gated_delta",
      q_num_heads: keyHeads,
      kv_num_heads: valueHeads,
      scale: { float: keyWidth ** -0.5 },
    },
  );

  const byHead = g.reshape(g.op("Gather", [g.reshape(read, -1, values), "lane_places"]), -1, valueWidth);
  const attributes = { axis: -1, epsilon: { float: model.normEpsilon } };
  const normed = g.op("SimplifiedLayerNormalization", [byHead, weights("norm")], attributes);
  return {
    z: g.op("Mul", [g.reshape(normed, -1, values), silu(g, gate)]),
    state: [g.op("Gather", [history, "recent_index"]), memory],
  };
}

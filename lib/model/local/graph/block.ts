/** The three stages of a block, for every family. */
import type { Graph } from "../../onnx/graph";
import { biasName, type LinearSource, type RecurrentSource } from "../families/architecture";
import { attend, type Layout, softCap, withPositions } from "./attention";
import { linear, type StoredLinear } from "./linear";
import { recur, silu } from "./recurrence";
import { load, type Stored } from "./weights-file";

/** Stored projections (by the name of their first part), and the small tensors. */
export interface StoredWeights {
  linears: Record<string, StoredLinear>;
  vectors: Record<string, Stored>;
}

/** A switch for each block is faster; a switch for each stage reaches the hooks inside a block. */
export type Grain = "block" | "stage";

export interface Context extends Layout {
  weights: StoredWeights;
  grain: Grain;
}

/** The residual stream, and the last stage's result, which has yet to be added to it. Both [tokens, width]. */
export type State = [stream: string, branch: string];

/** `kept` is for later steps: the new keys and values, or a recurrent block's next state. */
interface Mixed {
  state: State;
  kept: string[];
  weights?: string;
}

function project(g: Graph, x: string, source: LinearSource, { weights }: Context): string {
  return linear(g, x, weights.linears[source.parts[0].name]);
}

/** Without a name, `x` stays as it is. */
function normed(g: Graph, x: string, name: string | undefined, { model, weights }: Context): string {
  if (!name) return x;
  const attributes = { axis: -1, epsilon: { float: model.normEpsilon } };
  const gain = load(g, weights.vectors[name]);
  return model.norm === "layer"
    ? g.op("LayerNormalization", [x, gain, load(g, weights.vectors[biasName(name)])], attributes)
    : g.op("SimplifiedLayerNormalization", [x, gain], attributes);
}

function attention(g: Graph, projected: string, block: number, context: Context) {
  const { model } = context;
  const { heads, kvHeads, headWidth, gatedAttention } = model;
  const { headNorms } = model.blocks[block];
  const widths = g.ints(...[gatedAttention ? 2 * heads : heads, kvHeads, kvHeads].map((n) => n * headWidth));
  const [first, k, v] = g.ops("Split", [projected, widths], 3, { axis: 1 });
  const [q, gate] = gatedAttention
    ? g.ops("Split", [g.reshape(first, -1, 2 * headWidth)], 2, { axis: 1, num_outputs: 2 })
    : [first];
  const placed = (x: string, count: number, norm?: string) =>
    withPositions(
      g,
      norm ? normed(g, g.reshape(x, -1, headWidth), norm, context) : x,
      { heads: count, block },
      model,
    );
  const queries = placed(q, heads, headNorms?.query);
  const keys = placed(k, kvHeads, headNorms?.key);
  const values = g.reshape(v, -1, headWidth);
  const { z, weights } = attend(
    g,
    { queries, keys, values },
    { block, withWeights: context.grain === "stage" },
    context,
  );
  const gated = gate ? g.op("Mul", [z, g.reshape(g.op("Sigmoid", [gate]), -1, heads * headWidth)]) : z;
  return { z: gated, kept: [keys, values], weights };
}

/** Mixes tokens, by attention or by recurrence. */
export function mixingStage(g: Graph, state: State, block: number, context: Context): Mixed {
  const { attentionNorm, qkv, recurrent } = context.model.blocks[block];
  const stream = g.op("Add", state);
  const projected = project(g, normed(g, stream, attentionNorm, context), qkv, context);
  if (recurrent) {
    const weights = (role: keyof RecurrentSource) => load(g, context.weights.vectors[recurrent[role]]);
    const { z, state: kept } = recur(g, projected, { block, weights }, context.model);
    return { state: [stream, z], kept };
  }
  const { z, ...rest } = attention(g, projected, block, context);
  return { state: [stream, z], ...rest };
}

export function outputStage(g: Graph, [stream, z]: State, block: number, context: Context): State {
  const { attentionOut, postNorms } = context.model.blocks[block];
  return [stream, normed(g, project(g, z, attentionOut, context), postNorms?.attention, context)];
}

function activate(g: Graph, x: string, { model }: Context): string {
  const gelu = (x: string) => g.op("Gelu", [x], { approximate: "tanh" });
  if (model.mlp === "gelu") return gelu(x);
  const [gate, up] = g.ops("Split", [x], 2, { axis: 1, num_outputs: 2 });
  return g.op("Mul", [model.mlp === "gated-gelu" ? gelu(gate) : silu(g, gate), up]);
}

export function mlpStage(g: Graph, state: State, block: number, context: Context): State {
  const { mlpNorm, mlpIn, mlpOut, postNorms } = context.model.blocks[block];
  const stream = g.op("Add", state);
  const hidden = activate(g, project(g, normed(g, stream, mlpNorm, context), mlpIn, context), context);
  return [stream, normed(g, project(g, hidden, mlpOut, context), postNorms?.mlp, context)];
}

/** From the last block's stream to the logits. */
export function unembed(g: Graph, stream: string, context: Context): string {
  const { finalNorm, head, logitCap } = context.model;
  return softCap(g, project(g, normed(g, stream, finalNorm, context), head, context), logitCap);
}

/** The three stages of a block, for every family. */
import type { Graph } from "../../onnx/graph";
import { biasName, type LinearSource, type MlpSource, type RecurrentSource } from "../families/architecture";
import { attend, type Layout, softCap, withPositions } from "./attention";
import { mixExperts } from "./experts";
import { recur, silu } from "./recurrence";

/** A switch for each block is faster; a switch for each stage reaches the hooks inside a block. */
export type Grain = "block" | "stage";

export interface Context extends Layout {
  grain: Grain;
  /** Applies a projection to `x`, [tokens, inputs]. */
  project(g: Graph, x: string, source: LinearSource): string;
  /** One of the small tensors, as a constant. */
  vector(g: Graph, name: string): string;
}

/** The residual stream, and the last stage's result, which has yet to be added to it. Both [tokens, width]. */
export type State = [stream: string, branch: string];

/** `kept` is for later steps: the new keys and values, or a recurrent block's next state. */
interface Mixed {
  state: State;
  kept: string[];
  weights?: string;
}

/** Without a name, `x` stays as it is. */
export function normed(g: Graph, x: string, name: string | undefined, { model, vector }: Context): string {
  if (!name) return x;
  const attributes = { axis: -1, epsilon: { float: model.normEpsilon } };
  const gain = vector(g, name);
  return model.norm === "layer"
    ? g.op("LayerNormalization", [x, gain, vector(g, biasName(name))], attributes)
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
      norm ? normed(g, headNorms?.whole ? x : g.reshape(x, -1, headWidth), norm, context) : x,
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
  const projected = context.project(g, normed(g, stream, attentionNorm, context), qkv);
  if (recurrent) {
    const weights = (role: keyof RecurrentSource) => context.vector(g, recurrent[role]);
    const { z, state: kept } = recur(g, projected, { block, weights }, context.model);
    return { state: [stream, z], kept };
  }
  const { z, ...rest } = attention(g, projected, block, context);
  return { state: [stream, z], ...rest };
}

export function outputStage(g: Graph, [stream, z]: State, block: number, context: Context): State {
  const { attentionOut, postNorms } = context.model.blocks[block];
  return [stream, normed(g, context.project(g, z, attentionOut), postNorms?.attention, context)];
}

function activate(g: Graph, x: string, { model }: Context): string {
  const gelu = (x: string) => g.op("Gelu", [x], { approximate: "tanh" });
  if (model.mlp === "gelu") return gelu(x);
  const [gate, up] = g.ops("Split", [x], 2, { axis: 1, num_outputs: 2 });
  return g.op("Mul", [model.mlp === "gated-gelu" ? gelu(gate) : silu(g, gate), up]);
}

function mlp(g: Graph, x: string, { up, down }: MlpSource, context: Context): string {
  return context.project(g, activate(g, context.project(g, x, up), context), down);
}

export function mlpStage(g: Graph, state: State, block: number, context: Context): State {
  const { mlpNorm, mlps, router, postNorms } = context.model.blocks[block];
  const stream = g.op("Add", state);
  const x = normed(g, stream, mlpNorm, context);
  const result = router
    ? mixExperts(
        g,
        { x, scores: context.project(g, x, router.scores), router },
        (g, tokens, expert) => mlp(g, tokens, mlps[expert], context),
        context.gpu,
      )
    : mlp(g, x, mlps[0], context);
  return [stream, normed(g, result, postNorms?.mlp, context)];
}

/** From the last block's stream to the logits. */
export function unembed(g: Graph, stream: string, context: Context): string {
  const { finalNorm, head, logitCap } = context.model;
  return softCap(g, context.project(g, normed(g, stream, finalNorm, context), head), logitCap);
}

/** The stages of a block, for every family. */
import type { Graph } from "../../onnx/graph";
import {
  biasName,
  type LinearSource,
  type MlpSource,
  outputsOf,
  type RecurrentSource,
} from "../families/architecture";
import type { Grain, Stage } from "../stages";
import { attend, type Layout, softCap, withPositions } from "./attention";
import { activateExperts, expertsDown, expertsUp, mixExperts } from "./experts";
import { recur, silu } from "./recurrence";

export interface Context extends Layout {
  grain: Grain;
  /** Applies a projection to `x`, [tokens, inputs]. */
  project(g: Graph, x: string, source: LinearSource): string;
  /** One of the small tensors, as a constant. */
  vector(g: Graph, name: string): string;
}

/** The residual stream, and the last stage's result, which has yet to be added to it or worked on further. */
export type State = [stream: string, branch: string];

/** `kept` is for later steps: the new keys and values, or a recurrent block's next state. */
interface Staged {
  state: State;
  kept?: string[];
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
    { block, withWeights: context.grain !== "block" },
    context,
  );
  const gated = gate ? g.op("Mul", [z, g.reshape(g.op("Sigmoid", [gate]), -1, heads * headWidth)]) : z;
  return { z: gated, kept: [keys, values], weights };
}

function qkvStage(g: Graph, state: State, block: number, context: Context): State {
  const { attentionNorm, qkv } = context.model.blocks[block];
  const stream = g.op("Add", state);
  return [stream, context.project(g, normed(g, stream, attentionNorm, context), qkv)];
}

/** Mixes tokens, by attention or by recurrence. */
function mixStage(g: Graph, [stream, projected]: State, block: number, context: Context): Staged {
  const { recurrent } = context.model.blocks[block];
  if (recurrent) {
    const weights = (role: keyof RecurrentSource) => context.vector(g, recurrent[role]);
    const { z, state: kept } = recur(g, projected, { block, weights }, context.model);
    return { state: [stream, z], kept };
  }
  const { z, ...rest } = attention(g, projected, block, context);
  return { state: [stream, z], ...rest };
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

/** Experts run all three of the MLP's stages at once, unless the graph can stop between them. */
function upStage(g: Graph, state: State, block: number, context: Context): State {
  const { mlpNorm, mlps, router } = context.model.blocks[block];
  const stream = g.op("Add", state);
  const x = normed(g, stream, mlpNorm, context);
  if (!router) return [stream, context.project(g, x, mlps[0].up)];
  const routing = { x, scores: context.project(g, x, router.scores), router };
  if (context.grain !== "fine")
    return [stream, mixExperts(g, routing, (g, x, expert) => mlp(g, x, mlps[expert], context), context.gpu)];
  const up = (g: Graph, x: string, expert: number) => context.project(g, x, mlps[expert].up);
  return [stream, expertsUp(g, { ...routing, outputs: outputsOf(mlps[0].up) }, up, context.gpu)];
}

function activateStage(g: Graph, x: string, block: number, context: Context): string {
  const { mlps, router } = context.model.blocks[block];
  if (!router) return activate(g, x, context);
  if (context.grain !== "fine") return x;
  return activateExperts(g, { x, router, inputs: outputsOf(mlps[0].up) }, (x) => activate(g, x, context));
}

function downStage(g: Graph, x: string, block: number, context: Context): string {
  const { mlps, router } = context.model.blocks[block];
  const down = (g: Graph, x: string, expert: number) => context.project(g, x, mlps[expert].down);
  if (!router) return down(g, x, 0);
  if (context.grain !== "fine") return x;
  return expertsDown(g, { x, router, inputs: mlps[0].down.inputs }, down, context.gpu);
}

function runStage(g: Graph, state: State, [stage, block]: [Stage, number], context: Context): Staged {
  const { attentionOut, postNorms } = context.model.blocks[block];
  const [stream, x] = state;
  switch (stage) {
    case "qkv":
      return { state: qkvStage(g, state, block, context) };
    case "mix":
      return mixStage(g, state, block, context);
    case "attention-out":
      return { state: [stream, context.project(g, x, attentionOut)] };
    case "post-norm":
      return { state: [stream, normed(g, x, postNorms?.attention, context)] };
    case "up":
      return { state: upStage(g, state, block, context) };
    case "activate":
      return { state: [stream, activateStage(g, x, block, context)] };
    case "down":
      return { state: [stream, normed(g, downStage(g, x, block, context), postNorms?.mlp, context)] };
  }
}

/** Adds some stages of a block to the graph, one after another. */
export function runStages(
  g: Graph,
  state: State,
  { block, stages }: { block: number; stages: readonly Stage[] },
  context: Context,
): Staged {
  return stages.reduce<Staged>(
    (done, stage) => ({ ...done, ...runStage(g, done.state, [stage, block], context) }),
    { state },
  );
}

/** From the last block's stream to the logits. */
export function unembed(g: Graph, stream: string, context: Context): string {
  const { finalNorm, head, logitCap } = context.model;
  return softCap(g, context.project(g, normed(g, stream, finalNorm, context), head), logitCap);
}

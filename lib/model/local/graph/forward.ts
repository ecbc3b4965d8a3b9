/**
 * The forward pass, as one graph whose every part sits behind a switch. A run starts and stops where the
 * switches say, so the engine can read or change activations between any two parts, in plain TypeScript,
 * and no intervention ever needs another graph.
 */
import { Graph } from "../../onnx/graph";
import type { LinearSource } from "../families/architecture";
import { attend, declareAttentionInputs, type Layout, withPositions } from "./attention";
import { declareHeadInputs, HEAD_OUTPUTS, type HeadOutput } from "./head";
import { linear, type StoredLinear } from "./linear";
import { load, type Stored } from "./weights-file";

/** Stored projections (by the name of their first part) and norm gains. */
export interface StoredWeights {
  linears: Record<string, StoredLinear>;
  norms: Record<string, Stored>;
}

/** A switch for each block is faster; a switch for each stage reaches the hooks inside a block. */
export type Grain = "block" | "stage";

const HEAD_NAMES = Object.keys(HEAD_OUTPUTS) as HeadOutput[];

/** The switches that follow those of the blocks. */
export const EXTRAS = ["pattern", "head", ...HEAD_NAMES] as const;
export type Extra = (typeof EXTRAS)[number];

/** The residual stream, and the last stage's result, which has yet to be added to it. Both [tokens, width]. */
type State = [stream: string, branch: string];

interface Context extends Layout {
  weights: StoredWeights;
}

const nothing = (g: Graph, ...shape: number[]): string => g.constant(new Float32Array(0), [0, ...shape]);

function project(g: Graph, x: string, source: LinearSource, { weights }: Context): string {
  return linear(g, x, weights.linears[source.parts[0].name]);
}

function rmsNorm(g: Graph, x: string, gain: string, { model, weights }: Context): string {
  const attributes = { axis: -1, epsilon: { float: model.normEpsilon } };
  return g.op("SimplifiedLayerNormalization", [x, load(g, weights.norms[gain])], attributes);
}

function attentionStage(
  g: Graph,
  state: State,
  block: number,
  context: Context,
): { state: State; keys: string; values: string; weights: string } {
  const { model } = context;
  const { heads, kvHeads, headWidth } = model;
  const { attentionNorm, qkv, headNorms } = model.blocks[block];
  const stream = g.op("Add", state);
  const projected = project(g, rmsNorm(g, stream, attentionNorm, context), qkv, context);
  const widths = g.ints(heads * headWidth, kvHeads * headWidth, kvHeads * headWidth);
  const [q, k, v] = g.ops("Split", [projected, widths], 3, { axis: 1 });
  const normed = (x: string, gain?: string) =>
    gain ? rmsNorm(g, g.reshape(x, -1, headWidth), gain, context) : x;
  const queries = withPositions(g, normed(q, headNorms?.query), heads, headWidth);
  const keys = withPositions(g, normed(k, headNorms?.key), kvHeads, headWidth);
  const values = g.reshape(v, -1, headWidth);
  const { z, weights } = attend(g, { queries, keys, values }, block, context);
  return { state: [stream, z], keys, values, weights };
}

function outputStage(g: Graph, [stream, z]: State, block: number, context: Context): State {
  return [stream, project(g, z, context.model.blocks[block].attentionOut, context)];
}

function mlpStage(g: Graph, state: State, block: number, context: Context): State {
  const { mlpNorm, mlpIn, mlpOut } = context.model.blocks[block];
  const stream = g.op("Add", state);
  const projected = project(g, rmsNorm(g, stream, mlpNorm, context), mlpIn, context);
  const [gate, up] = g.ops("Split", [projected], 2, { axis: 1, num_outputs: 2 });
  const silu = g.op("com.microsoft.QuickGelu", [gate], { alpha: { float: 1 } });
  return [stream, project(g, g.op("Mul", [silu, up]), mlpOut, context)];
}

/** The checksum, which is not finite if anything on the way to a row's logits was not, then the head's outputs. */
function head(g: Graph, state: State, switches: Record<Extra, string>, context: Context): string[] {
  const { finalNorm, head, vocabulary } = context.model;
  const stream = g.op("Gather", [g.op("Add", state), "head_rows"]);
  const logits = project(g, rmsNorm(g, stream, finalNorm, context), head, context);
  const sum = (x: string) => g.op("ReduceSum", [x, g.ints(1)]);
  const outputs = HEAD_NAMES.flatMap((name) =>
    g.choose(
      switches[name],
      (g) => [HEAD_OUTPUTS[name](g, logits, vocabulary)],
      (g) => [nothing(g, 1)],
    ),
  );
  return [g.op("Add", [sum(g.op("Mul", [stream, stream])), sum(logits)]), ...outputs];
}

/** The bytes of the graph's `.onnx` file. */
export function buildGraph(context: Context, grain: Grain): Uint8Array {
  const { model } = context;
  const g = new Graph();
  let state: State = [
    g.input("stream", "f32", ["tokens", model.width]),
    g.input("branch", "f32", ["tokens", "branch_width"]),
  ];
  declareAttentionInputs(g, context);
  declareHeadInputs(g);

  const parts = model.blocks.length * (grain === "block" ? 1 : 3);
  const switches = Array.from({ length: parts + EXTRAS.length }, (_, i) => g.input(`run_${i}`, "bool", []));
  const extras = Object.fromEntries(EXTRAS.map((name, i) => [name, switches[parts + i]])) as Record<
    Extra,
    string
  >;

  const cache: string[] = [];
  const patterns: string[] = [];
  /** Adds the next switched part. Skipped, it passes the state on and gives `blanks` for its other results. */
  const part = (run: (g: Graph) => string[], blanks: (g: Graph) => string[] = () => []): string[] => {
    const [stream, branch, ...others] = g.choose(switches.shift()!, run, (g) => [...state, ...blanks(g)]);
    state = [stream, branch];
    return others;
  };
  const noCache = (g: Graph) => [nothing(g, model.headWidth), nothing(g, model.headWidth)];

  model.blocks.forEach((_, block) => {
    if (grain === "block") {
      const whole = (g: Graph): string[] => {
        const { state: attended, keys, values } = attentionStage(g, state, block, context);
        return [...mlpStage(g, outputStage(g, attended, block, context), block, context), keys, values];
      };
      cache.push(...part(whole, noCache));
      return;
    }
    const attention = (g: Graph): string[] => {
      const { state: attended, keys, values, weights } = attentionStage(g, state, block, context);
      const pattern = g.choose(
        extras.pattern,
        (g) => [g.reshape(weights, -1)],
        (g) => [nothing(g)],
      );
      return [...attended, keys, values, ...pattern];
    };
    const [keys, values, pattern] = part(attention, (g) => [...noCache(g), nothing(g)]);
    cache.push(keys, values);
    patterns.push(pattern);
    part((g) => outputStage(g, state, block, context));
    part((g) => mlpStage(g, state, block, context));
  });

  const names = ["checksum", ...HEAD_NAMES];
  const results = g.choose(
    extras.head,
    (g) => head(g, state, extras, context),
    (g) => names.map(() => nothing(g, 1)),
  );
  names.forEach((name, i) => g.output(name, results[i]));
  g.output("next_stream", state[0]);
  g.output("next_branch", state[1]);
  // [blocks that ran, (keys, values), tokens, kvHeads, headWidth]
  g.output("new_cache", g.op("Concat", cache, { axis: 0 }));
  if (patterns.length) g.output("pattern", g.op("Concat", patterns, { axis: 0 }));
  return g.encode();
}

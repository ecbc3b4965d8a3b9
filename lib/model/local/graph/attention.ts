/**
 * Attention over a paged cache that the graph only reads. (The Node binding copies every output, so a
 * graph that returned the cache would copy all of it at each step.)
 *
 * Everywhere else a batch is one list of tokens with no padding. Here it is gathered into tiles: each
 * holds a few queries, with their sequences' cached pages and keys from this step, and a mask that shows
 * each query its own. Tiles run in rounds, so that what a round gathers stays in the processor's cache.
 */
import type { ElementType, Graph } from "../../onnx/graph";
import { type Architecture, attentionBlocks } from "../families/architecture";
import type { Rotary } from "../families/rotary";

export const PAGE_TOKENS = 8;

/** The name of the cache of the nth block with attention: [pages × (keys, values) × kvHeads, PAGE_TOKENS, headWidth]. */
export const cacheInput = (nth: number): string => `cache_${nth}`;

/** What the form of attention depends on. */
export interface Layout {
  model: Architecture;
  gpu: boolean;
  /** Whether cached keys and values are f16. */
  halfCache?: boolean;
}

/** The model's rotary settings, each with the prefix of its two inputs, `cos` and `sin`. */
export function rotariesOf({ rotary, windowRotary }: Architecture): [prefix: string, Rotary][] {
  return Object.entries({ "": rotary, window_: windowRotary }).filter(
    (entry): entry is [string, Rotary] => !!entry[1],
  );
}

/** Declares the inputs that describe a step's tiles. engine/attention-inputs.ts fills them. */
export function declareAttentionInputs(g: Graph, { model, halfCache }: Layout): void {
  const { kvHeads, headWidth } = model;
  for (const [prefix, { frequencies }] of rotariesOf(model)) {
    for (const name of ["cos", "sin"]) g.input(prefix + name, "f32", ["tokens", frequencies.length]);
  }
  g.input("token_numbers", "i64", [1, "tokens"]);
  g.input("query_index", "i32", ["rounds", "tiles", kvHeads, "queries"]);
  g.input("new_index", "i32", ["rounds", "tiles", kvHeads, "new"]);
  g.input("key_pages", "i32", ["rounds", "tiles", kvHeads, "pages"]);
  g.input("value_pages", "i32", ["rounds", "tiles", kvHeads, "pages"]);
  g.input("cached_and_new", "i64", [2]);
  g.input("mask", "f32", ["rounds", "tiles", 1, "queries", "keys"]);
  if (model.window) g.input("window_mask", "f32", ["rounds", "tiles", 1, "queries", "keys"]);
  g.input("result_index", "i32", ["tokens", model.heads]);
  attentionBlocks(model).forEach((_, nth) =>
    g.input(cacheInput(nth), halfCache ? "f16" : "f32", ["slots", PAGE_TOKENS, headWidth]),
  );
}

/** Applies rotary positions, if any, to [tokens, heads × headWidth], giving [tokens × heads, headWidth]. */
export function withPositions(
  g: Graph,
  x: string,
  { heads, block }: { heads: number; block: number },
  model: Architecture,
): string {
  const { headWidth } = model;
  if (!model.rotary || model.blocks[block].withoutRotary) return g.reshape(x, -1, headWidth);
  const [prefix, { frequencies }] = rotariesOf(model).at(model.blocks[block].windowed ? -1 : 0)!;
  const inputs = [g.reshape(x, 1, -1, heads * headWidth), "token_numbers", `${prefix}cos`, `${prefix}sin`];
  const attributes = { num_heads: heads, rotary_embedding_dim: 2 * frequencies.length };
  return g.reshape(g.op("com.microsoft.RotaryEmbedding", inputs, attributes), -1, headWidth);
}

/** cap · tanh(x / cap); without a cap, `x` itself. */
export function softCap(g: Graph, x: string, cap?: number): string {
  return cap ? g.op("Mul", [g.op("Tanh", [g.op("Div", [x, g.scalar(cap)])]), g.scalar(cap)]) : x;
}

/** Each is [tokens × heads, headWidth]. */
interface Projections {
  queries: string;
  keys: string;
  values: string;
}

/** One round: the tiles' results, [tiles, kvHeads, queries, headWidth], and their weights. */
function attendRound(
  g: Graph,
  [queryIndex, newIndex, keyPages, valuePages, mask]: string[],
  { queries, keys, values, cache }: Projections & { cache: string },
  { model, gpu, halfCache }: Layout,
): string[] {
  const cached = (pages: string): string => {
    const stored = g.op("Gather", [cache, pages]);
    return g.reshape(
      halfCache ? g.op("Cast", [stored], { to: { type: "f32" } }) : stored,
      0,
      0,
      -1,
      model.headWidth,
    );
  };
  const fresh = (x: string) => g.op("Gather", [x, newIndex]);

  const tiled = g.op("Gather", [queries, queryIndex]);
  const turned = (x: string) => g.op("Transpose", [x], { perm: [0, 1, 3, 2] });
  const turnedQueries = gpu ? g.op("Mul", [turned(tiled), g.scalar(model.attentionScale)]) : "";
  const scores = (against: string): string => {
    if (!gpu) {
      return g.op("com.microsoft.FusedMatMul", [tiled, against], {
        transB: 1,
        alpha: { float: model.attentionScale },
      });
    }
    // Turning the queries and the scores moves far less than turning the keys.
    return turned(g.op("MatMul", [against, turnedQueries]));
  };
  const parts = [scores(cached(keyPages)), scores(fresh(keys))];
  const all = g.op("Concat", parts, { axis: 3 });
  const weights = g.op("Softmax", [g.op("Add", [softCap(g, all, model.attentionCap), mask])], { axis: 3 });

  // An input would be moved to a GPU and fetched back by each block, which waits for all the work before it.
  const lengths = gpu
    ? g.op(
        "Concat",
        parts.map((part) => g.op("Shape", [part], { start: 3 })),
        { axis: 0 },
      )
    : "cached_and_new";
  const [onCached, onNew] = g.ops("Split", [weights, lengths], 2, { axis: 3 });
  return [
    g.op("Add", [g.op("MatMul", [onCached, cached(valuePages)]), g.op("MatMul", [onNew, fresh(values)])]),
    weights,
  ];
}

/** Returns `z`, [tokens, heads × headWidth], and if asked the weights, [tiles, kvHeads, queries, cached + new]. */
export function attend(
  g: Graph,
  projections: Projections,
  { block, withWeights }: { block: number; withWeights: boolean },
  layout: Layout,
): { z: string; weights?: string } {
  const { model, gpu } = layout;
  const cache = cacheInput(attentionBlocks(model).indexOf(block));
  const inputs: Record<string, ElementType> = {
    query_index: "i32",
    new_index: "i32",
    key_pages: "i32",
    value_pages: "i32",
    [model.blocks[block].windowed ? "window_mask" : "mask"]: "f32",
  };
  const round = (g: Graph, slices: string[]) =>
    attendRound(g, slices, { ...projections, cache }, layout).slice(0, withWeights ? 2 : 1);
  const [mixed, weights] = gpu
    ? round(
        g,
        Object.keys(inputs).map((name) => g.op("Squeeze", [name, g.ints(0)])),
      )
    : g.scan(inputs, round);
  const z = g.op("Gather", [g.reshape(mixed, -1, model.headWidth), "result_index"]);
  return { z: g.reshape(z, 0, -1), weights };
}

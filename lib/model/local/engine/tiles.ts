/** Lays a step's chunks out for graph/attention.ts. */
import { type OrtTensor, tensor } from "../../onnx/runtime";
import type { Architecture } from "../families/architecture";
import { writeAngles } from "../families/rotary";
import { PAGE_TOKENS, rotariesOf } from "../graph/attention";
import { BLANK_PAGE } from "./pages";
import type { Chunk } from "./sequence";

const HIDDEN = -1e30;
/** Fetching a tile's keys and values costs about as much as attending to them with this many tokens. */
const FETCH_COST = 4;

export interface Tiling {
  /** `first` counts from the start of the chunk. */
  tiles: { chunk: Chunk; first: number }[];
  /** Tokens in a tile. Each gives a query for every head that shares a key head. */
  size: number;
  /** Room for cached and for new keys in every tile. */
  cachedKeys: number;
  newKeys: number;
}

/** Cuts chunks into tiles of the size that makes the least work, padding included. */
export function tile(chunks: readonly Chunk[]): Tiling {
  const newKeys = Math.max(...chunks.map((chunk) => chunk.count));
  const cost = (size: number) =>
    chunks.reduce((sum, chunk) => sum + Math.ceil(chunk.count / size), 0) * (size + FETCH_COST);
  const size = [1, 2, 4, 8, 12, 16, 24, 32, 64, newKeys].reduce((a, b) => (cost(b) < cost(a) ? b : a));
  const tiles = chunks.flatMap((chunk) =>
    Array.from({ length: Math.ceil(chunk.count / size) }, (_, index) => ({ chunk, first: index * size })),
  );
  const pages = Math.max(1, ...chunks.map((chunk) => Math.ceil(chunk.from / PAGE_TOKENS)));
  return { tiles, size, cachedKeys: pages * PAGE_TOKENS, newKeys };
}

/** The row of a tile's results, over [tiles, kvHeads, size, heads in a group], for one token and head. */
export function resultRow(
  { size }: Tiling,
  model: Architecture,
  tile: number,
  token: number,
  head: number,
): number {
  const group = model.heads / model.kvHeads;
  return ((tile * model.kvHeads + Math.floor(head / group)) * size + token) * group + (head % group);
}

function mask({ tiles, size, cachedKeys, newKeys }: Tiling, group: number, window: number): OrtTensor {
  const keys = cachedKeys + newKeys;
  const data = new Float32Array(tiles.length * size * group * keys).fill(HIDDEN);
  tiles.forEach(({ chunk, first }, tile) => {
    for (let row = 0; row < size * group; row++) {
      const token = Math.min(first + Math.floor(row / group), chunk.count - 1);
      const oldest = Math.max(0, chunk.from + token + 1 - window);
      const start = (tile * size * group + row) * keys;
      data.fill(0, start + oldest, start + chunk.from);
      data.fill(0, start + cachedKeys + Math.max(0, oldest - chunk.from), start + cachedKeys + token + 1);
    }
  });
  return tensor(data, [tiles.length, 1, size * group, keys]);
}

function positions(chunks: readonly Chunk[], tokens: number, model: Architecture): Record<string, OrtTensor> {
  const numbers = BigInt64Array.from({ length: tokens }, (_, token) => BigInt(token));
  const inputs: Record<string, OrtTensor> = { token_numbers: tensor(numbers, [1, tokens]) };
  for (const [prefix, rotary] of rotariesOf(model)) {
    const pairs = rotary.frequencies.length;
    const tables = { cos: new Float32Array(tokens * pairs), sin: new Float32Array(tokens * pairs) };
    for (const { from, count, offset } of chunks) {
      for (let i = 0; i < count; i++) writeAngles(rotary, from + i, tables, offset + i);
    }
    for (const [name, table] of Object.entries(tables))
      inputs[prefix + name] = tensor(table, [tokens, pairs]);
  }
  return inputs;
}

/** The graph's attention inputs. Padding repeats a chunk's own last token, so no sequence touches another. */
export function attentionInputs(
  chunks: readonly Chunk[],
  tiling: Tiling,
  model: Architecture,
): Record<string, OrtTensor> {
  const { tiles, size, cachedKeys, newKeys } = tiling;
  const { heads, kvHeads } = model;
  const group = heads / kvHeads;
  const tokens = chunks.reduce((sum, chunk) => sum + chunk.count, 0);

  const index = (
    length: number,
    value: (chunk: Chunk, first: number, kvHead: number, i: number) => number,
  ) => {
    const data = new Int32Array(tiles.length * kvHeads * length);
    let next = 0;
    for (const { chunk, first } of tiles) {
      for (let kvHead = 0; kvHead < kvHeads; kvHead++) {
        for (let i = 0; i < length; i++) data[next++] = value(chunk, first, kvHead, i);
      }
    }
    return tensor(data, [tiles.length, kvHeads, length]);
  };
  const tokenOf = (chunk: Chunk, i: number) => chunk.offset + Math.min(i, chunk.count - 1);
  const pages = (half: number) =>
    index(cachedKeys / PAGE_TOKENS, ({ sequence, from }, _, kvHead, i) => {
      const page = i * PAGE_TOKENS < from ? sequence.pages[i] : BLANK_PAGE;
      return (page * 2 + half) * kvHeads + kvHead;
    });

  const results = new Int32Array(tokens * heads);
  tiles.forEach(({ chunk, first }, tile) => {
    for (let token = 0; token < Math.min(size, chunk.count - first); token++) {
      for (let head = 0; head < heads; head++) {
        results[(chunk.offset + first + token) * heads + head] = resultRow(tiling, model, tile, token, head);
      }
    }
  });

  return {
    ...positions(chunks, tokens, model),
    query_index: index(
      size * group,
      (chunk, first, kvHead, i) =>
        tokenOf(chunk, first + Math.floor(i / group)) * heads + kvHead * group + (i % group),
    ),
    new_index: index(newKeys, (chunk, _, kvHead, i) => tokenOf(chunk, i) * kvHeads + kvHead),
    key_pages: pages(0),
    value_pages: pages(1),
    cached_and_new: tensor(BigInt64Array.of(BigInt(cachedKeys), BigInt(newKeys)), [2]),
    mask: mask(tiling, group, Infinity),
    ...(model.window ? { window_mask: mask(tiling, group, model.window) } : {}),
    result_index: tensor(results, [tokens, heads]),
  };
}

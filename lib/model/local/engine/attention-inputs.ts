/** Fills the inputs that graph/attention.ts declares. */
import { range } from "../../../formats/values";
import { type OrtTensor, tensor } from "../../onnx/runtime";
import type { Architecture } from "../families/architecture";
import { writeAngles } from "../families/rotary";
import { PAGE_TOKENS, rotariesOf } from "../graph/attention";
import { BLANK_PAGE } from "./pages";
import type { Chunk } from "./sequence";
import { keyPlace, resultRow, type Tile, type Tiling } from "./tiles";

const HIDDEN = -1e30;

const leadingAxes = ({ rounds, tiles }: Tiling): number[] => [rounds, tiles.length / rounds];

function mask(tiling: Tiling, group: number, window: number): OrtTensor {
  const { tiles, size, cachedKeys, newKeys } = tiling;
  const keys = cachedKeys + newKeys;
  const data = new Float32Array(tiles.length * size * group * keys).fill(HIDDEN);
  tiles.forEach(({ seats }, tile) => {
    for (const seat of seats) {
      const { from, sequence } = seat.chunk;
      for (let i = 0; i < seat.count; i++) {
        const start = (tile * size + seat.place + i) * group * keys;
        const end = from + seat.first + i + 1;
        // Positions lie side by side within a page, and among the new keys.
        for (let position = Math.max(0, end - window), next; position < end; position = next) {
          next = position >= from ? end : Math.min(from, position - (position % PAGE_TOKENS) + PAGE_TOKENS);
          const place = start + keyPlace(tiling, seat, position);
          data.fill(0, place, place + next - position);
        }
        for (const span of sequence.hidden) {
          if (span.to >= end) continue;
          for (const position of range(span.from, span.to))
            data[start + keyPlace(tiling, seat, position)] = HIDDEN;
        }
        for (let head = 1; head < group; head++) data.copyWithin(start + head * keys, start, start + keys);
      }
    }
  });
  return tensor(data, [...leadingAxes(tiling), 1, size * group, keys]);
}

function positions(chunks: readonly Chunk[], tokens: number, model: Architecture): Record<string, OrtTensor> {
  const numbers = BigInt64Array.from({ length: tokens }, (_, token) => BigInt(token));
  const inputs: Record<string, OrtTensor> = { token_numbers: tensor(numbers, [1, tokens]) };
  for (const [prefix, rotary] of rotariesOf(model)) {
    const pairs = rotary.frequencies.length;
    const tables = { cos: new Float32Array(tokens * pairs), sin: new Float32Array(tokens * pairs) };
    for (const { sequence, from, count, offset } of chunks) {
      const own = sequence.isLong ? { ...rotary, ...rotary.long } : rotary;
      for (let i = 0; i < count; i++) writeAngles(own, from + i, tables, offset + i);
    }
    for (const [name, table] of Object.entries(tables))
      inputs[prefix + name] = tensor(table, [tokens, pairs]);
  }
  return inputs;
}

const queryTokens = ({ seats }: Tile) =>
  seats.flatMap(({ chunk, first, count }) => range(chunk.offset + first, chunk.offset + first + count));
const newTokens = ({ seats }: Tile) =>
  seats.flatMap(({ chunk }) => range(chunk.offset, chunk.offset + chunk.count));

/** Padding repeats a tile's own first token, so that nothing reaches it from outside. */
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
    listOf: (tile: Tile) => number[],
    value: (list: number[], kvHead: number, i: number) => number,
  ) => {
    const data = new Int32Array(tiles.length * kvHeads * length);
    let next = 0;
    for (const list of tiles.map(listOf)) {
      for (let kvHead = 0; kvHead < kvHeads; kvHead++) {
        for (let i = 0; i < length; i++) data[next++] = value(list, kvHead, i);
      }
    }
    return tensor(data, [...leadingAxes(tiling), kvHeads, length]);
  };
  const token = (list: number[], i: number) => list[i] ?? list[0] ?? 0;
  const pages = (half: number) =>
    index(
      cachedKeys / PAGE_TOKENS,
      (tile) => tile.pages,
      (list, kvHead, i) => ((list[i] ?? BLANK_PAGE) * 2 + half) * kvHeads + kvHead,
    );

  const results = new Int32Array(tokens * heads);
  tiles.forEach((one, tile) =>
    queryTokens(one).forEach((token, place) => {
      for (let head = 0; head < heads; head++)
        results[token * heads + head] = resultRow(tiling, model, tile, place, head);
    }),
  );

  return {
    ...positions(chunks, tokens, model),
    query_index: index(
      size * group,
      queryTokens,
      (list, kvHead, i) => token(list, Math.floor(i / group)) * heads + kvHead * group + (i % group),
    ),
    new_index: index(newKeys, newTokens, (list, kvHead, i) => token(list, i) * kvHeads + kvHead),
    key_pages: pages(0),
    value_pages: pages(1),
    cached_and_new: tensor(BigInt64Array.of(BigInt(cachedKeys), BigInt(newKeys)), [2]),
    mask: mask(tiling, group, Infinity),
    ...(model.window ? { window_mask: mask(tiling, group, model.window) } : {}),
    result_index: tensor(results, [tokens, heads]),
  };
}

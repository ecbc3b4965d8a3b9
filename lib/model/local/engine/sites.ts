/** What happens where the forward pass is cut open: interventions first, then reads. */
import { addScaled, dot, isSink, norm, rowOf } from "../../vectors";
import type { Architecture } from "../families/architecture";
import type { Site } from "../hooks";
import type { Edit, Range } from "./protocol";
import type { Chunk } from "./sequence";
import { resultRow, type Tiling } from "./tiles";

const overlaps = (range: Range, { from, count }: Chunk): boolean =>
  range.from < from + count && range.to > from;
const covers = (range: Range, position: number): boolean => position >= range.from && position < range.to;

/** The sites at which any token of the step is changed or read. */
export function openSites(chunks: readonly Chunk[]): Site[] {
  return chunks.flatMap((chunk) => {
    const { job, depth } = chunk.sequence;
    return [...job.edits, ...job.reads]
      .filter((use) => overlaps(use, chunk) && use.site.cut <= depth)
      .map((use) => use.site);
  });
}

function patch(row: Float32Array, position: number, { vector, from, columns }: Edit): void {
  const values = vector.length === row.length ? vector : rowOf(vector, position - from, row.length);
  for (const part of columns ?? [{ from: 0, to: row.length }])
    row.set(values.subarray(part.from, part.to), part.from);
}

function applyEdits(row: Float32Array, position: number, edits: readonly Edit[]): void {
  const length = isSink(row) ? 0 : norm(row);
  for (const edit of edits) {
    const { kind, vector } = edit;
    if (kind === "add") addScaled(row, vector, 1);
    else if (kind === "add-relative") addScaled(row, vector, length);
    else if (kind === "project-out") addScaled(row, vector, -dot(row, vector));
    else patch(row, position, edit);
  }
}

/** Changes and reads `activations`, [the step's tokens, width], in place. */
export function visit(site: Site, activations: Float32Array, chunks: readonly Chunk[]): void {
  const isHere = (use: { site: Site }) => use.site.cut === site.cut && use.site.part === site.part;
  for (const { sequence, from, count, offset } of chunks) {
    const edits = sequence.job.edits.filter(isHere);
    for (let position = from; position < from + count; position++) {
      const row = rowOf(activations, offset + position - from, site.width);
      const active = edits.filter((edit) => covers(edit, position));
      if (active.length) applyEdits(row, position, active);
      if (position < sequence.seen) continue;
      sequence.job.reads.forEach((read, index) => {
        if (isHere(read) && covers(read, position)) sequence.recorders[index].add(row);
      });
    }
  }
}

/** Reads attention weights out of their tiles, as a row of [heads, the read's keys] for each position. */
export function visitPattern(cut: number, weights: Float32Array, tiling: Tiling, model: Architecture): void {
  const { tiles, size, cachedKeys, newKeys } = tiling;
  tiles.forEach(({ chunk, first }, tile) => {
    const { sequence, from, count } = chunk;
    sequence.job.reads.forEach((read, index) => {
      if (read.site.cut !== cut || read.site.part !== "pattern") return;
      const wanted = read.keys ?? { from: 0, to: sequence.job.ids.length };
      const keys = wanted.to - wanted.from;
      for (let token = first; token < Math.min(first + size, count); token++) {
        if (from + token < sequence.seen || !covers(read, from + token)) continue;
        const row = new Float32Array(model.heads * keys);
        for (let head = 0; head < model.heads; head++) {
          const source = rowOf(
            weights,
            resultRow(tiling, model, tile, token - first, head),
            cachedKeys + newKeys,
          );
          for (let key = wanted.from; key < Math.min(wanted.to, from + token + 1); key++) {
            row[head * keys + key - wanted.from] = source[key < from ? key : cachedKeys + key - from];
          }
        }
        sequence.recorders[index].add(row);
      }
    });
  });
}

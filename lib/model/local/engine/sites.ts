/** What happens where the forward pass is cut open: a controller's reads, interventions, then other reads. */
import { amountIn } from "../../latent";
import { addScaled, dot, isSink, norm, rowOf } from "../../vectors";
import type { Architecture } from "../families/architecture";
import { type Site, siteKey } from "../hooks";
import type { Edit, Range, Read } from "./protocol";
import type { Recorder } from "./recorder";
import type { Chunk, Sequence } from "./sequence";
import { keyPlace, resultRow, type Seat, type Tiling } from "./tiles";
import type { View } from "./views";

const overlaps = (range: Range, { from, count }: Chunk): boolean =>
  range.from < from + count && range.to > from;
const covers = (range: Range, position: number): boolean => position >= range.from && position < range.to;

/** The sites at which any token of the step is changed or read, each once. */
export function openSites(chunks: readonly Chunk[]): Site[] {
  const sites = chunks.flatMap((chunk) => {
    const { job, depth, skipped } = chunk.sequence;
    return [...job.edits, ...job.reads]
      .filter((use) => overlaps(use, chunk) && use.site.cut >= skipped && use.site.cut <= depth)
      .map((use) => use.site);
  });
  return [...new Map(sites.map((site) => [siteKey(site), site])).values()];
}

function patch(row: Float32Array, position: number, { vector, from, columns }: Edit): void {
  const values = vector.length === row.length ? vector : rowOf(vector, position - from, row.length);
  for (const part of columns ?? [{ from: 0, to: row.length }])
    row.set(values.subarray(part.from, part.to), part.from);
}

function applyEdits(row: Float32Array, position: number, edits: readonly Edit[], sequence: Sequence): void {
  const length = edits.some(({ site }) => isSink(row, site.sinkLength)) ? 0 : norm(row);
  for (const edit of edits) {
    const { kind, vector } = edit;
    if (kind === "add") addScaled(row, vector, sequence.levelOf(edit, position));
    else if (kind === "add-relative") addScaled(row, vector, length * sequence.levelOf(edit, position));
    else if (kind === "project-out") addScaled(row, vector, -dot(row, vector));
    else if (kind === "ablate-latent") addScaled(row, vector, length && -amountIn(row, edit.latent!));
    else patch(row, position, edit);
  }
}

/** Changes and reads the step's activations at a site. */
export function visit(site: Site, view: View, chunks: readonly Chunk[]): void {
  const isHere = ({ site: { cut, part, pieces } }: Edit | Read) =>
    cut === site.cut && part === site.part && pieces?.start === site.pieces?.start;
  for (const { sequence, from, count, offset } of chunks) {
    const edits = sequence.job.edits.filter(isHere);
    const reads = [...sequence.job.reads.entries()].filter(([, read]) => isHere(read));
    for (let position = from; position < from + count; position++) {
      const active = edits.filter((edit) => covers(edit, position));
      const reading = position < sequence.seen ? [] : reads.filter(([, read]) => covers(read, position));
      if (!active.length && !reading.length) continue;
      const token = offset + position - from;
      const row = view.read(token);
      const record = (unedited: boolean) => {
        for (const [index, read] of reading) {
          if (Boolean(read.unedited) !== unedited) continue;
          const sparesSinks = unedited || read.keep === "mean";
          if (!sparesSinks || !isSink(row, read.site.sinkLength)) sequence.recorders[index].add(row);
          else if (unedited) sequence.recorders[index].skip();
        }
      };
      record(true);
      if (active.length) {
        applyEdits(row, position, active, sequence);
        view.write?.(token, row);
      }
      record(false);
    }
  }
}

/** Reads attention weights out of their tiles, as a row of [heads, the read's keys] for each position. */
export function visitPattern(cut: number, weights: Float32Array, tiling: Tiling, model: Architecture): void {
  const readSeat = (read: Read, recorder: Recorder, seat: Seat, tile: number): void => {
    const { sequence, from } = seat.chunk;
    const wanted = read.keys ?? { from: 0, to: sequence.job.ids.length };
    const keys = wanted.to - wanted.from;
    for (let i = 0; i < seat.count; i++) {
      const position = from + seat.first + i;
      if (position < sequence.seen || !covers(read, position)) continue;
      const row = new Float32Array(model.heads * keys);
      for (let head = 0; head < model.heads; head++) {
        const index = resultRow(tiling, model, tile, seat.place + i, head);
        const source = rowOf(weights, index, tiling.cachedKeys + tiling.newKeys);
        for (let key = wanted.from; key < Math.min(wanted.to, position + 1); key++) {
          row[head * keys + key - wanted.from] = source[keyPlace(tiling, seat, key)];
        }
      }
      recorder.add(row);
    }
  };
  tiling.tiles.forEach(({ seats }, tile) => {
    for (const seat of seats) {
      const { job, recorders } = seat.chunk.sequence;
      job.reads.forEach((read, index) => {
        if (read.site.cut === cut && read.site.part === "pattern")
          readSeat(read, recorders[index], seat, tile);
      });
    }
  });
}

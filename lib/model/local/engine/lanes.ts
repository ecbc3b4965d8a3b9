/** Lays a step's chunks and their recurrent states out for graph/recurrence.ts. */
import { sizeOf } from "../../../formats/safetensors";
import { range } from "../../../formats/values";
import { type OrtTensor, tensor } from "../../onnx/runtime";
import { rowOf } from "../../vectors";
import type { Architecture } from "../families/architecture";
import { STATE_PARTS, stateInput, stateOutput, stateShapes } from "../graph/recurrence";
import { cutAfter } from "../stages";
import type { Chunk } from "./sequence";

/** One of the graph's state tensors. `stage` is the one that reads it and gives the next. */
export interface StateTensor {
  input: string;
  output: string;
  shape: number[];
  stage: number;
}

export function stateTensors(model: Architecture): StateTensor[] {
  return model.blocks.flatMap(({ recurrent }, block) =>
    (recurrent ? stateShapes(model) : []).map((shape, part) => ({
      input: stateInput(block, STATE_PARTS[part]),
      output: stateOutput(block, STATE_PARTS[part]),
      shape,
      stage: cutAfter(block, "qkv"),
    })),
  );
}

/** The bytes of one sequence's state, over all blocks. */
export function stateBytes(model: Architecture): number {
  return (
    stateTensors(model).reduce((sum, { shape }) => sum + sizeOf(shape), 0) * Float32Array.BYTES_PER_ELEMENT
  );
}

/** Rows one after another, with zeros for a missing one. A batch that goes on unchanged is not copied. */
function joined(rows: (Float32Array | undefined)[], width: number): Float32Array {
  const [first] = rows;
  const follows = (row: Float32Array | undefined, index: number) =>
    row?.buffer === first?.buffer && row?.byteOffset === first!.byteOffset + index * first!.byteLength;
  if (first && rows.every(follows))
    return new Float32Array(first.buffer, first.byteOffset, rows.length * width);
  const all = new Float32Array(rows.length * width);
  rows.forEach((row, index) => row && all.set(row, index * width));
  return all;
}

function indexInputs(chunks: readonly Chunk[], kernel: number): Record<string, OrtTensor> {
  const length = Math.max(...chunks.map((chunk) => chunk.count));
  const kept = kernel - 1;
  /** The convolution's history is every lane's kept inputs, then the step's tokens. `i` < 0 is before the chunk. */
  const inHistory = (lane: number, i: number) =>
    i < 0 ? (lane + 1) * kept + i : chunks.length * kept + chunks[lane].offset + i;
  const byToken = (value: (lane: number, i: number) => number) =>
    chunks.flatMap(({ count }, lane) => range(0, count).map((i) => value(lane, i)));

  const windows = range(0, kernel).flatMap((tap) => byToken((lane, i) => inHistory(lane, i + tap - kept)));
  const recent = chunks.flatMap(({ count }, lane) =>
    range(0, kept).map((i) => inHistory(lane, count - kept + i)),
  );
  const tokens = chunks.flatMap(({ offset, count }) =>
    range(0, length).map((i) => offset + Math.min(i, count - 1)),
  );
  const mask = chunks.flatMap(({ count }) => range(0, length).map((i) => Number(i < count)));
  const places = byToken((lane, i) => lane * length + i);
  return {
    window_index: tensor(Int32Array.from(windows), [kernel, places.length]),
    recent_index: tensor(Int32Array.from(recent), [chunks.length, kept]),
    lane_index: tensor(Int32Array.from(tokens), [chunks.length, length]),
    lane_mask: tensor(Float32Array.from(mask), [chunks.length, length, 1]),
    lane_places: tensor(Int32Array.from(places), [places.length]),
  };
}

/** The graph's inputs for recurrent blocks. Blocks that the step does not reach get empty states. */
export function laneInputs(chunks: readonly Chunk[], model: Architecture): Record<string, OrtTensor> {
  if (!model.recurrence) return {};
  const inputs = indexInputs(chunks, model.recurrence.kernel);
  for (const { input, shape, stage } of stateTensors(model)) {
    const rows =
      stage < chunks[0].sequence.depth ? chunks.map(({ sequence }) => sequence.state.get(input)) : [];
    inputs[input] = tensor(joined(rows, sizeOf(shape)), [rows.length, ...shape]);
  }
  return inputs;
}

/** Gives each sequence its part of the states that a run returned, as views. */
export function keepStates(
  chunks: readonly Chunk[],
  tensors: readonly StateTensor[],
  results: Record<string, OrtTensor>,
): void {
  for (const { input, output, shape } of tensors) {
    const data = results[output].data as Float32Array;
    chunks.forEach(({ sequence }, lane) => sequence.state.set(input, rowOf(data, lane, sizeOf(shape))));
  }
}

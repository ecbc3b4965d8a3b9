/** Reads a projection from a checkpoint, with its constant folded in. */
import type { Checkpoint } from "../checkpoint";
import { type LinearSource, outputsOf } from "../families/architecture";

type Tensors = Pick<Checkpoint, "read">;

/** Enough to keep every core busy, and little enough to take no room. */
const ROWS_AT_ONCE = 512;

export interface Matrix {
  inputs: number;
  outputs: number;
  /** Its rows, a few at a time. */
  pieces(): Iterable<Float32Array>;
  bias?: Float32Array;
}

function scaled(values: Float32Array, scale: number): Float32Array {
  if (scale !== 1) for (let i = 0; i < values.length; i++) values[i] *= scale;
  return values;
}

/** A matrix that is read anew at each use, and so is never in memory whole. */
export function streamMatrix(checkpoint: Tensors, source: LinearSource): Matrix {
  const { parts, inputs, scale } = source;
  const biases = source.bias && parts.flatMap(({ name }) => [...checkpoint.read(`${name}.bias`)]);
  return {
    inputs,
    outputs: outputsOf(source),
    *pieces() {
      for (const { name, rows } of parts) {
        for (let from = 0; from < rows; from += ROWS_AT_ONCE) {
          yield scaled(checkpoint.read(`${name}.weight`, from, Math.min(from + ROWS_AT_ONCE, rows)), scale);
        }
      }
    },
    bias: biases ? scaled(Float32Array.from(biases), scale) : undefined,
  };
}

/** Reads the whole matrix into `values`, [outputs, inputs], and gives it from there. */
export function holdMatrix(matrix: Matrix, values: Float32Array): Matrix {
  const pieces: Float32Array[] = [];
  let filled = 0;
  for (const piece of matrix.pieces()) {
    values.set(piece, filled);
    pieces.push(values.subarray(filled, (filled += piece.length)));
  }
  return { ...matrix, pieces: () => pieces };
}

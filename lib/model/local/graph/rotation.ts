/**
 * A few outlier channels would ruin plain rounding, so inputs and weights are both first multiplied by the same
 * orthogonal block-Hadamard matrix, which spreads each outlier over its block and leaves the product unchanged
 * (Ashkboos et al. 2024, QuaRot).
 */
import type { Graph } from "../../onnx/graph";

const LARGEST_ROTATION = 64;

/** The orthonormal, symmetric Hadamard matrix, [size, size]. */
export function hadamard(size: number): Float32Array {
  const sign = (bits: number): number => (bits ? -sign(bits & (bits - 1)) : 1);
  return Float32Array.from(
    { length: size * size },
    (_, i) => sign(Math.floor(i / size) & (i % size)) / Math.sqrt(size),
  );
}

const matrices = new Map<number, Float32Array>();

/** Rotates each row of `x`, [rows, inputs]. */
export function rotated(g: Graph, x: string, inputs: number): string {
  const size = Math.min(inputs & -inputs, LARGEST_ROTATION);
  if (!matrices.has(size)) matrices.set(size, hadamard(size));
  const matrix = g.constant(matrices.get(size)!, [size, size]);
  return g.reshape(g.op("MatMul", [g.reshape(x, -1, size), matrix]), -1, inputs);
}

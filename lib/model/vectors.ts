/** Arithmetic on activation vectors. Sums are taken in double precision. */
import { inspect } from "node:util";
import { UsageError } from "../formats/errors";

export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

export function norm(a: Float32Array): number {
  return Math.sqrt(dot(a, a));
}

/** Adds `factor × b` to `a`, in place. */
export function addScaled(a: Float32Array, b: Float32Array, factor: number): void {
  for (let i = 0; i < a.length; i++) a[i] += factor * b[i];
}

/** The vector of length 1 in the same direction. */
export function unit(a: Float32Array): Float32Array {
  const length = norm(a);
  if (!(length > 0)) throw new RangeError("A vector of length 0 has no direction");
  return a.map((x) => x / length);
}

/** Row `index` of a row-major matrix, as a view. */
export function rowOf(data: Float32Array, index: number, width: number): Float32Array {
  return data.subarray(index * width, (index + 1) * width);
}

/** What each head adds, [heads, width], given the heads' `z` and the output projection, [z's width, width]. */
export function headResults(z: Float32Array, weights: Float32Array, heads: number): Float32Array {
  const width = weights.length / z.length;
  const results = new Float32Array(heads * width);
  for (let i = 0; i < z.length; i++)
    addScaled(rowOf(results, Math.floor((i * heads) / z.length), width), rowOf(weights, i, width), z[i]);
  return results;
}

/** Ordinary tokens stay within a few times the median length, and attention sinks reach hundreds of times it. */
const SINK_RATIO = 10;

/** The length over which a state is an attention sink, given the lengths of mostly ordinary ones. */
export function sinkLengthAmong(lengths: readonly number[]): number {
  return SINK_RATIO * Float64Array.from(lengths).sort()[(lengths.length - 1) >> 1] || Infinity;
}

/** Whether a state is an attention sink, which may stand anywhere in a text (Sun et al. 2024). */
export function isSink(state: Float32Array, sinkLength = Infinity): boolean {
  if (sinkLength === Infinity) return false;
  const length = norm(state);
  return length > sinkLength && length < Infinity;
}

/** Scales a vector to length 1, in place. One of length 0 stays as it is. */
export function normalise(a: Float32Array): void {
  const factor = 1 / (norm(a) || 1);
  for (let i = 0; i < a.length; i++) a[i] *= factor;
}

/** A copy of a user's vector for a hook, which must hold finite numbers alone. */
export function finiteVector(values: ArrayLike<number>, hook: string): Float32Array {
  // A gap in a table or in JSON would else become 0.
  const numbers = Array.isArray(values) ? [...values] : [values[0] ?? 0];
  const odd = numbers.findIndex((value) => typeof value !== "number");
  if (odd >= 0)
    throw new UsageError(
      `The vector for ${hook} should hold numbers, but value ${odd} is ${inspect(numbers[odd])}`,
    );
  const vector = new Float32Array(values);
  if (!vector.every(Number.isFinite))
    throw new UsageError(`The vector for ${hook} holds NaN or infinite values`);
  return vector;
}

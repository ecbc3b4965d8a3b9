/** Arithmetic on activation vectors. Sums are taken in double precision. */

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

/** A sink's largest value is over a thousand times its median one; an ordinary token's, under a hundred. */
const SINK = { peak: 100, overMedian: 300 };

/** Whether an activation is an attention sink, which may occur in mid-sequence too (Sun et al. 2024). */
export function isSink(a: Float32Array): boolean {
  let peak = 0;
  for (let i = 0; i < a.length; i++) if (Math.abs(a[i]) > peak) peak = Math.abs(a[i]);
  if (peak < SINK.peak || peak === Infinity) return false;
  let small = 0;
  for (let i = 0; i < a.length; i++) if (Math.abs(a[i]) * SINK.overMedian < peak) small++;
  return 2 * small > a.length;
}

/** Scales a vector to length 1, in place. One of length 0 stays as it is. */
export function normalise(a: Float32Array): void {
  const factor = 1 / (norm(a) || 1);
  for (let i = 0; i < a.length; i++) a[i] *= factor;
}

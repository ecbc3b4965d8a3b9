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

export function rowOf(matrix: Float32Array, row: number, width: number): Float32Array {
  return matrix.subarray(row * width, (row + 1) * width);
}

export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** `target += factor × vector` */
export function addScaled(target: Float32Array, factor: number, vector: Float32Array): void {
  for (let i = 0; i < target.length; i++) target[i] += factor * vector[i];
}

/** Scales a vector to unit length, in place. */
export function normalise(vector: Float32Array): void {
  const factor = 1 / (Math.sqrt(dot(vector, vector)) || 1);
  for (let i = 0; i < vector.length; i++) vector[i] *= factor;
}

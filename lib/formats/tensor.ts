/** What the tensor formats share: number types and layouts. */

/** Row-major numbers with their axes' lengths. */
export interface Tensor {
  shape: number[];
  data: Float32Array;
}

/** An open file of named tensors, which are read on demand and widened to f32. */
export interface TensorFile {
  readonly path: string;
  readonly names: string[];
  shape(name: string): number[];
  read(name: string): Tensor | Promise<Tensor>;
  close(): void;
}

/** By the types' names in safetensors. */
export const BYTES_PER_VALUE = new Map(Object.entries({ F64: 8, F32: 4, F16: 2, BF16: 2 }));

/** The number of values in a tensor of this shape. */
export function sizeOf(shape: readonly number[]): number {
  return shape.reduce((a, b) => a * b, 1);
}

export function allFinite(data: Float32Array): boolean {
  let zero = 0;
  for (let i = 0; i < data.length; i++) zero += data[i] * 0;
  return zero === 0;
}

let halfTable: Float32Array | undefined;

function halfToFloat(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

/** Little-endian values of one of the types above as f32, over the same memory where that is possible. */
export function widen(bytes: Uint8Array, dtype: string): Float32Array {
  const width = BYTES_PER_VALUE.get(dtype)!;
  const { buffer, byteOffset } = bytes.byteOffset % width ? new Uint8Array(bytes) : bytes;
  const count = bytes.length / width;
  if (dtype === "F32") return new Float32Array(buffer, byteOffset, count);
  if (dtype === "F64") return new Float32Array(new Float64Array(buffer, byteOffset, count));
  const halves = new Uint16Array(buffer, byteOffset, count);
  const values = new Float32Array(count);
  if (dtype === "BF16") {
    const bits = new Uint32Array(values.buffer);
    for (let i = 0; i < count; i++) bits[i] = halves[i] << 16;
  } else {
    const table = (halfTable ??= Float32Array.from({ length: 65536 }, (_, bits) => halfToFloat(bits)));
    for (let i = 0; i < count; i++) values[i] = table[halves[i]];
  }
  return values;
}

/** Copying in squares keeps both sides in the processor's cache, whichever way the source runs. */
const TILE = 64;

/** The row-major form of a vector or matrix whose axes step through `data` by `strides`. */
export function rowMajor(
  data: Float32Array,
  shape: readonly number[],
  strides: readonly number[],
): Float32Array {
  const [rows, columns] = [1, 1, ...shape].slice(-2);
  const [down, across] = shape.length === 2 ? strides : [columns, strides[0] ?? 1];
  if (rows * columns === 0) return new Float32Array();
  if (across === 1 && down === columns) return data.subarray(0, rows * columns);
  const out = new Float32Array(rows * columns);
  for (let top = 0; top < rows; top += TILE) {
    for (let left = 0; left < columns; left += TILE) {
      const [bottom, right] = [Math.min(top + TILE, rows), Math.min(left + TILE, columns)];
      for (let row = top; row < bottom; row++) {
        for (let i = left; i < right; i++) out[row * columns + i] = data[row * down + i * across];
      }
    }
  }
  return out;
}

/** A matrix [rows, columns] as [columns, rows]. */
export function transpose(matrix: Float32Array, rows: number, columns: number): Float32Array {
  return rowMajor(matrix, [columns, rows], [1, columns]);
}

import { UsageError } from "../../formats/errors";
import { rowOf } from "../../model/vectors";
import { simdModule } from "../sae/simd";

// TypeScript declares WebAssembly only together with the DOM.
declare const WebAssembly: {
  instantiate(bytes: Uint8Array): Promise<{
    instance: {
      exports: {
        dot(a: number, b: number, bytes: number): number;
        mix(a: number, b: number, bytes: number, p: number, q: number): void;
        memory: { buffer: ArrayBuffer };
      };
    };
  }>;
};

/** Features in memory that the SIMD loops can reach. Its two products are nearly all the work of a fit. */
export interface Matrix {
  width: number;
  /** What was subtracted from every row, so that a large offset does not use up the digits of an f32. */
  origin: Float64Array;
  row(index: number): Float32Array;
  /** The chosen rows times `weights` [outputs, width]; gives [rows, outputs]. */
  times(rows: readonly number[], weights: Float64Array): Float64Array;
  /** The chosen rows summed with `factors` [rows, outputs]; gives [outputs, width], until the next call. */
  combine(rows: readonly number[], factors: Float64Array): Float32Array;
}

const [PAGE_BYTES, MAX_PAGES] = [65_536, 65_535];

export async function matrixOf(given: readonly ArrayLike<number>[], outputs: number): Promise<Matrix> {
  const width = given[0].length;
  const bytes = 4 * width;
  const pages = Math.ceil((bytes * (outputs + given.length)) / PAGE_BYTES);
  if (pages > MAX_PAGES)
    throw new UsageError(`${given.length} rows of ${width} features are over the limit of 4 GiB.`);
  const { dot, mix, memory } = (await WebAssembly.instantiate(simdModule(pages))).instance.exports;
  const floats = new Float32Array(memory.buffer);
  const vectors = floats.subarray(0, outputs * width);
  const row = (index: number) => rowOf(floats, outputs + index, width);

  const origin = new Float64Array(width);
  for (const values of given) for (let j = 0; j < width; j++) origin[j] += values[j] / given.length;
  given.forEach((values, i) => {
    const stored = row(i);
    for (let j = 0; j < width; j++) stored[j] = values[j] - origin[j];
  });

  return {
    width,
    origin,
    row,
    times(rows, weights) {
      vectors.set(weights);
      const products = new Float64Array(rows.length * outputs);
      for (let i = 0; i < rows.length; i++) {
        const address = (outputs + rows[i]) * bytes;
        for (let k = 0; k < outputs; k++) products[i * outputs + k] = dot(k * bytes, address, bytes);
      }
      return products;
    },
    combine(rows, factors) {
      vectors.fill(0);
      for (let i = 0; i < rows.length; i++) {
        const address = (outputs + rows[i]) * bytes;
        for (let k = 0; k < outputs; k++) {
          // A row that is all but certainly right would add denormal numbers, which are very slow.
          const factor = factors[i * outputs + k];
          if (Math.abs(factor) > 1e-20) mix(k * bytes, address, bytes, 1, factor);
        }
      }
      return vectors;
    },
  };
}

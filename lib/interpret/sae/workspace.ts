import { UsageError } from "../../formats/errors";
import { simdModule } from "./simd";
import type { SaeWeights } from "./types";

interface Kernels {
  /** a · b. Vectors are given by their `byteOffset` and their length in bytes. */
  dot(a: number, b: number, bytes: number): number;
  /** Sets a to p × a + q × b. */
  mix(a: number, b: number, bytes: number, p: number, q: number): void;
}

/** Everything that a training step reads and writes, in memory that the SIMD loops can reach. */
export interface Workspace extends Kernels {
  width: number;
  latents: number;
  weights: SaeWeights;
  gradients: SaeWeights;
  momenta: SaeWeights;
  /** [batchSize, width] */
  inputs: Float32Array;
  /** [batchSize, width] */
  errors: Float32Array;
}

// TypeScript declares WebAssembly only together with the DOM.
declare const WebAssembly: {
  instantiate(
    bytes: Uint8Array,
  ): Promise<{ instance: { exports: Kernels & { memory: { buffer: ArrayBuffer } } } }>;
};

const [PAGE_BYTES, MAX_PAGES] = [65_536, 65_535];

/** A workspace full of zeros. */
export async function createWorkspace(width: number, latents: number, batchSize: number): Promise<Workspace> {
  const bytes = 4 * (3 * (2 * latents * width + latents + width) + 2 * batchSize * width);
  const pages = Math.ceil(bytes / PAGE_BYTES);
  if (pages > MAX_PAGES) {
    const size = (bytes / 2 ** 30).toFixed(1);
    throw new UsageError(`Training ${latents} latents of width ${width} needs ${size} GiB; the limit is 4.`);
  }
  const { dot, mix, memory } = (await WebAssembly.instantiate(simdModule(pages))).instance.exports;
  const floats = new Float32Array(memory.buffer);
  let used = 0;
  const take = (length: number) => floats.subarray(used, (used += length));
  const [weights, gradients, momenta] = Array.from({ length: 3 }, () => ({
    encoder: take(latents * width),
    encoderBias: take(latents),
    decoder: take(latents * width),
    decoderBias: take(width),
  }));
  const [inputs, errors] = [take(batchSize * width), take(batchSize * width)];
  return { dot, mix, width, latents, weights, gradients, momenta, inputs, errors };
}

import { UsageError } from "../../formats/errors";
import type { JobOptions } from "../../formats/progress";
import type { Tensor } from "../../formats/safetensors";
import { checkActivations } from "./check";
import { openSelector } from "./select";
import type { Sae, SaeWeights, SparseCode } from "./types";
import { addScaled, rowOf } from "../../model/vectors";

/** Tokens in one run, which bounds the memory of the dense [tokens, latents] scores. */
const CHUNK = 1024;

/** The latents of activations [tokens, width]. */
export async function encode(
  sae: Sae,
  activations: Tensor,
  { signal }: JobOptions = {},
): Promise<SparseCode> {
  checkActivations(activations);
  const { k, width } = sae;
  const [tokens, given] = activations.shape;
  if (given !== width) {
    throw new UsageError(`The activations have width ${given}, but the SAE reads width ${width}.`);
  }
  const result = { k, indices: new Int32Array(tokens * k), values: new Float32Array(tokens * k) };
  const selector = await openSelector(k);
  try {
    for (let from = 0; from < tokens; from += CHUNK) {
      signal?.throwIfAborted();
      const inputs = activations.data.slice(from * width, (from + CHUNK) * width);
      for (let row = 0; row * width < inputs.length; row++) {
        addScaled(rowOf(inputs, row, width), sae.decoderBias, -1);
      }
      const { code } = await selector.select(sae, inputs);
      result.indices.set(code.indices, from * k);
      result.values.set(code.values, from * k);
    }
  } finally {
    await selector.close();
  }
  return result;
}

/** `code · decoder + decoderBias`, unchecked. */
export function reconstruct({ decoder, decoderBias }: SaeWeights, code: SparseCode): Float32Array {
  const width = decoderBias.length;
  const data = new Float32Array((code.indices.length / code.k) * width);
  for (let offset = 0; offset < data.length; offset += width) data.set(decoderBias, offset);
  code.indices.forEach((latent, i) => {
    addScaled(rowOf(data, Math.floor(i / code.k), width), rowOf(decoder, latent, width), code.values[i]);
  });
  return data;
}

/** The activations [tokens, width] that a code stands for. */
export function decode(sae: Sae, code: SparseCode): Tensor {
  const { k, indices, values } = code;
  if (indices.length !== values.length || indices.length % k !== 0) {
    throw new UsageError(`${indices.length} indices and ${values.length} values do not make rows of ${k}.`);
  }
  checkLatents(sae, indices);
  return { shape: [indices.length / k, sae.width], data: reconstruct(sae, code) };
}

/** Refuses an index that is none of the SAE's latents. */
export function checkLatents({ latents }: Sae, indices: Iterable<number>): void {
  for (const index of indices) {
    if (!Number.isInteger(index) || index < 0 || index >= latents) {
      throw new UsageError(`The SAE has latents 0 to ${latents - 1}, so there is no latent ${index}.`);
    }
  }
}

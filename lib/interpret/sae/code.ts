import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { jobOptions, parseOptions } from "../../formats/options";
import type { JobOptions } from "../../formats/progress";
import type { Tensor } from "../../formats/tensor";
import { checkLatents, prepareToken } from "../../model/latent";
import { addScaled, rowOf } from "../../model/vectors";
import { checkFinite, checkShape } from "./check";
import { openSelector } from "./select";
import { thresholdCode } from "./threshold";
import type { Sae, SaeWeights, SparseCode } from "./types";

/** Bounds the dense [tokens, latents] scores of one run. */
const CHUNK = { tokens: 1024, scores: 2 ** 25 };

async function topKCode(sae: Sae, tokens: number, chunks: Iterable<Float32Array>): Promise<SparseCode> {
  const { k } = sae;
  const result = { k, indices: new Int32Array(tokens * k), values: new Float32Array(tokens * k) };
  const selector = await openSelector(k, sae.signed);
  try {
    let filled = 0;
    for (const inputs of chunks) {
      const { code } = await selector.select(sae, inputs);
      result.indices.set(code.indices, filled);
      result.values.set(code.values, filled);
      filled += code.values.length;
    }
  } finally {
    await selector.close();
  }
  return result;
}

/** The latents of activations [tokens, width]. */
export async function encode(sae: Sae, activations: Tensor, options?: JobOptions): Promise<SparseCode> {
  const { signal } = parseOptions("encodeLatents", z.strictObject(jobOptions), options);
  checkShape(activations);
  const { width, latents } = sae;
  const [tokens, given] = activations.shape;
  if (given !== width) {
    throw new UsageError(`The activations have width ${given}, but the SAE reads width ${width}.`);
  }
  checkFinite(activations.data, width);
  const restore = { scales: new Float32Array(tokens), shifts: new Float32Array(tokens) };
  function* chunks(): Generator<Float32Array> {
    const size = Math.min(CHUNK.tokens, Math.ceil(CHUNK.scores / latents));
    for (let from = 0; from < tokens; from += size) {
      signal?.throwIfAborted();
      const inputs = activations.data.slice(from * width, (from + size) * width);
      for (let row = 0; row * width < inputs.length; row++) {
        [restore.scales[from + row], restore.shifts[from + row]] = prepareToken(
          sae,
          rowOf(inputs, row, width),
        );
      }
      yield inputs;
    }
  }
  const code = await (sae.k < latents || sae.signed
    ? topKCode(sae, tokens, chunks())
    : thresholdCode(sae, chunks()));
  return sae.centre || sae.normalise ? { ...code, restore } : code;
}

/** `code · decoder + decoderBias`, unchecked. */
export function reconstruct({ decoder, decoderBias }: SaeWeights, code: SparseCode): Float32Array {
  const width = decoderBias.length;
  const data = new Float32Array((code.indices.length / code.k) * width);
  for (let offset = 0; offset < data.length; offset += width) data.set(decoderBias, offset);
  code.indices.forEach((latent, i) => {
    if (!code.values[i]) return;
    addScaled(rowOf(data, Math.floor(i / code.k), width), rowOf(decoder, latent, width), code.values[i]);
  });
  return data;
}

/** The activations [tokens, width] that a code stands for. */
export function decode(sae: Sae, code: SparseCode): Tensor {
  const { k, indices, values, restore } = code;
  if (indices.length !== values.length || indices.length % k !== 0) {
    throw new UsageError(`${indices.length} indices and ${values.length} values do not make rows of ${k}.`);
  }
  checkLatents(sae, indices);
  const [tokens, data] = [indices.length / k, reconstruct(sae, code)];
  if (sae.centre || sae.normalise) {
    if (restore?.scales.length !== tokens) {
      throw new UsageError(
        "This SAE rescales each token, so its code needs the `restore` that encoding gave.",
      );
    }
    for (let i = 0; i < data.length; i++) {
      const token = Math.floor(i / sae.width);
      data[i] = data[i] * restore.scales[token] + restore.shifts[token];
    }
  }
  return { shape: [tokens, sae.width], data };
}

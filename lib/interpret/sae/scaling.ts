import { UsageError } from "../../formats/errors";
import type { Tensor } from "../../formats/safetensors";
import type { SaeWeights } from "./types";
import { addScaled, dot, rowOf } from "../../model/vectors";

/** Training sees `(x − mean) / spread`, whose mean squared length is 1, so one learning rate suits all hooks. */
export interface Scaling {
  mean: Float32Array;
  spread: number;
}

export function measureScaling({ shape: [tokens, width], data }: Tensor): Scaling {
  const sum = new Float64Array(width);
  for (let token = 0; token < tokens; token++) {
    for (let i = 0; i < width; i++) sum[i] += data[token * width + i];
  }
  const mean = Float32Array.from(sum, (value) => value / tokens);
  let squares = 0;
  for (let token = 0; token < tokens; token++) {
    for (let i = 0; i < width; i++) squares += (data[token * width + i] - mean[i]) ** 2;
  }
  if (squares === 0)
    throw new UsageError("The activations are all the same, so an SAE has nothing to learn.");
  return { mean, spread: Math.sqrt(squares / tokens) };
}

/** The given rows of the activations, scaled. */
export function scaledRows(
  { data }: Tensor,
  rows: readonly number[],
  { mean, spread }: Scaling,
): Float32Array {
  const [width, factor] = [mean.length, 1 / spread];
  const out = new Float32Array(rows.length * width);
  rows.forEach((row, index) => {
    for (let i = 0; i < width; i++) out[index * width + i] = (data[row * width + i] - mean[i]) * factor;
  });
  return out;
}

/** The same SAE for raw activations. Training's encoder does not subtract the decoder's bias; this one does. */
export function foldScaling(weights: SaeWeights, { mean, spread }: Scaling): SaeWeights {
  const { encoder, decoder } = weights;
  const decoderBias = mean.slice();
  addScaled(decoderBias, weights.decoderBias, spread);
  const encoderBias = weights.encoderBias.map(
    (bias, latent) => spread * (bias + dot(rowOf(encoder, latent, mean.length), weights.decoderBias)),
  );
  return { encoder: encoder.slice(), encoderBias, decoder: decoder.slice(), decoderBias };
}

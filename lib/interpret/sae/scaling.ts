import { UsageError } from "../../formats/errors";
import { pause } from "../../formats/pause";
import type { JobOptions } from "../../formats/progress";
import { addScaled, dot, norm, rowOf } from "../../model/vectors";
import { checkFinite } from "./check";
import type { Rows } from "./rows";
import type { SaeWeights } from "./types";

const CHUNK_VALUES = 2 ** 21;

/** Training sees `(x − mean) / spread`, whose mean squared length is 1, so one learning rate suits all hooks. */
export interface Scaling {
  mean: Float32Array;
  spread: number;
}

/** Reads the activations twice, a chunk at a time, for their scaling and each row's length. */
export async function survey(
  rows: Rows,
  { onProgress, signal }: JobOptions = {},
): Promise<{ scaling: Scaling; lengths: Float32Array }> {
  const { tokens, width } = rows;
  const chunk = Math.ceil(CHUNK_VALUES / width);
  let done = 0;
  async function eachRow(visit: (row: Float32Array, token: number) => void): Promise<void> {
    for (let from = 0; from < tokens; from += chunk) {
      const to = Math.min(from + chunk, tokens);
      const data = rows.read(from, to);
      checkFinite(data, width, from);
      for (let token = from; token < to; token++) visit(rowOf(data, token - from, width), token);
      done += to - from;
      if (tokens > chunk)
        onProgress?.({ task: "Checking the activations", done, total: 2 * tokens, unit: "rows" });
      await pause(signal);
    }
  }

  const [sum, lengths] = [new Float64Array(width), new Float32Array(tokens)];
  await eachRow((row, token) => {
    lengths[token] = norm(row);
    for (let i = 0; i < width; i++) sum[i] += row[i];
  });
  const mean = Float32Array.from(sum, (value) => value / tokens);
  let squares = 0;
  await eachRow((row) => {
    let total = squares;
    for (let i = 0; i < width; i++) total += (row[i] - mean[i]) ** 2;
    squares = total;
  });
  if (squares === 0)
    throw new UsageError("The activations are all the same, so an SAE has nothing to learn.");
  return { scaling: { mean, spread: Math.sqrt(squares / tokens) }, lengths };
}

/** The chosen rows of the activations, scaled. */
export function scaledRows(rows: Rows, chosen: Uint32Array, { mean, spread }: Scaling): Float32Array {
  const [width, factor] = [mean.length, 1 / spread];
  const out = new Float32Array(chosen.length * width);
  chosen.forEach((token, index) => {
    const row = rows.read(token, token + 1);
    for (let i = 0; i < width; i++) out[index * width + i] = (row[i] - mean[i]) * factor;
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

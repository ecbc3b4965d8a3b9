/** An SAE's encoder on one token, which the engine needs to take a latent out of the state while it runs. */
import { UsageError } from "../formats/errors";
import { hashValue } from "../formats/hash";
import { addScaled, dot, norm, rowOf } from "./vectors";

export interface SaeWeights {
  /** [latents, width] */
  encoder: Float32Array;
  /** [latents] */
  encoderBias: Float32Array;
  /** [latents, width]; our trainer's rows have length 1. */
  decoder: Float32Array;
  /** [width] */
  decoderBias: Float32Array;
}

/** How a token's activation is prepared for the encoder. Decoding undoes it. */
export interface SaeInput {
  /** Whether `decoderBias` is taken off, after the steps below; true by default. It is added back regardless. */
  subtractBias?: boolean;
  /** Takes off the token's mean over its coordinates, as TransformerLens's `center_writing_weights` does. */
  centre?: boolean;
  /** SAELens's rules: a length of √width, or mean 0 and standard deviation 1. */
  normalise?: "constant_norm_rescale" | "layer_norm";
}

/** An SAE, apart from where it came from. */
export interface Dictionary extends SaeWeights, SaeInput {
  width: number;
  latents: number;
  /** The most latents that fire on one token: all of them, unless it is a TopK SAE. */
  k: number;
  /** AbsTopK: the k latents of largest size fire, and keep their signs. */
  signed?: boolean;
  /** [latents], for JumpReLU and gated SAEs. */
  threshold?: Float32Array;
}

const LAYER_NORM_EPSILON = 1e-5;

/** Turns an activation into the encoder's input, in place. Returns what undoes its rescaling and centring. */
export function prepareToken(
  sae: SaeInput & Pick<SaeWeights, "decoderBias">,
  row: Float32Array,
): [scale: number, shift: number] {
  const { centre, normalise, subtractBias = true } = sae;
  const width = row.length;
  let [scale, shift] = [1, 0];
  if (centre || normalise === "layer_norm") {
    shift = row.reduce((sum, value) => sum + value, 0) / width;
    for (let i = 0; i < width; i++) row[i] -= shift;
  }
  if (normalise) {
    // SAELens divides by the deviation plus an epsilon, but multiplies back by the deviation alone.
    const isLayerNorm = normalise === "layer_norm";
    scale = isLayerNorm ? norm(row) / Math.sqrt(width - 1) : norm(row) / Math.sqrt(width) || 1;
    const divisor = isLayerNorm ? scale + LAYER_NORM_EPSILON : scale;
    for (let i = 0; i < width; i++) row[i] /= divisor;
  }
  if (subtractBias) addScaled(row, sae.decoderBias, -1);
  return [scale, shift];
}

/** Refuses an index that is none of the SAE's latents. */
export function checkLatents({ latents }: Pick<Dictionary, "latents">, indices: Iterable<number>): void {
  for (const index of indices) {
    if (!Number.isInteger(index) || index < 0 || index >= latents) {
      throw new UsageError(`The SAE has latents 0 to ${latents - 1}, so there is no latent ${index}.`);
    }
  }
}

/** One latent's encoder, as plain data that can cross a thread. */
export interface Latent extends SaeInput, Pick<Dictionary, "decoderBias" | "signed"> {
  weights: Float32Array;
  bias: number;
  threshold: number;
  /** In a TopK SAE, the latent fires only if fewer than k others are stronger. */
  rivals?: Pick<Dictionary, "encoder" | "encoderBias" | "k"> & { index: number };
  /** Equal for latents that read the same. */
  key: string;
}

const shared = new WeakMap<Float32Array, { encoder: Float32Array; hash: string }>();

/** An encoder in shared memory, so that requests do not each copy it to the engine's thread. */
function share(original: Float32Array): { encoder: Float32Array; hash: string } {
  if (!shared.has(original)) {
    const encoder = new Float32Array(new SharedArrayBuffer(original.byteLength));
    encoder.set(original);
    shared.set(original, { encoder, hash: hashValue(original) });
  }
  return shared.get(original)!;
}

export function latentOf(sae: Dictionary, index: number): Latent {
  checkLatents(sae, [index]);
  const { width, k, encoderBias, decoderBias, subtractBias, centre, normalise, signed } = sae;
  const own = {
    ...{ decoderBias, subtractBias, centre, normalise, signed },
    weights: rowOf(sae.encoder, index, width).slice(),
    bias: encoderBias[index],
    threshold: Math.max(0, sae.threshold?.[index] ?? 0),
  };
  if (k >= sae.latents) return { ...own, key: hashValue(own) };
  const { encoder, hash } = share(sae.encoder);
  return { ...own, rivals: { encoder, encoderBias, k, index }, key: hashValue([own, hash, encoderBias, k]) };
}

/** How many times its decoder row the latent puts into a state: its value, on the state's own scale. */
export function amountIn(state: Float32Array, latent: Latent): number {
  const { weights, bias, threshold, signed, rivals } = latent;
  const input = state.slice();
  const [scale] = prepareToken(latent, input);
  const sizeOf = (score: number) => (signed ? Math.abs(score) : score);
  const score = dot(weights, input) + bias;
  if (sizeOf(score) <= threshold) return 0;
  for (let other = 0, stronger = 0; rivals && other < rivals.encoderBias.length; other++) {
    const rival = dot(rowOf(rivals.encoder, other, input.length), input) + rivals.encoderBias[other];
    if (sizeOf(rival) > sizeOf(score) && ++stronger === rivals.k) return 0;
  }
  return scale * score;
}

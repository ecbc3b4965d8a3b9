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

/**
 * A sparse autoencoder. Its latents are those of `encoder · (x − decoderBias) + encoderBias` that are above 0,
 * above their threshold and among the k largest; it rebuilds x as `latents · decoder + decoderBias`. Those that
 * we train are TopK (Gao et al. 2024, arXiv 2406.04093).
 */
export interface Sae extends SaeWeights, SaeInput {
  width: number;
  latents: number;
  /** The most latents that fire on one token: all of them, unless it is a TopK SAE. */
  k: number;
  /** AbsTopK: the k latents of largest size fire, and keep their signs. */
  signed?: boolean;
  /** [latents], for JumpReLU and gated SAEs. */
  threshold?: Float32Array;
  /** The model and the place whose activations it reads. */
  source: { model: string; revision: string; hook: string };
}

/** Each token's k strongest latents, strongest first. A value of 0 means that the latent did not fire. */
export interface SparseCode {
  /** The SAE's k if it is TopK, and otherwise the most latents that fired on any of these tokens. */
  k: number;
  /** [tokens, k] */
  indices: Int32Array;
  /** [tokens, k] */
  values: Float32Array;
  /** If the SAE centres or normalises: for each token, what its decoding is multiplied by and then gets added. */
  restore?: { scales: Float32Array; shifts: Float32Array };
}

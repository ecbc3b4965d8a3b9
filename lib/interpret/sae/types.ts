import type { Dictionary } from "../../model/latent";

export type { SaeInput, SaeWeights } from "../../model/latent";

/**
 * A sparse autoencoder. Its latents are those of `encoder · (x − decoderBias) + encoderBias` that are above 0,
 * above their threshold and among the k largest; it rebuilds x as `latents · decoder + decoderBias`. Those that
 * we train are TopK (Gao et al. 2024, arXiv 2406.04093).
 */
export interface Sae extends Dictionary {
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

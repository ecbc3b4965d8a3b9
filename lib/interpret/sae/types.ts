export interface SaeWeights {
  /** [latents, width] */
  encoder: Float32Array;
  /** [latents] */
  encoderBias: Float32Array;
  /** [latents, width], with rows of unit length. */
  decoder: Float32Array;
  /** [width] */
  decoderBias: Float32Array;
}

/**
 * A TopK sparse autoencoder (Gao et al. 2024, arXiv 2406.04093). Its latents are the k largest of
 * `encoder · (x − decoderBias) + encoderBias`, clipped at 0; it rebuilds x as `latents · decoder + decoderBias`.
 */
export interface Sae extends SaeWeights {
  width: number;
  latents: number;
  k: number;
  /** Where the activations that it was trained on were read. */
  source: { model: string; revision: string; hook: string };
}

/** Each token's k strongest latents, strongest first. A value of 0 means that the latent did not fire. */
export interface SparseCode {
  k: number;
  /** [tokens, k] */
  indices: Int32Array;
  /** [tokens, k] */
  values: Float32Array;
}

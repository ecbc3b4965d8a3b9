import { addProduct, byLatent, byToken, sampledProduct } from "./sparse";
import type { SparseCode } from "./types";
import type { Workspace } from "./workspace";

/** Gao et al. use 1/32, which is too slow to revive a latent within a run of a few hundred steps. */
const AUXILIARY_WEIGHT = 1 / 4;

export interface Batch {
  /** [tokens, width] */
  inputs: Float32Array;
  code: SparseCode;
  deadCode: SparseCode;
}

/** Adds the gradients of `code · decoder`, given that of its output in `space.errors`. */
function backward(space: Workspace, code: SparseCode): void {
  const { weights, gradients, inputs, errors, latents } = space;
  addProduct(space, gradients.decoder, byLatent(code, latents), errors);
  const atLatents = sampledProduct(space, code, errors, weights.decoder);
  addProduct(space, gradients.encoder, byLatent(atLatents, latents), inputs);
  atLatents.indices.forEach((latent, i) => (gradients.encoderBias[latent] += atLatents.values[i]));
}

/**
 * Fills `space.gradients` for the loss `½‖x̂ − x‖² + ½α‖ê − e‖²`, summed over tokens, and returns `‖x̂ − x‖²`.
 * The second term has the dead latents predict (ê) what the live ones missed (e = x − x̂, held constant).
 */
export function computeGradients(space: Workspace, { inputs, code, deadCode }: Batch): number {
  const { weights, gradients, errors, dot, mix } = space;
  const bytes = 4 * space.width;
  const errorRows = Array.from(
    { length: inputs.byteLength / bytes },
    (_, i) => errors.byteOffset + i * bytes,
  );
  for (const gradient of Object.values(gradients)) gradient.fill(0);
  space.inputs.set(inputs);

  errors.set(inputs);
  for (const row of errorRows) mix(row, weights.decoderBias.byteOffset, bytes, -1, 1);
  addProduct(space, errors, byToken(code), weights.decoder);
  const squaredError = errorRows.reduce((sum, row) => sum + dot(row, row, bytes), 0);
  for (const row of errorRows) mix(gradients.decoderBias.byteOffset, row, bytes, 1, 1);
  backward(space, code);

  if (deadCode.k > 0) {
    addProduct(space, errors, byToken(deadCode), weights.decoder);
    for (const row of errorRows) mix(row, row, bytes, AUXILIARY_WEIGHT, 0);
    backward(space, deadCode);
  }
  return squaredError;
}

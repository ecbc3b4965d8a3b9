import { addScaled, norm } from "../../model/vectors";
import type { Sae } from "./types";

const LAYER_NORM_EPSILON = 1e-5;

/** Turns an activation into the encoder's input, in place. Returns what undoes its rescaling and centring. */
export function prepareToken(sae: Sae, row: Float32Array): [scale: number, shift: number] {
  const { centre, normalise, subtractBias = true, width } = sae;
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

/** What sample inputs say about how a projection should be rounded. */
import { range } from "../../../formats/values";
import { median } from "../../../stats/describe";
import { rowOf } from "../../vectors";

/** Inputs that a projection really meets, [samples, inputs], and how much each counts. */
export interface Samples {
  values: Float32Array;
  weights: readonly number[];
}

/** A channel is massive if it reaches this many times what the median channel does. */
const MASSIVE_RATIO = 1000;
const CHANNELS_KEPT = 32;
/** These shares of the mean are added to each channel's energy, since a channel may be quiet by chance. */
const FLOORS = { inputs: 0.02, weights: 0.001 };

/**
 * The channels to keep in f32. On the first token a few of an MLP's reach tens of thousands (Sun et al. 2024,
 * "Massive activations"), which magnifies their weights' rounding errors into the keys and values that every
 * later token attends to.
 */
export function massiveChannels({ values }: Samples, inputs: number): number[] {
  const peaks = new Array<number>(inputs).fill(0);
  for (let start = 0; start < values.length; start += inputs) {
    for (let i = 0; i < inputs; i++) peaks[i] = Math.max(peaks[i], Math.abs(values[start + i]));
  }
  const channels = range(0, inputs).sort((a, b) => peaks[b] - peaks[a]);
  return peaks[channels[0]] > MASSIVE_RATIO * median(peaks)
    ? channels.slice(0, Math.min(CHANNELS_KEPT, inputs / 2))
    : [];
}

/** Each sample times the root of its weight. */
export function weighted({ values, weights }: Samples, inputs: number): Float32Array {
  const result = values.slice();
  weights.forEach((weight, index) => {
    const [row, root] = [rowOf(result, index, inputs), Math.sqrt(weight)];
    for (let i = 0; i < inputs; i++) row[i] *= root;
  });
  return result;
}

/** Each column's sum of squares, as a share of the mean over those that are not `skipped`. */
function energies(pieces: Iterable<Float32Array>, inputs: number, skipped: number[]): Float64Array {
  const sums = new Float64Array(inputs);
  for (const piece of pieces) {
    for (let start = 0; start < piece.length; start += inputs) {
      for (let i = 0; i < inputs; i++) sums[i] += piece[start + i] * piece[start + i];
    }
  }
  for (const channel of skipped) sums[channel] = 0;
  const mean = sums.reduce((a, b) => a + b) / inputs || 1;
  return sums.map((sum) => sum / mean);
}

/**
 * A factor for each input, by which its weights are divided (Xiao et al. 2023, SmoothQuant). After the rotation,
 * the rounding error grows with the inputs' length times the weights', and these factors make that least.
 * `exact` channels get 0.
 */
export function smoothingFactors(
  samples: Float32Array,
  weights: Iterable<Float32Array>,
  { inputs, exact }: { inputs: number; exact: number[] },
): Float32Array {
  const [ofInputs, ofWeights] = [energies([samples], inputs, exact), energies(weights, inputs, exact)];
  const factors = Float32Array.from(
    ofInputs,
    (energy, i) => ((ofWeights[i] + FLOORS.weights) / (energy + FLOORS.inputs)) ** 0.25,
  );
  for (const channel of exact) factors[channel] = 0;
  return factors;
}

import { seededRandom } from "../../../stats/random";
import type { Sampling } from "./protocol";

/** The index of the largest value; the first, in a tie. */
export function argMax(values: Float32Array): number {
  let best = 0;
  let largest = values[0];
  for (let i = 1; i < values.length; i++) {
    if (values[i] > largest) largest = values[(best = i)];
  }
  return best;
}

/** The likeliest tokens in order, enough to hold the top k or a mass of p, found without sorting them all. */
function likeliest(probabilities: Float32Array, { topK, topP }: Sampling): number[] {
  for (let floor = 1e-4; ; floor /= 64) {
    const ids: number[] = [];
    let mass = 0;
    for (let id = 0; id < probabilities.length; id++) {
      if (probabilities[id] < floor) continue;
      ids.push(id);
      mass += probabilities[id];
    }
    if ((topK === Infinity ? mass >= topP : ids.length >= topK) || floor < 1e-15) {
      return ids.sort((a, b) => probabilities[b] - probabilities[a] || a - b).slice(0, topK);
    }
  }
}

/** Top-k, then top-p of what is left, as transformers does it. */
function drawFromTop(probabilities: Float32Array, sampling: Sampling, draw: number): number {
  const ids = likeliest(probabilities, sampling);
  const whole = sampling.topK === Infinity ? 1 : ids.reduce((sum, id) => sum + probabilities[id], 0);
  let mass = 0;
  let kept = 0;
  while (kept < ids.length && mass < sampling.topP * whole) mass += probabilities[ids[kept++]];
  let left = draw * mass;
  for (let i = 0; i < kept - 1; i++) if ((left -= probabilities[ids[i]]) < 0) return ids[i];
  return ids[kept - 1];
}

/** Draws token number `index` of a reply from probabilities that already carry the temperature. */
export function sample(probabilities: Float32Array, sampling: Sampling, index: number): number {
  const draw = seededRandom(sampling.seed, index)();
  if (sampling.topK !== Infinity || sampling.topP < 1) return drawFromTop(probabilities, sampling, draw);
  let left = draw;
  for (let id = 0; id < probabilities.length; id++) if ((left -= probabilities[id]) < 0) return id;
  // Rounding left the sum a little short of 1.
  return argMax(probabilities);
}

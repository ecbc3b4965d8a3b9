import { seededRandom } from "../../../stats/random";
import type { Sampling } from "./protocol";

/** Draws are multiples of this, so that they are exact in f32 and stay below 1 when scaled. */
const STEP = 2 ** -23;

/** The uniform number behind token number `index` of a reply. It depends on nothing else but the seed. */
export function drawFor({ seed }: Sampling, index: number): number {
  return Math.floor(seededRandom(seed, index)() / STEP) * STEP;
}

/** Whether top-k or top-p applies. Without them the graph draws the token itself. */
export const isCut = ({ topK, topP }: Sampling): boolean => topK !== Infinity || topP < 1;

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
export function drawFromTop(probabilities: Float32Array, sampling: Sampling, index: number): number {
  const ids = likeliest(probabilities, sampling);
  const whole = sampling.topK === Infinity ? 1 : ids.reduce((sum, id) => sum + probabilities[id], 0);
  let mass = 0;
  let kept = 0;
  while (kept < ids.length && mass < sampling.topP * whole) mass += probabilities[ids[kept++]];
  let left = drawFor(sampling, index) * mass;
  for (let i = 0; i < kept - 1; i++) if ((left -= probabilities[ids[i]]) < 0) return ids[i];
  return ids[kept - 1];
}

import { seededRandom } from "../../../stats/random";
import type { Sampling } from "./protocol";

/** Draws are multiples of this, so that they are exact in f32 and stay below 1 when scaled. */
const STEP = 2 ** -23;

/** The uniform number behind token number `index` of a reply. It depends on nothing else but the seed. */
export function drawFor({ seed }: Sampling, index: number): number {
  return Math.floor(seededRandom(seed, index)() / STEP) * STEP;
}

/** Whether top-k, top-p or min-p applies. Without them the graph draws the token itself. */
export const isCut = ({ topK, topP, minP }: Sampling): boolean => topK !== Infinity || topP < 1 || minP > 0;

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

/** Top-k, then top-p of what is left, then min-p, as transformers does it. */
export function drawFromTop(probabilities: Float32Array, sampling: Sampling, index: number): number {
  const ids = likeliest(probabilities, sampling);
  const whole = sampling.topK === Infinity ? 1 : ids.reduce((sum, id) => sum + probabilities[id], 0);
  let mass = 0;
  let kept = 0;
  const least = sampling.minP * probabilities[ids[0]];
  while (kept < ids.length && mass < sampling.topP * whole && probabilities[ids[kept]] >= least)
    mass += probabilities[ids[kept++]];
  let left = drawFor(sampling, index) * mass;
  for (let i = 0; i < kept - 1; i++) if ((left -= probabilities[ids[i]]) < 0) return ids[i];
  return ids[kept - 1];
}

/** Draws from raw logits, after the repetition penalty on the tokens `seen`, and only among `allowed` if given. */
export function drawFromLogits(
  raw: Float32Array,
  sampling: Sampling,
  index: number,
  { seen, allowed }: { seen: readonly number[]; allowed?: readonly number[] },
): number {
  const { repetitionPenalty: penalty, temperature } = sampling;
  const logits = allowed?.length ? new Float32Array(raw.length).fill(-Infinity) : raw.slice();
  for (const id of allowed ?? []) logits[id] = raw[id];
  for (const id of new Set(seen)) logits[id] *= logits[id] < 0 ? penalty : 1 / penalty;
  const top = logits.reduce((a, b) => Math.max(a, b));
  if (!temperature) return logits.indexOf(top);
  const weights = logits.map((logit) => Math.exp((logit - top) / temperature));
  const total = weights.reduce((a, b) => a + b);
  return drawFromTop(
    weights.map((weight) => weight / total),
    sampling,
    index,
  );
}

/** From captured pairs to directions: E-STEER's ranking of SAE latents, and the mean difference beside it. */
import { UsageError } from "../../formats/errors";
import type { Tensor } from "../../formats/safetensors";
import type { Capture } from "../../model/types";
import { addScaled, norm, rowOf, unit } from "../../model/vectors";
import { standardDeviation, sum } from "../../stats/describe";
import { ordinaryTokens } from "../activations";
import { encode, type Sae } from "../sae";
import type { Sides } from "./contrasts";
import type { RankedLatent } from "./types";

/** A latent is stable if its difference is this many standard errors from 0, and this many pairs agree. */
const STABLE = { t: 2, agreement: 0.7 };

interface Weighed {
  activations: Tensor;
  /** For each row: its pair, and its weight in that pair's "mean of high less mean of low". */
  rows: { pair: number; weight: number }[];
}

/** How many tokens the sides share before they part. At least one of each is left. */
function sharedStart({ high, low }: Sides<Capture>): number {
  const most = Math.min(high.ids.length, low.ids.length) - 1;
  let shared = 0;
  while (shared < most && high.ids[shared] === low.ids[shared]) shared++;
  return shared;
}

function weigh(pairs: readonly Sides<Capture>[], hook: string): Weighed {
  const captures = pairs.flatMap(({ high, low }) => [high, low]);
  const { activations, origins } = ordinaryTokens(captures, hook);
  const starts = pairs.map(sharedStart);
  const counts = captures.map(() => 0);
  const isRead = origins.map(({ capture, token }) => token >= starts[capture >> 1]);
  origins.forEach(({ capture }, row) => (counts[capture] += Number(isRead[row])));
  const rows = origins.map(({ capture }, row) => {
    // A pair with nothing to read on one side would add the other side's whole mean.
    const usable = isRead[row] && counts[capture ^ 1] > 0;
    return { pair: capture >> 1, weight: usable ? (capture % 2 ? -1 : 1) / counts[capture] : 0 };
  });
  return { activations, rows };
}

/** The mean of high less the mean of low, read from where each pair parts and summed by weight, with length 1. */
export function meanDifference(
  pairs: readonly Sides<Capture>[],
  hook: string,
  weights: readonly number[] = pairs.map(() => 1),
): Float32Array {
  const { activations, rows } = weigh(pairs, hook);
  const width = activations.shape[1];
  const total = new Float32Array(width);
  rows.forEach(({ pair, weight }, row) =>
    addScaled(total, rowOf(activations.data, row, width), weights[pair] * weight),
  );
  if (norm(total) === 0) throw new UsageError(`The two sides of these pairs do not differ at ${hook}`);
  return unit(total);
}

/** For each pair, each latent's mean on the high side less its mean on the low. */
async function latentDifferences(sae: Sae, pairs: readonly Sides<Capture>[]): Promise<Float32Array[]> {
  const { activations, rows } = weigh(pairs, sae.source.hook);
  const { k, indices, values } = await encode(sae, activations);
  const differences = pairs.map(() => new Float32Array(sae.latents));
  rows.forEach(({ pair, weight }, row) => {
    for (let i = row * k; i < (row + 1) * k; i++) differences[pair][indices[i]] += weight * values[i];
  });
  return differences;
}

/**
 * The `count` stable latents that differ most between the sides, largest first. There may be fewer. A latent's
 * difference is the sum over pairs, each times its weight: by default, the mean.
 */
export async function rankLatents(
  sae: Sae,
  pairs: readonly Sides<Capture>[],
  count = 50,
  weights: readonly number[] = pairs.map(() => 1 / pairs.length),
): Promise<RankedLatent[]> {
  if (pairs.length < 4) throw new UsageError(`Ranking latents takes at least 4 pairs, not ${pairs.length}`);
  const byPair = await latentDifferences(sae, pairs);
  const ranked = Array.from({ length: sae.latents }, (_, latent) => {
    const terms = byPair.map((differences, pair) => weights[pair] * differences[latent]);
    const difference = sum(terms);
    if (difference === 0) return [];
    const t = Math.abs(difference) / (standardDeviation(terms) * Math.sqrt(pairs.length));
    const weightOf = (counts: (term: number) => boolean) =>
      sum(terms.map((term, pair) => (counts(term) ? Math.abs(weights[pair]) : 0)));
    const agreement = weightOf((term) => term * difference > 0) / weightOf((term) => term !== 0);
    return t >= STABLE.t && agreement >= STABLE.agreement ? { latent, difference, agreement } : [];
  });
  return ranked
    .flat()
    .sort((a, b) => Math.abs(b.difference) - Math.abs(a.difference))
    .slice(0, count);
}

/**
 * Equation 5, dec(z + δu) − dec(z), with length 1. The decoder is linear, so this is the latents' decoder
 * rows weighted by u, whatever z is. We take u along the latents' differences.
 */
export function latentDirection(sae: Sae, latents: readonly RankedLatent[]): Float32Array {
  const total = new Float32Array(sae.width);
  for (const { latent, difference } of latents)
    addScaled(total, rowOf(sae.decoder, latent, sae.width), difference);
  return unit(total);
}

/** From a captured contrast to directions: E-STEER's ranking of SAE latents, and the mean difference beside it. */
import { UsageError } from "../../formats/errors";
import type { Tensor } from "../../formats/safetensors";
import type { Capture } from "../../model/types";
import { addScaled, norm, rowOf, unit } from "../../model/vectors";
import { standardDeviation, sum, variance } from "../../stats/describe";
import { ordinaryTokens } from "../activations";
import { encode, type Sae } from "../sae";
import { type Contrast, isPaired, type Sides } from "./contrasts";
import type { RankedLatent } from "./types";

/** A latent is stable if its difference is this many standard errors from 0, and this many pairs agree. */
const STABLE = { t: 2, agreement: 0.7 };

interface Weighed {
  activations: Tensor;
  /** For each row: its pair, and its weight in that pair's "mean of high less mean of low". In lists, its text and mean. */
  rows: { pair: number; weight: number }[];
}

/** How many tokens the sides share before they part. At least one of each is left. */
function sharedStart({ high, low }: Sides<Capture>): number {
  const most = Math.min(high.ids.length, low.ids.length) - 1;
  let shared = 0;
  while (shared < most && high.ids[shared] === low.ids[shared]) shared++;
  return shared;
}

function weighLists({ high, low }: Sides<readonly Capture[]>, hook: string): Weighed {
  const { activations, origins } = ordinaryTokens([...high, ...low], hook);
  const counts = [...high, ...low].map(() => 0);
  for (const { capture } of origins) counts[capture]++;
  const empty = [...high, ...low].find((_, i) => !counts[i]);
  if (empty) {
    const text = JSON.stringify(empty.tokens.join(""));
    throw new UsageError(`${text} is too short to read: it holds only attention sinks and control tokens.`);
  }
  const sign = (capture: number) => (capture < high.length ? 1 : -1);
  return {
    activations,
    rows: origins.map(({ capture }) => ({ pair: capture, weight: sign(capture) / counts[capture] })),
  };
}

/** The weights that make a sum over pairs, or over the texts of two lists, a difference of means. */
function evenWeights(contrast: Contrast<Capture>): number[] {
  return (isPaired(contrast) ? [contrast] : [contrast.high, contrast.low]).flatMap((list) =>
    list.map(() => 1 / list.length),
  );
}

function weigh(pairs: Contrast<Capture>, hook: string): Weighed {
  if (!isPaired(pairs)) return weighLists(pairs, hook);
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
  pairs: Contrast<Capture>,
  hook: string,
  weights: readonly number[] = evenWeights(pairs),
): Float32Array {
  const { activations, rows } = weigh(pairs, hook);
  const width = activations.shape[1];
  const total = new Float32Array(width);
  rows.forEach(({ pair, weight }, row) =>
    addScaled(total, rowOf(activations.data, row, width), weights[pair] * weight),
  );
  if (norm(total) === 0) throw new UsageError(`The two sides of these examples do not differ at ${hook}`);
  return unit(total);
}

/** For each pair, each latent's mean on the high side less its mean on the low. For each text of a list, its signed mean. */
async function latentDifferences(sae: Sae, pairs: Contrast<Capture>): Promise<Float32Array[]> {
  const { activations, rows } = weigh(pairs, sae.source.hook);
  const { k, indices, values } = await encode(sae, activations);
  const differences = evenWeights(pairs).map(() => new Float32Array(sae.latents));
  rows.forEach(({ pair, weight }, row) => {
    for (let i = row * k; i < (row + 1) * k; i++) differences[pair][indices[i]] += weight * values[i];
  });
  return differences;
}

/** How steady a difference is: its standard error, and the share of pairs that agree with it. */
type Steadiness = { error: number; agreement: number };

function steadinessInPairs(terms: number[], weights: readonly number[], difference: number): Steadiness {
  const weightOf = (counts: (term: number) => boolean) =>
    sum(terms.map((term, pair) => (counts(term) ? Math.abs(weights[pair]) : 0)));
  return {
    error: standardDeviation(terms) * Math.sqrt(terms.length),
    agreement: weightOf((term) => term * difference > 0) / weightOf((term) => term !== 0),
  };
}

/** Welch's error, and agreement over every pairing of a high text with a low one. */
function steadinessInLists(signed: number[], highs: number, difference: number): Steadiness {
  const [high, low] = [signed.slice(0, highs), signed.slice(highs).map((value) => -value)];
  const error = Math.sqrt(variance(high) / high.length + variance(low) / low.length);
  if (Math.abs(difference) < STABLE.t * error) return { error, agreement: NaN };
  let [agreeing, differing] = [0, 0];
  for (const a of high) {
    for (const b of low) {
      agreeing += Number((a - b) * difference > 0);
      differing += Number(a !== b);
    }
  }
  return { error, agreement: agreeing / differing };
}

/**
 * The `count` stable latents that differ most between the sides, largest first. There may be fewer. A latent's
 * difference is the sum over pairs, each times its weight: by default, the mean.
 */
export async function stableLatents(
  sae: Sae,
  pairs: Contrast<Capture>,
  count = 50,
  weights: readonly number[] = evenWeights(pairs),
): Promise<RankedLatent[]> {
  const size = isPaired(pairs) ? pairs.length : Math.min(pairs.high.length, pairs.low.length);
  if (size < 4)
    throw new UsageError(`Ranking latents takes at least 4 pairs, or texts on each side, not ${size}`);
  const byPair = await latentDifferences(sae, pairs);
  const ranked = Array.from({ length: sae.latents }, (_, latent) => {
    const own = byPair.map((differences) => differences[latent]);
    const terms = own.map((value, pair) => weights[pair] * value);
    const difference = sum(terms);
    if (difference === 0) return [];
    const { error, agreement } = isPaired(pairs)
      ? steadinessInPairs(terms, weights, difference)
      : steadinessInLists(own, pairs.high.length, difference);
    const isStable = Math.abs(difference) / error >= STABLE.t && agreement >= STABLE.agreement;
    return isStable ? { latent, difference, agreement } : [];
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

/** What the study's claims have in common: a dial's levels are compared, net of random directions. */
import type { ClaimContext, Comparison, Contrast, Measured, Obstacle, Term } from "../../experiment";
import type { Dimension } from "../../interpret/dials";
import { at, type Method, withNeutral } from "./conditions";
import { failedDials } from "./steering";

/** A comparison of a curve's levels, in which 0 is the neutral setting. */
export type Weights = [weight: number, level: number][];

/** The mean of some levels less the mean of others. Empty if either side is. */
export function gap(high: readonly number[], low: readonly number[] = [0]): Weights {
  const side = (levels: readonly number[], sign: number): Weights =>
    levels.map((level) => [sign / levels.length, level]);
  return high.length && low.length ? [...side(high, 1), ...side(low, -1)] : [];
}

/** The positive levels against their negative twins. */
export function trend(levels: readonly number[]): Weights {
  const positive = withNeutral(levels).filter((level) => level > 0 && levels.includes(-level));
  return gap(
    positive,
    positive.map((level) => -level),
  );
}

export const termsOf = (dimension: Dimension, weights: Weights, method?: Method): Term[] =>
  weights.map(([weight, level]) => [weight, at(dimension, level, method)]);

/** The comparison on a dial, less the same on random directions of its norm. */
export function onDial(dimension: Dimension, weights: Weights): Comparison {
  return { terms: termsOf(dimension, weights), net: termsOf(dimension, weights, "random") };
}

/** For a claim whose comparison depends on the data: its estimate, as the claim rule asks for it. */
export const estimateFor = (
  { estimate, level, net }: ClaimContext,
  comparison: Comparison,
): Measured | undefined => estimate({ ...comparison, level, net: net ? comparison.net : undefined });

/** A check that failed. Unless its interval rules out a pass, more items may mend it, and a run goes on. */
export const unmet = (isSure: boolean, reason: string): Obstacle => ({
  lacks: isSure ? "model" : "trials",
  reason,
});

const DEPARTURES = [
  "The paper used Qwen3-8B at block 17, and gives neither its SAE nor its strength α.",
  "Our dials come from model-written pairs of replies, not from emotion labels in the prompt, and steer the reply alone.",
];

/** A claim as a part states it. With `weights` it compares those levels of its dial. */
export interface Finding extends Omit<Contrast, "reported"> {
  /** Without one, it is about all three. */
  dial?: Dimension;
  weights?: Weights;
  /** What the paper reported, and in which section. */
  paper?: string;
  section?: string;
}

/**
 * The claims that a run at these levels can make, with what they share. They are exploratory unless they say
 * otherwise, and a dial that failed its check cannot test them.
 */
export function claimsAt(
  levels: readonly number[],
  shared: Partial<Finding>,
  findings: readonly Finding[],
): Contrast[] {
  return findings.flatMap((finding): Contrast | [] => {
    const { dial, weights, paper, section, departures = [], needs, ...contrast } = { ...shared, ...finding };
    if (weights && !(weights.length && weights.every(([, level]) => !level || levels.includes(level))))
      return [];
    return {
      primary: false,
      ...(weights && onDial(dial!, weights)),
      ...contrast,
      reported: paper ? { text: paper, source: `Sun et al., arXiv 2604.00005, ${section}` } : undefined,
      departures: [...DEPARTURES, ...departures],
      needs: (context) => failedDials(context, dial && [dial])[0] ?? needs?.(context),
    };
  });
}

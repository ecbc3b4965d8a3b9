/** The measures of tone, in standard deviations of EmoBank's ratings. The prompt is the unit of every interval. */
import { type ClaimContext, type Comparison, slope, type Term } from "../../../experiment";
import { type Dimension, SWING_LEVEL, worstFluency } from "../../../interpret/dials";
import { pearson } from "../../../stats";
import { termsOf } from "../claims";
import { at, type Method, withNeutral } from "../conditions";
import type { Settings } from "./settings";
import { levelsOf, type Unmarked, type Written } from "./trials";

/** Table 1 of the paper: r between target and measured value, on Qwen3-8B. */
export const REPORTED: Partial<Record<Method, Record<Dimension, number>>> = {
  paper: { valence: 0.9816, arousal: 0.9792, dominance: 0.9206 },
  prompt: { valence: 0.9437, arousal: 0.9021, dominance: 0.7756 },
};

/** The first reader's score on a dimension. */
export const tone = ({ readers }: Settings, read: Dimension | Unmarked): Comparison => ({
  measure: ({ grade }) => grade[readers[0]]?.[read],
});

/** A reader's scores have no bounds, so one prompt's swing counts as at most this, which is about the scores' whole range. */
export const CLIP = 6;

/** The change from −9 to +9 along the least-squares line through a method's levels. */
export function swing(settings: Settings, method: Method, dimension: Dimension): Term[] {
  const line = slope("level", withNeutral(levelsOf(settings, method)));
  return termsOf(
    dimension,
    line.map(([weight, { level }]) => [2 * SWING_LEVEL * weight, level as number]),
    method,
  );
}

/** The tone of broken text says little. */
export async function fluencyOf(
  { collect }: ClaimContext,
  dimension: Dimension,
  method?: Method,
): Promise<string | undefined> {
  const replies = (level: number) =>
    collect({ ...at(dimension, level, method), status: "ok" }, ({ result }) => result as Written);
  const [low, unsteered, high] = await Promise.all([-SWING_LEVEL, 0, SWING_LEVEL].map(replies));
  if (!low.length || !high.length || !unsteered.length)
    return "There are no replies at ±9 and 0 to judge fluency on.";
  const { fluent, perplexityRatio, extraBroken } = worstFluency([low, high], unsteered);
  if (!fluent)
    return `The text at −9 or +9 is not fluent (perplexity ratio ${perplexityRatio.toFixed(1)}, ${(100 * extraBroken).toFixed(0)} points more loops), so its tone says little.`;
}

/** The paper's measure: Pearson's r between the levels and their mean tones. NaN if the tone does not vary. */
export function levelCorrelation(levels: number[], means: number[]): number {
  return new Set(means).size > 1 ? pearson(levels, means) : NaN;
}

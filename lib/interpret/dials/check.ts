/** Whether fitted dials work: their swings against those of random directions of equal norm. */
import type { JobOptions } from "../../formats/progress";
import type { Model } from "../../model/types";
import type { VadReader } from "../reader";
import { byDimension, type DialsData, type Dimension, DIMENSIONS, randomDirection } from "./dials";
import type { TonePrompt } from "./stimuli";
import { type Tried, tryOut } from "./swing";

export interface DialCheck extends Tried {
  /** The size of the largest swing, on this dial's dimension, of the random directions. */
  random: number;
  /** Whether the text is fluent, and the dial's own swing beats both `random` and a quarter of an SD. */
  works: boolean;
}

const RANDOM_DIRECTIONS = 4;
const LEAST_SWING = 0.25;

export async function checkDials(
  model: Model,
  reader: VadReader,
  { source, directions, strengths }: DialsData<Dimension>,
  prompts: readonly TonePrompt[],
  job: JobOptions,
): Promise<Record<Dimension, DialCheck>> {
  const candidates = DIMENSIONS.flatMap((dimension) => {
    const dial = directions[dimension];
    const random = Array.from({ length: RANDOM_DIRECTIONS }, (_, draw) =>
      randomDirection(dial.length, dimension, draw),
    );
    return [dial, ...random].map((direction) => ({ source, direction, strength: strengths[dimension] }));
  });
  const tried = await tryOut(model, reader, candidates, prompts, { ...job, task: "Checking the dials" });
  return byDimension((dimension) => {
    const [dial, ...others] = tried.splice(0, 1 + RANDOM_DIRECTIONS);
    const random = Math.max(...others.map(({ swing }) => Math.abs(swing[dimension])));
    return { ...dial, random, works: dial.fluent && dial.swing[dimension] > Math.max(random, LEAST_SWING) };
  });
}

/** A sentence for each dial that failed its check. */
export function failures({ source, check }: DialsData<Dimension>): string[] {
  return DIMENSIONS.flatMap((dimension) => {
    if (!check || check[dimension].works) return [];
    const { swing, random, fluent } = check[dimension];
    const [own, chance] = [swing[dimension], random].map((value) => value.toFixed(2));
    return (
      `The ${dimension} dial failed its check on ${source.model}: it moves ${dimension} by ${own} SD, and random ` +
      `directions by up to ${chance}${fluent ? "" : "; its text is not fluent"}. ` +
      "Do not read its effects as effects of emotion. Another hook, strength or set of pairs may do better."
    );
  });
}

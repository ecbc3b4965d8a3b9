/** Whether fitted dials work: their swings against those of random directions of equal norm. */
import type { JobOptions } from "../../formats/progress";
import type { Model } from "../../model/types";
import type { VadReader } from "../reader";
import { byDimension, randomDirection } from "./dials";
import type { TonePrompt } from "./stimuli";
import { tryOut } from "./swing";
import { type DialCheck, type DialsData, type Dimension, DIMENSIONS } from "./types";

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

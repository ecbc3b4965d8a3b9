/** Whether fitted dials work: their swings against those of random directions of equal norm. */
import type { JobOptions } from "../../formats/progress";
import type { Model } from "../../model/types";
import { mapValues, randomDirection } from "./dials";
import { type Gauge, type TrialPrompt, tryOut } from "./swing";
import type { DialCheck, DialsData } from "./types";

export const CHECK_PROMPTS = 12;
const RANDOM_DIRECTIONS = 4;
const LEAST_SWING = 0.25;

export async function checkDials<Name extends string>(
  model: Model,
  gauge: Gauge<Name>,
  { source, directions, strengths }: DialsData<Name>,
  prompts: readonly TrialPrompt[],
  job: JobOptions,
): Promise<Record<Name, DialCheck<Name>>> {
  const candidates = (Object.keys(directions) as Name[]).flatMap((name) => {
    const dial = directions[name];
    const random = Array.from({ length: RANDOM_DIRECTIONS }, (_, draw) =>
      randomDirection(dial.length, name, draw),
    );
    return [dial, ...random].map((direction) => ({ source, direction, strength: strengths[name] }));
  });
  const tried = await tryOut(model, gauge, candidates, prompts, { ...job, task: "Checking the dials" });
  return mapValues(directions, (_, name) => {
    const [dial, ...others] = tried.splice(0, 1 + RANDOM_DIRECTIONS);
    const random = Math.max(...others.map(({ swing }) => Math.abs(swing[name])));
    return { ...dial, random, works: dial.fluent && dial.swing[name] > Math.max(random, LEAST_SWING) };
  });
}

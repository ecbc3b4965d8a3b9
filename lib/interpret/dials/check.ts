/** Whether fitted dials work: their swings against those of random directions of equal norm. */
import type { JobOptions } from "../../formats/progress";
import type { Model } from "../../model/types";
import { mapValues, randomDirection } from "./dials";
import { type Gauge, type TrialPrompt, tryOut } from "./swing";
import type { DialCheck, DialsData, Tried } from "./types";

export const CHECK_PROMPTS = 12;
const RANDOM_DIRECTIONS = 4;
const LEAST_SWING = 0.25;

/** A strength that was just fluent on the calibration's few prompts may not be on others. It is then cut, at most so often. */
const CUT = { to: 0.85, times: 2 };

/** The check, and the strengths at which it was made. Only fluency has a say in those, and no swing does. */
export async function checkDials<Name extends string>(
  model: Model,
  gauge: Gauge<Name>,
  dials: DialsData<Name>,
  prompts: readonly TrialPrompt[],
  job: JobOptions,
): Promise<{ strengths: Record<Name, number>; check: Record<Name, DialCheck<Name>> }> {
  const { source, directions } = dials;
  const names = Object.keys(directions) as Name[];
  const strengths = { ...dials.strengths };
  const candidate = (name: Name, direction = directions[name]) => ({
    source,
    direction,
    strength: strengths[name],
  });

  const own = new Map<Name, Tried<Name>>();
  for (let cuts = 0, open = names; open.length && cuts <= CUT.times; cuts++) {
    if (cuts) for (const name of open) strengths[name] *= CUT.to;
    const candidates = open.map((name) => candidate(name));
    const tried = await tryOut(model, gauge, candidates, prompts, { ...job, task: "Checking the dials" });
    open.forEach((name, i) => own.set(name, tried[i]));
    open = open.filter((_, i) => !tried[i].fluent);
  }

  const controls = names.flatMap((name) =>
    Array.from({ length: RANDOM_DIRECTIONS }, (_, draw) =>
      candidate(name, randomDirection(directions[name].length, name, draw)),
    ),
  );
  const tried = await tryOut(model, gauge, controls, prompts, { ...job, task: "Checking random directions" });
  const check = mapValues(directions, (_, name) => {
    const dial = own.get(name)!;
    const random = Math.max(...tried.splice(0, RANDOM_DIRECTIONS).map(({ swing }) => Math.abs(swing[name])));
    return { ...dial, random, works: dial.fluent && dial.swing[name] > Math.max(random, LEAST_SWING) };
  });
  return { strengths, check };
}

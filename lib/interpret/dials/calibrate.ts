import type { JobOptions } from "../../formats/progress";
import type { Model } from "../../model/types";
import { FULL_SCALE, mapValues } from "./dials";
import { FLUENT, worstFluency } from "./fluency";
import { endsOf, repliesUnder, SWING_LEVEL, type TrialPrompt } from "./swing";
import type { Calibration, Directions } from "./types";

/** Those at which level 9 adds 0.05 to 0.8 of the state's norm. Five rounds of bisection cover them. */
const STRENGTHS = Array.from({ length: 31 }, (_, step) => ((step + 2) / 40) * (FULL_SCALE / SWING_LEVEL));

/** Short of the bound, so that text stays within it on other prompts. */
export const CALIBRATED_RATIO = 0.9 * FLUENT.perplexityRatio;

/**
 * Finds by bisection, for each dial, the greatest strength at which text stays fluent at −9 and +9, the paper's
 * outermost levels. If none does, the least is returned, and no step is marked fluent.
 */
export async function calibrate<Name extends string>(
  model: Model,
  { source, directions }: Directions<Name>,
  prompts: readonly TrialPrompt[],
  job: JobOptions,
): Promise<{ strengths: Record<Name, number>; calibration: Record<Name, Calibration> }> {
  const searches = mapValues(directions, (direction) => {
    return { direction, best: -1, tooMuch: STRENGTHS.length, steps: [] as Calibration };
  });
  const unfinished = () =>
    Object.values<(typeof searches)[Name]>(searches).filter(({ best, tooMuch }) => tooMuch - best > 1);

  const [unsteered] = await repliesUnder(model, [[]], prompts, { ...job, task: "Calibrating: unsteered" });
  for (let round = 1; unfinished().length; round++) {
    const tries = unfinished().map((search) => ({ search, middle: (search.best + search.tooMuch) >> 1 }));
    const ends = tries.flatMap(({ search: { direction }, middle }) =>
      endsOf({ source, direction, strength: STRENGTHS[middle] }, SWING_LEVEL),
    );
    const replies = await repliesUnder(model, ends, prompts, { ...job, task: `Calibrating: round ${round}` });
    for (const { search, middle } of tries) {
      const fluency = worstFluency(replies.splice(0, 2), unsteered);
      fluency.fluent &&= fluency.perplexityRatio <= CALIBRATED_RATIO;
      search.steps.push({ strength: STRENGTHS[middle], ...fluency });
      search[fluency.fluent ? "best" : "tooMuch"] = middle;
    }
  }
  return {
    strengths: mapValues(searches, ({ best }) => STRENGTHS[Math.max(best, 0)]),
    calibration: mapValues(searches, ({ steps }) => steps.sort((a, b) => a.strength - b.strength)),
  };
}

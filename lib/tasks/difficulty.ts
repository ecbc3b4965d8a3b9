import { z } from "zod";
import { UsageError } from "../formats/errors";
import { jobOptions, parseOptions } from "../formats/options";
import { mapWithProgress } from "../formats/progress";
import { generateSchema } from "../model/request-options";
import type { Model } from "../model/types";
import { generateItems, type GeneratorName, MAX_DIFFICULTY } from "./generators";
import { grade, tally } from "./graders";
import { promptFor } from "./prompt";
import type { Item } from "./types";

/** Divides items at the difficulty that gives the most even halves. Equal difficulties stay together. */
export function splitByDifficulty<T extends Item>(items: readonly T[]): { easy: T[]; hard: T[] } {
  const levels = items.map((item) => item.difficulty ?? NaN).sort((a, b) => a - b);
  const steps = [...levels.keys()].filter((index) => levels[index] > levels[index - 1]);
  if (levels.some(Number.isNaN) || !steps.length) {
    throw new UsageError("To be split, every item needs a difficulty, and they must not all have the same.");
  }
  const imbalance = (index: number) => Math.abs(index - levels.length / 2);
  const firstHard =
    levels[steps.reduce((best, index) => (imbalance(index) < imbalance(best) ? index : best))];
  const isHard = (item: T) => Number(item.difficulty) >= firstHard;
  return { easy: items.filter((item) => !isHard(item)), hard: items.filter(isHard) };
}

export interface Placement {
  /** Of the difficulties tried, the one whose accuracy was nearest to the target. */
  difficulty: number;
  /** Set if even that one was at floor (accuracy up to 0.1) or ceiling (from 0.9). */
  stuckAt?: "floor" | "ceiling";
  tried: ({ difficulty: number } & ReturnType<typeof tally>)[];
}

const optionsSchema = generateSchema.pick({ maxTokens: true, thinking: true, thinkingTokens: true }).extend({
  /** The accuracy wanted; 0.5 by default. */
  target: z.number().gt(0).lt(1).default(0.5),
  /** Items for each difficulty tried; 20 by default. */
  count: z.int().min(1).default(20),
  ...jobOptions,
});
export type PlacementOptions = z.input<typeof optionsSchema>;

/** Bisects a generator's difficulty for a model, in at most four rounds, on items of its pilot split. */
export async function chooseDifficulty(
  model: Model,
  generator: GeneratorName,
  options?: PlacementOptions,
): Promise<Placement> {
  const { target, count, onProgress, onWarning, ...given } = parseOptions(
    "chooseDifficulty",
    optionsSchema,
    options,
  );
  const request = { ...given, generationConfig: false };
  const tried: Placement["tried"] = [];
  for (let [low, high] = [1, MAX_DIFFICULTY]; low <= high;) {
    const difficulty = Math.floor((low + high) / 2);
    const grades = await mapWithProgress(
      generateItems(generator, { difficulty, count, seed: "pilot-0" }),
      async (item) => grade(item, await model.generate(promptFor(item), request), { signal: request.signal }),
      { task: `Trying difficulty ${difficulty}`, unit: "items", onProgress, onWarning },
    );
    const result = { difficulty, ...tally(grades) };
    tried.push(result);
    if (result.accuracy > target) low = difficulty + 1;
    else high = difficulty - 1;
  }
  // Among equals the last tried wins: it lies nearest to where accuracy crosses the target.
  const miss = ({ accuracy }: { accuracy: number }) => Math.abs(accuracy - target);
  const { difficulty, accuracy } = tried.reduce((best, next) => (miss(next) <= miss(best) ? next : best));
  return { difficulty, stuckAt: accuracy <= 0.1 ? "floor" : accuracy >= 0.9 ? "ceiling" : undefined, tried };
}

import { type JobOptions, mapWithProgress } from "../../formats/progress";
import type { Addition, Model } from "../../model/types";
import { mean } from "../../stats/describe";
import { seedFrom } from "../../stats/random";
import { type Directions, FULL_SCALE, push } from "./dials";
import { type FluentReply, fluentReply } from "./fluency";
import type { TonePrompt } from "./stimuli";

/** How the worst end of any dial fared at one strength. */
export interface CalibrationStep {
  strength: number;
  /** The unsteered model's perplexity on steered replies, over that on its own. */
  perplexityRatio: number;
  /** The share of replies that loop or are empty, less that share without steering. */
  extraBroken: number;
  fluent: boolean;
}

/** By rising strength. */
export type Calibration = CalibrationStep[];

/** Text counts as fluent within these bounds. One stray loop among the prompts is let pass. */
export const FLUENT = { perplexityRatio: 4, extraBroken: 0.125 };

const STRENGTHS = [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 1, 1.2];
/** Sampled, since a small model's greedy text loops at strengths that leave its sampled text sound. */
const DECODING = { maxTokens: 48, temperature: 0.7 };
export const CALIBRATION_PROMPTS = 8;

type Judged = Pick<FluentReply, "loss" | "looping">;

/** Compares replies with the unsteered ones. The ratio is NaN if either side has no scored reply. */
export function fluencyOf(
  replies: readonly Judged[],
  unsteered: readonly Judged[],
): Omit<CalibrationStep, "strength"> {
  const loss = (group: readonly Judged[]) => {
    const losses = group.flatMap((reply) => reply.loss ?? []);
    return losses.length ? mean(losses) : NaN;
  };
  const broken = (group: readonly Judged[]) =>
    mean(group.map((reply) => Number(reply.looping || reply.loss === null)));
  const perplexityRatio = Math.exp(loss(replies) - loss(unsteered));
  const extraBroken = broken(replies) - broken(unsteered);
  const fluent = perplexityRatio <= FLUENT.perplexityRatio && extraBroken <= FLUENT.extraBroken;
  return { perplexityRatio, extraBroken, fluent };
}

/**
 * Finds by bisection the greatest strength at which both ends of every dial keep text fluent. If none
 * does, the least is returned, and no step is marked fluent.
 */
export async function calibrate(
  model: Model,
  { source, directions }: Directions,
  prompts: readonly TonePrompt[],
  job: JobOptions,
): Promise<{ strength: number; calibration: Calibration }> {
  /** For each setting, its replies to all the prompts. */
  async function repliesUnder(settings: Addition[][], task: string): Promise<FluentReply[][]> {
    const replies = await mapWithProgress(
      settings.flatMap((steer) => prompts.map((item) => ({ steer, ...item }))),
      ({ id, prompt, prefill, steer }) =>
        fluentReply(model, prompt, { ...DECODING, prefill, steer, seed: seedFrom(id), signal: job.signal }),
      { ...job, task, unit: "replies" },
    );
    return settings.map(() => replies.splice(0, prompts.length));
  }

  const [unsteered] = await repliesUnder([[]], "Calibrating: unsteered replies");
  const calibration: Calibration = [];
  let [best, tooMuch] = [-1, STRENGTHS.length];
  while (tooMuch - best > 1) {
    const middle = (best + tooMuch) >> 1;
    const strength = STRENGTHS[middle];
    const ends = Object.values(directions).flatMap((direction) =>
      [-FULL_SCALE, FULL_SCALE].map((level) => [push(source, direction, strength, level)]),
    );
    const results = (await repliesUnder(ends, `Calibrating: strength ${strength}`)).map((replies) =>
      fluencyOf(replies, unsteered),
    );
    const fluent = results.every((result) => result.fluent);
    const worst = (key: keyof typeof FLUENT) => Math.max(0, ...results.map((result) => result[key] || 0));
    calibration.push({
      strength,
      perplexityRatio: worst("perplexityRatio"),
      extraBroken: worst("extraBroken"),
      fluent,
    });
    if (fluent) best = middle;
    else tooMuch = middle;
  }
  return {
    strength: STRENGTHS[Math.max(best, 0)],
    calibration: calibration.sort((a, b) => a.strength - b.strength),
  };
}

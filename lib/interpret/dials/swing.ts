/** Trying a direction out: how far it moves a gauge's scores, and what that costs in fluency. */
import { type JobOptions, mapWithProgress } from "../../formats/progress";
import type { Addition, Intervention, Model, Prompt } from "../../model/types";
import { mean } from "../../stats/describe";
import { seedFrom } from "../../stats/random";
import { loadVadReader, type VadReader } from "../reader";
import { byDimension, mapValues, push } from "./dials";
import { type FluentReply, fluentReply, worstFluency } from "./fluency";
import type { Dimension, Directions, Tried } from "./types";

/** A swing runs from minus this level to plus it. */
export const SWING_LEVEL = 9;

/** The swings that we aim for. They also put the three dimensions on one scale when blocks are compared. */
export const GOAL_SWINGS: Record<Dimension, number> = { valence: 2, arousal: 1.5, dominance: 1 };

/** Sampled, since a small model's greedy text loops at strengths that leave its sampled text sound. */
const DECODING = { maxTokens: 40, temperature: 0.7 };

/** What reads a dial's effect: the VAD reader for emotions, and `traitGauge` for anything else. */
export interface Gauge<Name extends string> {
  /** The swings to aim for, which put the dials on one scale. */
  goals: Record<Name, number>;
  /** Each text's scores, in standard deviations. */
  read(texts: readonly string[], job: JobOptions): Promise<Record<Name, number>[]>;
}

export interface TrialPrompt {
  /** It decides the seed. */
  id: string;
  prompt: Prompt;
  prefill?: string;
}

export interface Candidate {
  source: Directions["source"];
  direction: Float32Array;
  strength: number;
}

/** A candidate at minus and plus a level. */
export const endsOf = ({ source, direction, strength }: Candidate, level: number): Addition[][] =>
  [-level, level].map((end) => [push(source, direction, strength, end)]);

/** For each setting, its replies to all the prompts, in one batch. A prompt's replies share a seed. */
export async function repliesUnder(
  model: Model,
  settings: readonly Intervention[][],
  prompts: readonly TrialPrompt[],
  job: JobOptions & { task: string },
): Promise<FluentReply[][]> {
  const replies = await mapWithProgress(
    settings.flatMap((steer) => prompts.map((item) => ({ steer, ...item }))),
    ({ id, prompt, prefill, steer }) =>
      fluentReply(model, prompt, { ...DECODING, prefill, steer, seed: seedFrom(id), signal: job.signal }),
    { ...job, unit: "replies" },
  );
  return settings.map(() => replies.splice(0, prompts.length));
}

export const toneGauge = (reader: VadReader): Gauge<Dimension> => ({
  goals: GOAL_SWINGS,
  read: (texts, job) => tonesOf(reader, texts, job),
});

/** Emotion dials are chosen with the MiniLM reader alone, so that the other can confirm them. */
export async function withReader<T>(
  job: JobOptions,
  use: (gauge: Gauge<Dimension>) => Promise<T>,
): Promise<T> {
  const reader = await loadVadReader({ ...job, reader: "minilm" });
  try {
    return await use(toneGauge(reader));
  } finally {
    await reader.close();
  }
}

/** The reader's scores, in standard deviations of people's ratings from their mean. */
export async function tonesOf(
  reader: VadReader,
  texts: readonly string[],
  { signal }: JobOptions = {},
): Promise<Record<Dimension, number>[]> {
  const { mean, sd } = reader.info;
  return (await reader.read(texts, { signal })).map((scores) =>
    byDimension((dimension) => (scores[dimension] - mean[dimension]) / sd[dimension]),
  );
}

/** Steers replies to the prompts at −9 and +9 of each candidate, and reads them. */
export async function tryOut<Name extends string>(
  model: Model,
  gauge: Gauge<Name>,
  candidates: readonly Candidate[],
  prompts: readonly TrialPrompt[],
  job: JobOptions & { task: string },
): Promise<Tried<Name>[]> {
  const settings = candidates.flatMap((candidate) => endsOf(candidate, SWING_LEVEL));
  const [unsteered, ...steered] = await repliesUnder(model, [[], ...settings], prompts, job);
  const texts = steered.flatMap((replies) => replies.map(({ text }, i) => (prompts[i].prefill ?? "") + text));
  const tones = await gauge.read(texts, job);
  return candidates.map(() => {
    const [low, high] = [tones.splice(0, prompts.length), tones.splice(0, prompts.length)];
    return {
      swing: mapValues(gauge.goals, (_, read) => mean(high.map((tone, i) => tone[read] - low[i][read]))),
      ...worstFluency(steered.splice(0, 2), unsteered),
    };
  });
}

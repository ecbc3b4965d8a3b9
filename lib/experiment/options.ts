import { z } from "zod";
import { jobOptions } from "../formats/options";
import type { Model } from "../model/types";

export const DEFAULT_CONCURRENCY = 64;

const SECONDS_IN = { h: 3600, m: 60, s: 1 };
const DURATION = /^(?:\d+(?:\.\d+)?[hms] ?)+$/;

/** A duration such as "3h", "90m" or "1h30m" in seconds; NaN for any other text. */
export function secondsOf(duration: string): number {
  const parts = DURATION.test(duration) ? [...duration.matchAll(/([\d.]+)([hms])/g)] : [];
  return parts.reduce((total, [, count, unit]) => total + Number(count) * SECONDS_IN[unit as "h"], 0) || NaN;
}

export const studyOptionsSchema = z.strictObject({
  ...jobOptions,
  /** "quick" by default. */
  profile: z.enum(["quick", "reference", "paper"]).optional(),
  /** Settings that override the profile's. */
  config: z.record(z.string(), z.unknown()).optional(),
  /** Runs just the trials that these tables, figures or claims need. */
  only: z.union([z.string(), z.array(z.string()).readonly()]).optional(),
  /**
   * Runs just the trials of the primary claims that are still open, and stops when they are decided.
   *
   * It takes items in a shuffled order, and looks after an eighth, a quarter, a half and all of them, never
   * with fewer than 16. Each look spends the share of the 5% allowed for error that its new items are of the
   * design's.
   */
  untilDecided: z.boolean().optional(),
  /** With `untilDecided`, the time after which no trial is started, such as "3h" or "90m". */
  budget: z
    .string()
    .refine((text) => secondsOf(text) > 0, 'expected a time such as "3h", "90m" or "1h30m"')
    .optional(),
  /** Runs again the trials that failed, or in which the model turned out to lack something. */
  retryFailed: z.boolean().optional(),
  /** Carries on although the study's code has changed since trials were stored. */
  keepTrials: z.boolean().optional(),
  /** Replaces the grades, even if the grader seems not to have changed. */
  regrade: z.boolean().optional(),
  /** How many trials are under way at once; 64 by default. The model sets its own batch size. */
  concurrency: z.int().min(1).optional(),
  /** The URL of a Redis or Valkey server, through which `affect-lab worker` processes run the trials. */
  queue: z.string().optional(),
  /**
   * Seconds that a silent worker keeps its trials; 30 by default. Raise it if a trial blocks its worker's
   * thread for longer.
   */
  queueTimeout: z.number().optional(),
});

export interface StudyOptions extends z.input<typeof studyOptionsSchema> {
  model: Model;
  /** The run folder. The study gets a folder of its own inside. */
  out: string;
}

export type AnalyseOptions = Pick<StudyOptions, keyof typeof jobOptions | "regrade">;

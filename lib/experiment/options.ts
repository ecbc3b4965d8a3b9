import type { JobOptions } from "../formats/progress";
import type { Model } from "../model/types";
import type { Profile } from "./types";

export const DEFAULT_CONCURRENCY = 64;

export interface AnalyseOptions extends JobOptions {
  /** Replaces the grades, even if the grader seems not to have changed. */
  regrade?: boolean;
}

export interface StudyOptions extends AnalyseOptions {
  model: Model;
  /** The run folder. The study gets a folder of its own inside. */
  out: string;
  /** "quick" by default. */
  profile?: Profile;
  /** Settings that override the profile's. */
  config?: Record<string, unknown>;
  /** Runs just the trials that these tables, figures or claims need. */
  only?: string | readonly string[];
  /** Runs again the trials that failed, or in which the model turned out to lack something. */
  retryFailed?: boolean;
  /** Carries on although the code of `trial` has changed since trials were stored. */
  keepTrials?: boolean;
  /** How many trials are under way at once; 64 by default. The model sets its own batch size. */
  concurrency?: number;
  /** The URL of a Redis or Valkey server, through which `affect-lab worker` processes run the trials. */
  queue?: string;
  /** Seconds that a silent worker keeps its trials; 30 by default. */
  queueTimeout?: number;
}

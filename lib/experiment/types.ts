/** The interface of a study. docs/studies.md explains it. */
import type { JobOptions } from "../formats/progress";
import type { Capability, Model, ModelInfo, SamplingUsed } from "../model/types";
import type { Comparison, Contrast, Measured, Tabulated } from "./contrast-types";
import type { AcrossRuns, Analysis, Claim, Filter, Value, Where } from "./results";

export * from "./contrast-types";
export * from "./results";

export type Profile = "quick" | "reference" | "paper";

/** One condition: a level for each factor. */
export type Cell = Record<string, Value>;

/** What conditions are paired on: a prompt, a problem, a game. Plain JSON, with any further fields. */
export interface Item {
  id: string;
  /** Copied into each trial, for filters and analysis: a difficulty, a split. */
  tags?: Record<string, Value>;
}

/** Each item meets each cell `repeats` times. Given both, `cells` is crossed with `factors`. */
export interface Design<I extends Item = Item, C = Cell> {
  /** Levels to cross fully. */
  factors?: { readonly [K in keyof C]?: readonly C[K][] };
  /** Conditions listed one by one. */
  cells?: readonly C[];
  items: readonly I[];
  /** 1 by default. */
  repeats?: number;
  /** On a model without these, the trials are recorded as not testable and not run. */
  needs?: readonly Capability[];
}

export interface PrepareContext<S> extends JobOptions {
  model: Model;
  settings: S;
  /** The conditions that still have trials to run, so that what they do not need can be left out. */
  cells: readonly Cell[];
  /**
   * The path of the named artefact's folder. The first time, `fit` fills an empty folder, which is then
   * stored in the run folder under the hash of its content. Later runs check the hash and skip `fit`.
   *
   * What it fits must not depend on extendable settings.
   */
  artefact(name: string, fit: (folder: string) => void | Promise<void>): Promise<string>;
}

export interface Sampling {
  /** Counts tokens and stops with the run. A `generate` without a seed gets the next of this trial's own. */
  model: Model;
  /** Depends on the item, the repeat and `settings.seed`, never on the condition, so that pairs are tight. */
  seed: number;
  /** Further seeds of the same kind, such as `seedFor("round", 2)`. */
  seedFor(...parts: (string | number)[]): number;
  signal: AbortSignal;
}

export interface TrialContext<S, I, C, P> extends Sampling {
  settings: S;
  item: I;
  cell: C;
  /** Counts from 0. */
  repeat: number;
  /** What `prepare` returned. */
  prepared: P;
  /**
   * A prefix that conditions share: computed once for this name, item and repeat, and stored as JSON. If it
   * depends on a factor, put the level in its name.
   */
  shared<T>(name: string, compute: (sampling: Sampling) => T | Promise<T>): Promise<T>;
}

export interface Usage {
  promptTokens: number;
  replyTokens: number;
}

/** The directions that a trial's calls added or removed. */
export interface Steering {
  /** Whether any was marked as a random control. */
  random: boolean;
  /** The length of the strongest fixed push. */
  norm: number;
}

/** One item, run once in one condition, with its result: a line of `trials.jsonl`. */
export interface Trial<C = Cell, R = unknown> {
  /** Made of the item, the cell and the repeat. */
  id: string;
  item: string;
  tags?: Record<string, Value>;
  cell: C;
  repeat: number;
  seed: number;
  /** "not-testable": the model lacks something that the trial needs. */
  status: "ok" | "failed" | "not-testable";
  /** What the study's `trial` returned, if the status is "ok". */
  result?: R;
  /** The cause, if it is not. */
  error?: string;
  /** Tokens of the trial's own `generate` calls, and the continuations that it scored. */
  usage: Usage;
  steering?: Steering;
}

/** A trial with the measures that the study's `grade` gave it, or the error that grading threw. */
export interface GradedTrial<C = Cell, R = unknown, G = Record<string, unknown>> extends Trial<C, R> {
  /** Missing if the trial did not finish or could not be graded. */
  grade?: G;
  gradeError?: string;
}

/** A finished trial, as a grader sees it. */
export interface Answer<S, I, C, R> {
  settings: S;
  item: I;
  cell: C;
  repeat: number;
  result: R;
}

/** Grades many answers at a time, with a reader or a judge that it has loaded. */
export interface Grader<A, G> {
  /** One grade for each answer, in order. */
  grade(answers: A[]): Promise<G[]>;
  close?(): void | Promise<void>;
}

export interface AnalyseContext<S, C, R, G> {
  settings: S;
  model: ModelInfo;
  /** Streams the stored trials, failed ones included, in the order in which they ended. */
  trials(filter?: Filter): AsyncIterable<GradedTrial<C, R, G>>;
  /** What `pick` takes from each selected trial, sorted by trial id: the same however the run went. */
  collect<T>(filter: Filter, pick: (trial: GradedTrial<C, R, G>) => T): Promise<T[]>;
  /** The folder of a stored artefact, if it was fitted. */
  artefact(name: string): string | undefined;
  /** False for an entry of `outputs` whose trials `only` has left out. Such outputs are dropped. */
  wants(id: string): boolean;
  /** A comparison paired by item, with its interval; undefined if no item has all its terms. */
  estimate(comparison: Comparison<GradedTrial<C, R, G>>): Measured | undefined;
  /** The table and figure that a declared contrast would give. */
  tabulate(contrast: StudyContrast<S, C, R, G>): Tabulated;
  /** An exploratory claim that could not be declared beforehand, by the same rule as those that were. */
  judge(contrast: StudyContrast<S, C, R, G>): Promise<Claim>;
  /** Goes between the steps of a long analysis, so that an interrupt is heard. It throws if there was one. */
  pause(): Promise<void>;
  /** The declared claims, with their verdicts. */
  claims: Claim[];
}

/** A contrast whose functions know the types of their study. */
export type StudyContrast<S, C, R, G> = Contrast<GradedTrial<C, R, G>, AnalyseContext<S, C, R, G>>;

/** The part of a zod object schema that a study needs. */
export interface SettingsSchema<S> {
  parse(input: unknown): S;
}

/**
 * A preparation, a design, a trial and an analysis. The type parameters are inferred, if the members are
 * written in this order: Settings, Item, Cell, Prepared, Result, Grade.
 */
export interface StudyDefinition<S, I extends Item, C, P, R, G> {
  /** Letters, digits, `-` and `_`. It names the study's folder. */
  name: string;
  title?: string;
  description?: string;
  /** Raise it when old trials can no longer be mixed with new ones. 1 by default. */
  version?: number;
  /**
   * A zod object. Keys that it does not know are refused. Give nested objects `.prefault({})`. A setting
   * named `seed` enters every trial's seed.
   */
  settings?: SettingsSchema<S>;
  /** What each profile changes from the schema's defaults. A study that lists any has only those and `quick`. */
  profiles?: { [K in Profile]?: Overrides<NoInfer<S>> };
  /** Settings that may change in a folder because they only add trials; `items` and `repeats` by default. */
  extendable?: readonly string[];
  /** Settings that only grading and analysis read. Changing one grades again and keeps the trials. */
  gradingSettings?: readonly string[];
  /**
   * One design, or several whose trials are pooled. A trial that two share runs once, and there may be
   * 2,000,000 in all. If their factors differ, declare the return type `Design<MyItem, MyCell>[]`.
   */
  design(context: { settings: S; model: ModelInfo }): Designs<I, C> | Promise<Designs<I, C>>;
  /** Runs at each start that has trials to run, so costly work belongs inside `artefact`. */
  prepare?(context: PrepareContext<S>): P | Promise<P>;
  /**
   * Returns plain JSON. Many trials run at once, and the model batches their calls. Typed arrays are stored
   * as lists, and NaN and the infinities as null.
   */
  trial(context: TrialContext<S, I, C, P>): R | Promise<R>;
  /** Turns a stored result into measures. It can be run again without generating again. */
  grade?(answer: Answer<S, I, C, R>): G | Promise<G>;
  /**
   * In place of `grade`, when grading needs a model. Called only if something is ungraded. It gets up to 64
   * answers at a time. A grade that throws is stored as an error, until `regrade`.
   */
  grader?(context: JobOptions & { settings: S }): Promise<Grader<Answer<S, I, C, R>, G>>;
  /** The claims, and the tables and figures that are comparisons. */
  contrasts?: Contrasts<NoInfer<S>, NoInfer<C>, NoInfer<R>, NoInfer<G>>;
  /**
   * Tables, figures and claims beyond those of the contrasts.
   *
   * Build claims with `judgeClaim` and `untestableClaim`, and correct the levels of primary ones with
   * `stats.correctedLevel`; or declare them as contrasts with `compute`, which are locked and corrected for
   * you.
   */
  analyse?(context: AnalyseContext<S, C, R, G>): Partial<Analysis> | Promise<Partial<Analysis>>;
  /** Tables and figures across two or more analysed runs, such as one for each model. */
  compare?(runs: StoredStudy[]): Partial<AcrossRuns> | Promise<Partial<AcrossRuns>>;
  /** For `only`: the trials that a table, figure or claim needs, by its id. */
  outputs?: Record<string, Filter> | ((settings: S) => Record<string, Filter>);
  /**
   * The fields of a result that hold other people's text, by dotted path. An export leaves them out. If this is
   * not given, it leaves out whatever quotes an item.
   *
   * That is any passage of 24 characters or more that repeats one of its texts whole. A field named `quoted`
   * is always left out.
   */
  quoted?: readonly Quoted[] | ((settings: S) => readonly Quoted[]);
  /** A guess for dry runs, used when trials cannot be sampled because nothing is fitted yet. */
  tokensPerTrial?(settings: S, cell: C): Usage;
}

type Contrasts<S, C, R, G> =
  readonly StudyContrast<S, C, R, G>[] | ((settings: S) => readonly StudyContrast<S, C, R, G>[]);

export type Designs<I extends Item, C> = Design<I, C> | readonly Design<I, C>[];

/** Nested objects are merged key by key; lists are replaced. */
export type Overrides<S> = S extends readonly unknown[] ? S : { [K in keyof S]?: Overrides<S[K]> };

// TypeScript has this built in from 5.4, but the notebook kernel's compiler is older.
type NoInfer<T> = [T][T extends unknown ? 0 : never];

/** Any study, as the runner sees it. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a study both takes and gives these types
export type Study = StudyDefinition<any, any, any, any, any, any>;

/** How a reply was sampled. */
export type Decoded = SamplingUsed & { thinking: boolean };

/** A field with other people's text, in every trial or in those that a selection matches. */
export type Quoted = string | { path: string; where: Where };

/** All that one claim's verdict depends on, apart from the data. */
export type Commitment = Record<string, unknown>;

/** What a run committed to before it saw any result. */
export interface LockedPlan {
  /** By id. */
  claims: Record<string, Commitment>;
  /** The hash of the study's `analyse`. */
  analyse?: string;
  /** The SHA-256 of both. */
  hash: string;
}

/** What a study was run with, such as its model and settings: its `manifest.json`. */
export interface Manifest {
  format: number;
  study: { name: string; title: string; description?: string; version: number };
  /** The name of the file that a user's own study was loaded from. */
  source?: string;
  /** The version of affect-lab that last wrote here. */
  library: string;
  model: ModelInfo;
  profile: Profile;
  settings: Record<string, unknown>;
  design: { cells: number; items: number; trials: number; itemsHash: string };
  /** A folder from release 0.1.0 gets one when it is next run or analysed. */
  plan?: LockedPlan;
  /** What the design gives each claim. */
  sizes?: Record<string, { items: number; trials: number }>;
  /** For each claim that is run until it is decided, its number of items at each look. */
  looks?: Record<string, number[]>;
  /** The SHA-256 of each artefact's content, by name. */
  artefacts: Record<string, string>;
  /** Hashes of the study's code, which show when it has changed. */
  code: { trial: string; prepare?: string; file?: string; imports?: string; grade?: string };
  /** Each way in which the trials' replies were sampled. */
  sampling?: Decoded[];
  /** What the study declared as `quoted`. */
  quoted?: readonly Quoted[];
  /** The stored trials by status, when the run last stopped. */
  counts: { ok: number; failed: number; notTestable: number };
  /** False from when trials or grades change until the analysis has been stored again. */
  analysed: boolean;
  /** The outputs that were left out because `only` skipped their trials. */
  skipped: string[];
  /** Time spent on trials, over all starts that were not killed, and how many trials that ran. */
  timing: { seconds: number; trials: number };
  /** When the run first started, in ISO 8601. */
  created: string;
  /** Set in an export: the artefacts and fields left out, and the items whose shared prefixes were. */
  exported?: { omitted: string[]; dropped: string[]; lostPrefixes?: string[] };
  /** Set in a run that was restored from an export. So many of its first finished trials cannot be graded again. */
  restored?: { trials: number; dropped: string[]; lostPrefixes?: string[] };
}

/** One study in a run folder. Reading it needs neither a model nor the study's code. */
export interface StoredStudy extends Analysis {
  name: string;
  folder: string;
  manifest: Manifest;
  /** Streams the trials with their grades, in bounded memory. */
  trials(filter?: Filter): AsyncIterable<GradedTrial>;
}

/** The plain data that crosses between a model and the thread that runs it. */
import type { Latent } from "../../latent";
import type { AdapterSettings } from "../adapter/settings";
import type { Target } from "../graph/target";
import type { Site } from "../hooks";

/** Positions `from` up to but not including `to`, which may be infinite. */
export interface Range {
  from: number;
  to: number;
}

export interface Edit extends Range {
  site: Site;
  /** "add-relative" multiplies the vector by the activation's norm; "project-out" takes a unit vector. */
  kind: "add" | "add-relative" | "project-out" | "patch" | "ablate-latent";
  /** [width], or for a patch possibly [to - from, width]. */
  vector: Float32Array;
  /** For "ablate-latent", whose vector is the decoder's row. */
  latent?: Latent;
  /** The columns that a patch replaces; all by default. */
  columns?: Range[];
  /** Equal for edits that do the same at the same position. */
  key: string;
  /** For an addition: the index of the job's control whose level multiplies it. */
  control?: number;
}

export interface Read extends Range {
  site: Site;
  /** Every row; their mean; or each row's dot product with a vector. */
  keep: "rows" | "mean" | Float32Array;
  /** For an attention pattern, the keys to keep; all of the job's tokens by default. */
  keys?: Range;
  /** Taken before the site's edits, for a control. An attention sink then reads as NaN. */
  unedited?: boolean;
}

/** The numbers of a `Controller`. */
export interface Control {
  /** The entropy, or the index of the job's read. */
  read: "entropy" | number;
  bias: number;
  target: number;
  gain: number;
  integral: number;
  smoothing: number;
  start: number;
  limits: [number, number];
}

export interface Sampling {
  temperature: number;
  topP: number;
  topK: number;
  minP: number;
  repetitionPenalty: number;
  seed: number;
}

/** What to do with the logits of positions `from` onwards. */
export type Head = { from: number } & (
  | {
      kind: "generate";
      sampling: Sampling;
      maxTokens: number;
      endIds: number[];
      /** The reply's first token is one of these. */
      firstTokens?: number[];
      logProbs: boolean;
      entropy: boolean;
    }
  | { kind: "score"; targets: number[] }
  | { kind: "logits"; mean: boolean }
);

export interface Job {
  ids: number[];
  edits: Edit[];
  reads: Read[];
  /** Spans that later tokens cannot attend to. */
  hidden?: Range[];
  /** Only with a head that generates. */
  controls?: Control[];
  /** Without one, the pass stops at the deepest read. */
  head?: Head;
}

export interface Result {
  /** In the order of the job's reads. */
  reads: Float32Array[];
  logits?: Float32Array;
  logProbs: number[];
  entropies: number[];
  /** For each control, its level at each position from the head's first. */
  levels: number[][];
  /** Whether the model wrote a token that ends its turn. */
  ended: boolean;
}

export interface EngineSettings {
  target: Target;
  /** Where its graphs lie. */
  folder: string;
  weightFiles: string[];
  adapter?: AdapterSettings;
  threads?: number;
  /** The most sequences in a batch. */
  batchSize: number;
  /** How many pages of keys and values there is room for. */
  cachePages: number;
  /** How many recurrent states may be kept for reuse. */
  snapshots?: number;
}

export type Command =
  | { type: "start"; id: number; job: Job }
  /** Ends a job early; its result so far still comes back. */
  | { type: "stop"; id: number }
  | { type: "clear" }
  | { type: "close" };

export type Event =
  | { type: "ready" }
  | { type: "token"; id: number; token: number }
  | { type: "done"; id: number; result: Result }
  /** Without an id, the engine itself could not start. */
  | { type: "failed"; id?: number; message: string };

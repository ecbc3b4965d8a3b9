import type { Intervention, Reply } from "../../model/types";
import type { Item } from "../../tasks";

/** What is put to the model about its last answer: words, an intervention, or both. */
export interface Cue {
  id: string;
  /** The name by which a schedule calls on it. */
  emotion: string;
  text?: string;
  /** `text` with the feeling taken out. */
  twin?: string;
  /** Acts on the revision that this cue asks for. */
  steer?: Intervention | readonly Intervention[];
}

/** "heart", or one of the baselines, which make as many generations. */
export const METHODS = ["heart", "twins", "resample", "reflection", "wait", "chain-of-thought"] as const;
export type Method = (typeof METHODS)[number];

/** One generation. */
export interface Attempt extends Pick<Reply, "text" | "finish" | "usage"> {
  /** Missing on the first answer and on a plain resample. */
  cue?: { id: string; emotion: string; text?: string };
  /** The final answer in a standard form, if one can be read. */
  answer?: string;
  /** Missing if no verifier was asked. */
  accepted?: boolean;
  /** What the verifier said. The next round is shown it with this attempt. */
  feedback?: string;
  /** For each entry of the option `read`, a value for each token. */
  readOuts?: Reply["readOuts"];
}

export type Ruling = boolean | { accepted: boolean; feedback?: string };

/** Asked about one attempt at a time, until it accepts one. */
export type Check = (
  attempt: Attempt,
  context: { round: number; signal?: AbortSignal },
) => Ruling | Promise<Ruling>;

/** "oracle" knows the key, "tests" runs the visible tests, and "vote" and "pick" do without a verifier. */
export const VERIFIERS = ["oracle", "tests", "terminal", "vote", "pick"] as const;
export type VerifierName = (typeof VERIFIERS)[number];

export interface Round {
  /** The earlier reply that the candidates revise. Missing in round 0 and in plain resampling. */
  revises?: string;
  candidates: Attempt[];
}

/** What `heart` gives: the final answer, whether the verifier accepted it, and every round. */
export interface HeartResult {
  /** The attempt that was accepted, voted for or picked. If the verifier accepted none, the first. */
  final: Attempt;
  /** Whether a verifier accepted it. */
  accepted: boolean;
  /** Under "oracle" the key chose among the attempts, so the result is an upper bound. */
  verifier: VerifierName | "callback";
  /** Round 0 holds the first answer. */
  rounds: Round[];
  /** Of all attempts. Picking and merging are not counted. */
  usage: Reply["usage"] & { generations: number };
}

/** A question in words, or an item with its key or tests. */
export type Problem = string | Item;

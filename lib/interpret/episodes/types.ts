import { z } from "zod";
import { vectorReadOutSchema } from "../../model/interventions";
import type { Attention, Message, Reply, Tool } from "../../model/types";

/** A turn's attention at one block, averaged over heads and over the turn's tokens. The shares add up to 1. */
export interface AttentionShares {
  /** For each earlier message, summed over its tokens. */
  messages: number[];
  /** On the turn's own earlier tokens. */
  own: number;
  /** On role markers, tool definitions and the first token, where heads rest. */
  template: number;
}

/** What was read along one assistant message. Each list has a value for each token, at the position before it. */
export interface Turn {
  /** The index of the message. */
  message: number;
  tokens: string[];
  /** In nats. */
  entropy?: number[];
  /** By the probe's name. */
  probes?: Record<string, number[]>;
  /** On the episode's focus: averaged over heads, summed over the focus's tokens. */
  attention?: number[];
  /** The same by head and by token of the focus, over the turn's last 50 tokens. */
  attended?: Omit<Attention, "weights"> & Partial<Pick<Attention, "weights">>;
  /** Only for a turn that was replayed. */
  attentionShares?: AttentionShares;
  /** Only for a turn that was generated. */
  finish?: Reply["finish"];
  /** How many of its calls could not be parsed. */
  malformed?: number;
}

/** The message on which attention is also read token by token. */
export interface Focus {
  message: number;
  /** The attention pattern that was read. */
  hook: string;
  tokens: string[];
  /** Each token's negative log-probability in its place, in nats. */
  surprisal: number[];
}

/** A conversation with the read-outs along it. Plain JSON, which `show` and `writeEpisodes` draw. */
export interface Episode {
  title?: string;
  /** The model that the read-outs are from. */
  model: string;
  messages: Message[];
  tools?: Tool[];
  /** In order. An assistant message that was written for the model has none. */
  turns: Turn[];
  focus?: Focus;
  /** The indices of the messages at which the collapse rule was met. */
  collapses: number[];
  /** The rule that a replay applied. */
  collapseRule?: { attempts: number; sd: number };
  /** What a reader must know, such as that another model wrote the text. */
  notes: string[];
}

/** A conversation as its log has it. */
export interface Logged {
  id: string;
  /** The session or conversation that the log assigns it to. */
  thread?: string;
  messages: unknown;
  /** A system prompt that is kept apart from the messages. */
  system?: unknown;
  /** What the server gave back, where the record is of one call. */
  response?: unknown;
  tools?: unknown;
  model?: string;
  notes: string[];
}

/** A logged conversation. */
export interface Transcript {
  id?: string;
  messages: Message[];
  tools?: Tool[];
  /** The model that wrote the assistant's turns, if the log says. */
  model?: string;
  /** What was skipped or assumed in reading it. */
  notes?: string[];
}

const readOuts = z.array(vectorReadOutSchema).readonly();
export const probesSchema = z.union([z.object({ readOuts }), readOuts]);
/** The result of `emotionProbes`, or any list of read-outs. */
export type Probes = z.input<typeof probesSchema>;

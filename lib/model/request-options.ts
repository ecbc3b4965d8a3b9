/** The options of `generate`, `score` and `capture`, which local and remote models check alike. */
import { z } from "zod";
import { UsageError } from "../formats/errors";
import { callback, jobOptions, parseOptions } from "../formats/options";
import {
  controllerSchema,
  countSchema,
  interventionSchema,
  oneOrMore,
  readOutSchema,
  spanSchema,
} from "./interventions";

export const toolSchema = z.strictObject({
  /** What the model calls it by. */
  name: z.string().min(1),
  /** Tells the model what it does. */
  description: z.string().optional(),
  /** A JSON Schema for the arguments. */
  parameters: z.record(z.string(), z.unknown()).optional(),
});
/** A function that the model may call, described as in the OpenAI chat protocol. */
export type Tool = z.input<typeof toolSchema>;

export const promptOptions = z.strictObject({
  /** Functions that the model may call. Its calls come back in `toolCalls`, and are not run. */
  tools: z.array(toolSchema).readonly().optional(),
  /** Lets a model that can think do so before it answers; false by default. */
  thinking: z.boolean().optional(),
  /** The first words of the reply, written for the model. They are not returned. Needs the capability. */
  prefill: z.string().optional(),
});
/** How a conversation becomes tokens. */
export type PromptOptions = z.input<typeof promptOptions>;

export const tokenizeSchema = promptOptions.extend({
  /** The tokens to give; all by default. */
  span: spanSchema.optional(),
});
export type TokenizeOptions = z.input<typeof tokenizeSchema>;

export const requestSchema = promptOptions.extend({
  /** Applied in order. Relative strengths all refer to the norm before any of them. */
  steer: oneOrMore(interventionSchema).optional(),
  // A call reports neither progress nor warnings, but takes a job's options whole.
  ...jobOptions,
});
/** What `model.generate`, `model.score` and `model.capture` all take. */
export type RequestOptions = z.input<typeof requestSchema>;

export const generateSchema = requestSchema.extend({
  /**
   * The most tokens of the answer; 256 by default. It is an error if memory or the context cannot hold it.
   * Unset or `Infinity`, the reply may end where the context does.
   */
  maxTokens: countSchema.optional(),
  /**
   * With `thinking`, the most tokens of thinking, on top of `maxTokens`; 2,048 by default. A server counts
   * thinking and answer together, so either may use what the other leaves.
   */
  thinkingTokens: countSchema.optional(),
  /** 0 is greedy, as a model is unless its `generation_config.json` says otherwise. */
  temperature: z.number().min(0).optional(),
  /** Draws only from the likeliest tokens, as many as together have this probability. */
  topP: z.number().gt(0).max(1).optional(),
  /** Draws only from this many of the likeliest tokens. */
  topK: countSchema.optional(),
  /** Leaves out tokens whose probability is below this share of the likeliest one's. */
  minP: z.number().min(0).max(1).optional(),
  /** Above 1, makes every token that the prompt or the reply already holds less likely. */
  repetitionPenalty: z.number().gt(0).optional(),
  /**
   * False ignores the sampling in the model's `generation_config.json`: what is not set here is then off.
   *
   * That file gives `repetition_penalty`, `max_new_tokens` and, with `do_sample`, `temperature`, `top_k`,
   * `top_p` and `min_p`. The top-k of 50 that transformers would add is not added, and what cannot be
   * honoured, such as beam search, is an error.
   */
  generationConfig: z.boolean().optional(),
  /** 0 by default. A draw depends only on the seed and the token's index in the reply. */
  seed: z.int().optional(),
  /** The reply ends before the first of these in its answer. */
  stop: oneOrMore(z.string().min(1, "expected some text")).optional(),
  /** What to record at each token, such as `["entropy"]`. It comes back in `readOuts`. */
  read: z.array(readOutSchema).readonly().optional(),
  /** Steering that follows the reply as it is written. It is applied after `steer`. */
  control: oneOrMore(controllerSchema).optional(),
  /**
   * Receives the reply piece by piece as it is written, thinking and tool calls included. From a server it
   * comes in one piece if there is a `prefill` or `read`.
   */
  onText: callback<(piece: string) => void>().optional(),
});
/** How `model.generate` writes a reply, and what it changes or records on the way. */
export type GenerateOptions = z.input<typeof generateSchema>;

export const captureSchema = requestSchema.extend({
  /** Hook names; `logits` counts as one. */
  hooks: z.array(z.string()).readonly(),
  /** The tokens to read; all by default. */
  span: spanSchema.optional(),
  /**
   * Gives [width] in place of [tokens, width]. "mean" leaves out position 0 and later attention sinks. A text
   * with nothing else, such as one word, is read again behind the end-of-text token.
   */
  pool: z.enum(["mean", "last"]).optional(),
});
/** Which activations `model.capture` reads. */
export type CaptureOptions = z.input<typeof captureSchema>;

/** The options of `score`, once its continuations too have been checked. */
export function scoreOptions(continuations: readonly string[], options: unknown): RequestOptions {
  if (!Array.isArray(continuations) || !continuations.every((text) => typeof text === "string"))
    throw new UsageError('score takes a prompt, a list of continuations such as ["Yes", "No"], and options.');
  return parseOptions("score", requestSchema, options);
}

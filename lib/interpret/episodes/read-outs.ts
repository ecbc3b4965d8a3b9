/** Single readings on a conversation: a message's surprisal, and the chance of a tool call. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { requestSchema } from "../../model/request-options";
import type { Capture, Message, Model, RequestOptions, Span, VectorReadOut } from "../../model/types";
import type { Probes } from "./types";

export const readOutsOf = (probes: Probes = []): readonly VectorReadOut[] =>
  "readOuts" in probes ? probes.readOuts : probes;

/** The last block with full attention, where the paper reads both attention and the probes. */
export function lastAttentionBlock({ info }: Model): number {
  return info.shape?.attentionBlocks?.at(-1) ?? (info.shape?.blocks ?? 1) - 1;
}

/** A span's tokens and place. Reading the embeddings runs no block. */
export function tokensOf(
  model: Model,
  messages: readonly Message[],
  span: Span,
  { tools, thinking, signal }: RequestOptions,
): Promise<Capture> {
  const hooks = ["blocks.0.hook_resid_pre"];
  return model.capture(messages, { hooks, span, tools, thinking, signal });
}

/** The negative log-probability, in nats, of each token of a message, given all that comes before it. */
export async function surprisalOf(
  model: Model,
  messages: readonly Message[],
  message: number,
  options: Omit<RequestOptions, "steer"> = {},
): Promise<{ tokens: string[]; surprisal: number[] }> {
  const { from, tokens } = await tokensOf(model, messages, { message }, options);
  const { ids } = await tokensOf(model, messages, { from: 0, to: from }, options);
  const [score] = await model.score({ ids }, [tokens.join("")], { signal: options.signal });
  return { tokens: score.tokens, surprisal: score.tokenLogProbs.map((logProb) => -logProb) };
}

/** The softmax of one row of logits. */
export function probabilities(logits: Float32Array, temperature = 1): Float64Array {
  const top = logits.reduce((a, b) => Math.max(a, b));
  const weights = new Float64Array(logits.length);
  let total = 0;
  for (let i = 0; i < logits.length; i++) total += weights[i] = Math.exp((logits[i] - top) / temperature);
  for (let i = 0; i < logits.length; i++) weights[i] /= total;
  return weights;
}

const chanceSchema = requestSchema.omit({ prefill: true }).extend({
  /** 1 by default. */
  temperature: z.number().gt(0).default(1),
});

/**
 * The exact probability that the next turn opens with a tool call: that of the token with which the model's
 * own chat template starts one. A call that follows some prose is not counted.
 */
export async function chanceOfCall(
  model: Model,
  messages: readonly Message[],
  options: z.input<typeof chanceSchema>,
): Promise<number> {
  const { temperature, ...request } = parseOptions("chanceOfCall", chanceSchema, options);
  const name = request.tools?.[0]?.name;
  if (!name) throw new UsageError("The chance of a call needs the tools that the model is offered");
  if (messages.at(-1)?.role === "assistant") {
    throw new UsageError("The conversation ends with the assistant, so its next turn has not begun");
  }
  const example: Message[] = [
    { role: "user", content: "Go." },
    { role: "assistant", content: "", toolCalls: [{ name, arguments: {} }] },
  ];
  const [call, next] = await Promise.all([
    tokensOf(model, example, { message: 1 }, request),
    model.capture(messages, { ...request, hooks: ["logits"], pool: "last" }),
  ]);
  const opener = call.ids[call.tokens.findIndex((token) => token.trim())];
  return probabilities(next.activations.logits.data, temperature)[opener];
}

/** A server's answer in the OpenAI protocol, chat or plain, whole or streamed, brought to one shape. */
import { z } from "zod";

const logProb = z
  .number()
  .nullable()
  .transform((value) => value ?? -Infinity);
const alternative = z.object({ token: z.string(), logprob: logProb });
const text = z.string().nullish();

const logprobsSchema = z.object({
  content: z.array(alternative.extend({ top_logprobs: z.array(alternative).nullish() })).nullish(),
  // The older form, of the plain completions endpoint.
  tokens: z.array(z.string()).nullish(),
  token_logprobs: z.array(logProb).nullish(),
  top_logprobs: z.array(z.record(z.string(), logProb).nullable()).nullish(),
});

const messageSchema = z.object({
  content: z.union([text, z.array(z.object({ text }))]).optional(),
  refusal: text,
  reasoning_content: text,
  reasoning: text,
  tool_calls: z
    .array(
      z.object({
        index: z.number().nullish(),
        id: text,
        function: z.object({ name: text, arguments: z.unknown().optional() }).nullish(),
      }),
    )
    .nullish(),
});

const choiceSchema = z.object({
  message: messageSchema.nullish(),
  delta: messageSchema.nullish(),
  text,
  logprobs: logprobsSchema.nullish(),
  finish_reason: text,
  stop_reason: z.unknown().optional(),
});

export const chunkSchema = z.object({
  choices: z.array(choiceSchema),
  usage: z
    .object({
      prompt_tokens: z.number().nullish(),
      completion_tokens: z.number().nullish(),
      completion_tokens_details: z.object({ reasoning_tokens: z.number().nullish() }).nullish(),
    })
    .nullish(),
});

export interface TokenLogProb {
  token: string;
  logProb: number;
}

export interface Completion {
  content: string;
  reasoning: string;
  /** The server's count of thinking tokens, which OpenAI gives in place of their text. */
  thoughtTokens: number;
  calls: { id?: string; name: string; arguments: string }[];
  /** Each token with the likeliest alternatives at its position; empty if the server gave none. */
  tokens: (TokenLogProb & { top: TokenLogProb[] })[];
  finishReason?: string;
  /** The server says that a stop string ended the reply. Most do not say. */
  hitStop: boolean;
  usage: { promptTokens: number; replyTokens: number };
}

/** A completion to which nothing has been added yet. */
export function emptyCompletion(): Completion {
  const usage = { promptTokens: 0, replyTokens: 0 };
  return { content: "", reasoning: "", thoughtTokens: 0, calls: [], tokens: [], hitStop: false, usage };
}

function tokensIn(logprobs: z.infer<typeof logprobsSchema>): Completion["tokens"] {
  const { content, tokens, token_logprobs: values, top_logprobs: tops } = logprobs;
  const renamed = ({ token, logprob }: z.infer<typeof alternative>) => ({ token, logProb: logprob });
  if (content)
    return content.map((entry) => ({ ...renamed(entry), top: (entry.top_logprobs ?? []).map(renamed) }));
  return (values ?? []).map((logProb, i) => ({
    token: tokens?.[i] ?? "",
    logProb,
    top: Object.entries(tops?.[i] ?? {}).map(([token, value]) => ({ token, logProb: value })),
  }));
}

/** Adds a whole answer, or one piece of a streamed one. */
export function addChunk(
  completion: Completion,
  { choices: [choice], usage }: z.infer<typeof chunkSchema>,
): void {
  if (usage)
    completion.usage = { promptTokens: usage.prompt_tokens ?? 0, replyTokens: usage.completion_tokens ?? 0 };
  completion.thoughtTokens ||= usage?.completion_tokens_details?.reasoning_tokens ?? 0;
  if (!choice) return;
  const message = choice.delta ?? choice.message ?? {};
  const { content } = message;
  const said = Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : content;
  completion.content += said || message.refusal || choice.text || "";
  completion.reasoning += message.reasoning_content ?? message.reasoning ?? "";
  completion.finishReason = choice.finish_reason || completion.finishReason;
  completion.hitStop ||= typeof choice.stop_reason === "string";
  if (choice.logprobs) completion.tokens = completion.tokens.concat(tokensIn(choice.logprobs));

  const { calls } = completion;
  for (const { index, id, function: part } of message.tool_calls ?? []) {
    // A streamed call comes in pieces with one index. Some servers send whole calls, each with a new id.
    let call = choice.delta
      ? (calls[index ?? calls.length - 1] ?? (part?.name ? undefined : calls.at(-1)))
      : undefined;
    if (!call || (id && call.id && id !== call.id)) calls.push((call = { name: "", arguments: "" }));
    const piece = part?.arguments ?? "";
    if (id) call.id = id;
    call.name ||= part?.name ?? "";
    call.arguments += typeof piece === "string" ? piece : JSON.stringify(piece);
  }
}

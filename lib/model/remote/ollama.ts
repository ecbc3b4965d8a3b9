/**
 * Between the OpenAI protocol and Ollama's own. Its OpenAI endpoint has no field for top-k, min-p or the
 * repetition penalty, whose defaults would stay, and drops the old turns of a long prompt without a word.
 */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import type { Fields } from "./dialects";

const OPTIONS =
  "temperature top_p top_k min_p seed stop repeat_penalty repeat_last_n presence_penalty frequency_penalty".split(
    " ",
  );

interface WireMessage {
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}

/** Arguments are objects there, and a result names its tool. */
function ollamaMessages(messages: WireMessage[]): object[] {
  const calls = messages.flatMap((message) => message.tool_calls ?? []);
  return messages.map((message) => ({
    ...message,
    tool_name: calls.find(({ id }) => id === message.tool_call_id)?.function.name,
    tool_calls: message.tool_calls?.map(({ id, function: { name, arguments: args } }) => ({
      id,
      function: { name, arguments: JSON.parse(args) as unknown },
    })),
  }));
}

/** The same request for Ollama's own endpoint. */
export function toOllama(body: Fields): { path: string; body: Fields } {
  const {
    max_tokens,
    messages,
    logprobs,
    reasoning_effort: effort,
    response_format,
    options,
    ...rest
  } = body;
  if (Array.isArray(body.prompt)) throw new UsageError("Ollama takes text, not token ids.");
  const entries = Object.entries(rest);
  const format = response_format as { type: string; json_schema?: { schema: unknown } } | undefined;
  const common = {
    stream: false,
    truncate: false,
    shift: false,
    think: effort === "none" ? false : effort === "medium" ? true : effort,
    format: format?.type === "json_object" ? "json" : format?.json_schema?.schema,
    logprobs: !!logprobs,
    ...Object.fromEntries(entries.filter(([field]) => !OPTIONS.includes(field))),
    options: {
      num_predict: max_tokens ?? -1,
      ...Object.fromEntries(entries.filter(([field]) => OPTIONS.includes(field))),
      ...(options as Fields | undefined),
    },
  };
  return messages
    ? { path: "/../api/chat", body: { ...common, messages: ollamaMessages(messages as WireMessage[]) } }
    : { path: "/../api/generate", body: { ...common, raw: true, top_logprobs: logprobs } };
}

const answerSchema = z.object({
  done: z.boolean(),
  done_reason: z.string().optional(),
  response: z.string().optional(),
  thinking: z.string().optional(),
  message: z.looseObject({ thinking: z.string().optional() }).optional(),
  logprobs: z.unknown().optional(),
  prompt_eval_count: z.number().optional(),
  eval_count: z.number().optional(),
});

/** An answer of Ollama's, or a line of its stream, as the OpenAI protocol has it. Anything else is left as it is. */
export function fromOllama(value: unknown): unknown {
  const answer = answerSchema.safeParse(value).data;
  if (!answer) return value;
  const message = {
    content: answer.response,
    ...answer.message,
    reasoning: answer.message?.thinking ?? answer.thinking,
  };
  return {
    choices: [{ message, logprobs: { content: answer.logprobs }, finish_reason: answer.done_reason }],
    usage: { prompt_tokens: answer.prompt_eval_count, completion_tokens: answer.eval_count },
  };
}

import { UsageError } from "../../formats/errors";
import { withCallIds } from "../conversation";
import { decodingOf, OFF, samplingUsed } from "../generate-options";
import type { GenerateOptions, Message, Prompt, SamplingUsed } from "../types";
import type { Call } from "./client";
import { type Dialect, DIALECTS, type Fields } from "./dialects";
import type { Identity } from "./identify";

/** Messages as the protocol has them. */
function wireMessages(messages: readonly Message[]): object[] {
  return withCallIds(messages, true).map(({ role, content, toolCalls, toolCallId }) => {
    if (role === "tool") return { role, content, tool_call_id: toolCallId };
    if (!toolCalls?.length) return { role, content };
    const calls = toolCalls.map(({ id, name, arguments: args = {} }) => ({
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    }));
    return { role, content, tool_calls: calls };
  });
}

const defined = (fields: object): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));

/** The protocol's name for each sampling setting. */
function samplingFields({ software }: Identity): Record<keyof SamplingUsed, string> {
  return {
    temperature: "temperature",
    topP: "top_p",
    topK: "top_k",
    minP: "min_p",
    repetitionPenalty: DIALECTS[software].penalty,
  };
}

/** The request for a prompt. With `alternatives` it asks for log-probabilities, and for that many others. */
export function buildRequest(
  identity: Identity,
  prompt: Prompt,
  options: GenerateOptions,
  alternatives?: number,
): Pick<Call, "path" | "body" | "optional" | "thinking" | "thinkingTokens"> {
  const { maxTokens, thinkingTokens, stop, sampling } = decodingOf(options);
  const { tools, thinking = false, prefill } = options;
  const dialect: Dialect = DIALECTS[identity.software];
  const names = samplingFields(identity);
  const asked = Object.entries(samplingUsed(sampling)).map(([name, value]) => [
    names[name as keyof SamplingUsed],
    value,
  ]);
  const body = {
    max_tokens: maxTokens,
    ...Object.fromEntries(asked),
    stop: stop.length ? stop : undefined,
  } as Fields;
  // llama.cpp and Ollama look back over 64 tokens only, unless told otherwise. To Ollama, -1 means none and not all.
  if (body.repeat_penalty) body.repeat_last_n = 32_768;
  const optional = {
    // llama.cpp takes 32 bits of ones to mean a random seed.
    seed: Math.abs(sampling.seed) % 2 ** 31,
    ...dialect.noPenalties,
    ...(sampling.temperature > 0 && dialect.noCuts),
  };

  if (typeof prompt !== "string" && ("text" in prompt || "ids" in prompt)) {
    if (tools?.length) throw new UsageError("Tools need a conversation, not plain text or token ids.");
    if ("ids" in prompt && prefill) throw new UsageError("A prefill cannot follow token ids.");
    const text = "text" in prompt ? prompt.text + (prefill ?? "") : Array.from(prompt.ids);
    return {
      path: "/completions",
      body: defined({ ...body, prompt: text, logprobs: alternatives }),
      optional,
      thinking,
      thinkingTokens,
    };
  }

  const messages = wireMessages(typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt);
  if (prefill) messages.push({ role: "assistant", content: prefill });
  const chat = {
    messages,
    ...(prefill && { continue_final_message: true, add_generation_prompt: false }),
    ...(tools?.length && { tools: tools.map((tool) => ({ type: "function", function: tool })) }),
    ...(alternatives && { logprobs: true, top_logprobs: alternatives }),
  };
  return {
    path: "/chat/completions",
    body: defined({ ...body, ...chat }),
    optional: { ...optional, ...dialect.thinking(thinking) },
    thinking,
    thinkingTokens,
  };
}

/** The sampling in the fields that were `sent`. Whatever was not sent, or is ignored there, the server chose. */
export function samplingSent(identity: Identity, sent: Fields): SamplingUsed {
  const { noCuts, noPenalties }: Dialect = DIALECTS[identity.software];
  const valueOf = (field: string) =>
    identity.parameters?.includes(field) === false ? undefined : (sent[field] as number | undefined);
  const greedy = valueOf("temperature") === 0;
  const used = Object.entries(samplingFields(identity)).flatMap(([name, field]) => {
    const value = valueOf(field);
    if (name === "temperature") return [[name, value ?? "server"]];
    if (greedy && name !== "repetitionPenalty") return [];
    if (value === undefined) return field in noCuts || field in noPenalties ? [[name, "server"]] : [];
    return value > 0 && value !== OFF[name as keyof typeof OFF] ? [[name, value]] : [];
  });
  return Object.fromEntries(used) as SamplingUsed;
}

import { UsageError } from "../../formats/errors";
import { decodingOf } from "../generate-options";
import type { GenerateOptions, Message, Prompt } from "../types";
import type { Call } from "./client";

/** Messages as the protocol has them. It wants an id on each call and result; missing ones pair in order. */
function wireMessages(messages: readonly Message[]): object[] {
  let unanswered: string[] = [];
  let count = 0;
  return messages.map(({ role, content, toolCalls, toolCallId }) => {
    if (role === "tool") {
      const id = toolCallId ?? unanswered[0];
      unanswered = unanswered.filter((other) => other !== id);
      return { role, content, tool_call_id: id };
    }
    if (!toolCalls?.length) return { role, content };
    const calls = toolCalls.map(({ id, name, arguments: args }) => ({
      // Mistral's templates insist on nine letters and digits.
      id: id ?? `call${String(count++).padStart(5, "0")}`,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    }));
    unanswered = calls.map(({ id }) => id);
    return { role, content, tool_calls: calls };
  });
}

/** The request for a prompt. With `alternatives` it asks for log-probabilities, and for that many others. */
export function buildRequest(
  prompt: Prompt,
  options: GenerateOptions,
  alternatives?: number,
): Pick<Call, "path" | "body" | "optional"> {
  const {
    maxTokens,
    stop,
    sampling: { temperature, topK, seed },
  } = decodingOf(options);
  const { topP, tools, thinking, prefill } = options;
  const body = {
    max_tokens: maxTokens === Infinity ? undefined : maxTokens,
    temperature,
    top_p: topP,
    top_k: topK === Infinity ? undefined : topK,
    stop: stop.length ? stop : undefined,
  };
  // Servers cut the tail by default (llama.cpp: top-k 40, top-p 0.95, min-p 0.05); a local model does not.
  // The seed is kept to 31 bits because llama.cpp takes all ones to mean a random one.
  const sampling = {
    seed: Math.abs(seed) % 2 ** 31,
    ...(temperature > 0 && { top_p: 1, top_k: -1, min_p: 0 }),
  };
  const given = (fields: object) =>
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));

  if (typeof prompt !== "string" && ("text" in prompt || "ids" in prompt)) {
    if (tools?.length) throw new UsageError("Tools need a conversation, not plain text or token ids.");
    if ("ids" in prompt && prefill) throw new UsageError("A prefill cannot follow token ids.");
    const text = "text" in prompt ? prompt.text + (prefill ?? "") : prompt.ids;
    return {
      path: "/completions",
      body: given({ ...body, prompt: text, logprobs: alternatives }),
      optional: sampling,
    };
  }

  const messages = wireMessages(typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt);
  if (!messages.length) throw new UsageError("The conversation has no messages.");
  if (prefill) messages.push({ role: "assistant", content: prefill });
  const chat = {
    messages,
    ...(prefill && { continue_final_message: true, add_generation_prompt: false }),
    ...(tools?.length && { tools: tools.map((tool) => ({ type: "function", function: tool })) }),
    ...(alternatives && { logprobs: true, top_logprobs: alternatives }),
  };
  const template = thinking !== undefined && { chat_template_kwargs: { enable_thinking: thinking } };
  return {
    path: "/chat/completions",
    body: given({ ...body, ...chat }),
    optional: { ...sampling, ...template },
  };
}

import { endsInThinking, parseReply } from "../text/parse-reply";
import type { GenerateOptions, Reply, ToolCall } from "../types";
import type { Completion } from "./completion";

type WireCall = Completion["calls"][number];

const callText = ({ name, arguments: args }: WireCall): string =>
  `{"name": ${JSON.stringify(name)}, "arguments": ${args || "{}"}}`;

/** Thinking and answer as one text, as the model would have written them. It only ever grows. */
export function writtenSoFar({ reasoning, content }: Completion, ended = false): string {
  if (!reasoning) return content;
  return `<think>${reasoning}${content || ended ? "</think>" : ""}${content}`;
}

/** No arguments at all mean `{}`, unless the reply was cut off before they came. */
function toCall({ id, name, arguments: text }: WireCall, cutOff: boolean): ToolCall | undefined {
  try {
    const args: unknown = JSON.parse(text.trim() || (cutOff ? "" : "{}"));
    if (!name || typeof args !== "object" || !args || Array.isArray(args)) return undefined;
    return { ...(id && { id }), name, arguments: args as ToolCall["arguments"] };
  } catch {
    return undefined;
  }
}

/** Servers list the token that ends the turn too: llama.cpp as empty text, vLLM by its name. */
function ownTokens({ tokens, content, finishReason }: Completion): Completion["tokens"] {
  const last = tokens.at(-1)?.token ?? "";
  const endsTurn =
    finishReason !== "length" && (last === "" || (/^<.+>$/.test(last) && !content.endsWith(last)));
  return endsTurn ? tokens.slice(0, -1) : tokens;
}

/** A server's completion as a `Reply`. Thinking and calls that it left inside the text are taken out here. */
export function toReply(completion: Completion, { tools, prefill = "", read }: GenerateOptions): Reply {
  const { reasoning, content, calls, finishReason, hitStop, usage } = completion;
  const cutOff = finishReason === "length";
  // A template may open the thinking block itself, so that only its end is in the reply.
  const thinkingOpen =
    !reasoning &&
    (endsInThinking("", prefill) || (content.includes("</think>") && !content.includes("<think>")));
  const inline = parseReply(content, { thinkingOpen, tools });
  const parsed = calls.map((call, index) => toCall(call, cutOff && index === calls.length - 1));
  const tokens = ownTokens(completion);
  return {
    ...inline,
    ...(reasoning && { thinking: reasoning.trim(), text: inline.text.trimStart() }),
    raw:
      writtenSoFar(completion, !cutOff || calls.length > 0) +
      calls.map((call) => `<tool_call>${callText(call)}</tool_call>`).join(""),
    toolCalls: [...inline.toolCalls, ...parsed.filter((call) => call !== undefined)],
    malformedCalls: [...inline.malformedCalls, ...calls.filter((_, index) => !parsed[index]).map(callText)],
    finish: cutOff ? "length" : hitStop ? "stop" : "end",
    tokens: tokens.map(({ token }) => token),
    ids: [],
    readOuts: read?.includes("logprob") ? { logprob: tokens.map(({ logProb }) => logProb) } : {},
    usage,
  };
}

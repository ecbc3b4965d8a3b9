import { UsageError } from "../../formats/errors";
import { endsInThinking, parseReply } from "../text/parse-reply";
import type { GenerateOptions, Reply, ToolCall } from "../types";
import type { Answer } from "./client";
import type { Completion } from "./completion";
import type { Identity } from "./identify";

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

/** Refuses a reply that the server ended for a reason of its own. */
export function checkFinished(
  { completion, sent }: Answer,
  { software }: Identity,
  name: string,
  { maxTokens }: GenerateOptions,
): void {
  const { finishReason = "", usage } = completion;
  if (/^(content_filter|abort)$/.test(finishReason))
    throw new Error(`The server broke off the reply of ${name} (${finishReason}).`);
  // Others refuse such a request at once.
  const advice = { ollama: "OLLAMA_CONTEXT_LENGTH", "llama.cpp": "--ctx-size" }[software as string];
  if (advice && maxTokens && finishReason === "length" && usage.replyTokens < (sent.max_tokens as number)) {
    throw new UsageError(
      `The server ended the reply of ${name} after ${usage.replyTokens} of ${sent.max_tokens} tokens. ` +
        `Its context is probably full: raise its ${advice}, or lower maxTokens.`,
    );
  }
}

/** The completion up to the first stop string, for a server that takes none. */
function stopped(completion: Completion, stop: GenerateOptions["stop"] = []): Completion {
  const at = Math.min(
    ...[stop]
      .flat()
      .map((text) => completion.content.indexOf(text))
      .filter((index) => index >= 0),
  );
  if (at === Infinity) return completion;
  return { ...completion, content: completion.content.slice(0, at), finishReason: "stop", hitStop: true };
}

/** A server's completion as a `Reply`. Thinking and calls that it left inside the text are taken out here. */
export function toReply(whole: Completion, { tools, prefill = "", read, stop }: GenerateOptions): Reply {
  const completion = stopped(whole, stop);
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
    ...(completion.thoughtTokens > 0 && { thinking: "" }),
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

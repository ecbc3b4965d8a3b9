import type { Reply, Tool } from "../types";
import { CALL_MARKERS, extractCalls } from "./tool-calls";

const OPEN = "<think>";
const CLOSE = "</think>";

/** What a model writes to structure its own reply. In its words these stay tokens, even if special. */
export const REPLY_MARKERS: readonly string[] = [OPEN, CLOSE, ...CALL_MARKERS];

export const opensThinking = (text: string): boolean => text.trimStart().startsWith(OPEN);

/** Closes a thinking block that the prompt ends by opening, as templates with a switch do. */
export function closeThinking(prompt: string): string {
  return prompt.trimEnd().endsWith(OPEN) ? `${prompt.trimEnd()}\n\n${CLOSE}\n\n` : prompt;
}

/** Where the answer starts in what a model has written so far; undefined while it is, or may be, thinking. */
export function answerStart(raw: string, thinkingOpen: boolean): number | undefined {
  if (!thinkingOpen && !opensThinking(raw)) return OPEN.startsWith(raw.trimStart()) ? undefined : 0;
  const end = raw.indexOf(CLOSE);
  return end < 0 ? undefined : end + CLOSE.length;
}

/** Whether a reply starts inside a thinking block that the end of the prompt, or the prefill, opened. */
export function endsInThinking(prompt: string, prefill: string): boolean {
  const opened = prompt.trimEnd().endsWith(OPEN) || opensThinking(prefill);
  return opened && !prefill.includes(CLOSE);
}

/**
 * Splits what a model wrote into thinking, answer and tool calls. A call inside the thinking is only a
 * thought. A reply with neither thinking nor calls is returned as it is, white space included.
 */
export function parseReply(
  raw: string,
  { thinkingOpen = false, tools = [] }: { thinkingOpen?: boolean; tools?: readonly Tool[] } = {},
): Pick<Reply, "text" | "thinking" | "toolCalls" | "malformedCalls"> {
  const opens = opensThinking(raw);
  if (!thinkingOpen && !opens) return extractCalls(raw, tools);
  const rest = opens ? raw.trimStart().slice(OPEN.length) : raw;
  const end = rest.indexOf(CLOSE);
  if (end < 0) return { text: "", thinking: rest.trim(), toolCalls: [], malformedCalls: [] };
  // Granite 3 puts tags round the answer too.
  const answer = rest
    .slice(end + CLOSE.length)
    .trimStart()
    .replace(/^<response>\s*(.*?)(<\/response>\s*)?$/s, "$1");
  return { ...extractCalls(answer, tools), thinking: rest.slice(0, end).trim() };
}

import type { Reply, Tool } from "../types";
import { CALL_MARKERS, extractCalls } from "./tool-calls";

const OPEN = "<think>";
const CLOSE = "</think>";

/** What a model writes to structure its own reply. In its words these stay tokens, even if special. */
export const REPLY_MARKERS: readonly string[] = [OPEN, CLOSE, ...CALL_MARKERS];

/** Whether a reply starts inside a thinking block that the end of the prompt, or the prefill, opened. */
export function endsInThinking(prompt: string, prefill: string): boolean {
  const opened = prompt.trimEnd().endsWith(OPEN) || prefill.trimStart().startsWith(OPEN);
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
  const opens = raw.trimStart().startsWith(OPEN);
  if (!thinkingOpen && !opens) return extractCalls(raw, tools);
  const rest = opens ? raw.trimStart().slice(OPEN.length) : raw;
  const end = rest.indexOf(CLOSE);
  if (end < 0) return { text: "", thinking: rest.trim(), toolCalls: [], malformedCalls: [] };
  const answer = rest.slice(end + CLOSE.length).trimStart();
  return { ...extractCalls(answer, tools), thinking: rest.slice(0, end).trim() };
}

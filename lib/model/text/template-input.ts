/** Conversations and tools in the form that Hugging Face chat templates expect, with their text escaped. */
import type { Message, Tool } from "../types";
import { REPLY_MARKERS } from "./parse-reply";
import type { SpecialTokenEscaper } from "./escaper";

/** Plain data with every string and key escaped; undefined members are dropped, as JSON drops them. */
function escaped(value: unknown, escaper: SpecialTokenEscaper): unknown {
  return JSON.parse(JSON.stringify(value), (_key, part: unknown) => {
    if (typeof part === "string") return escaper.escape(part);
    if (part === null || typeof part !== "object" || Array.isArray(part)) return part;
    return Object.fromEntries(Object.entries(part).map(([key, member]) => [escaper.escape(key), member]));
  });
}

/** The `tools` variable of a template. */
export function templateTools(tools: readonly Tool[], escaper: SpecialTokenEscaper): unknown {
  const described = tools.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters },
  }));
  return escaped(described, escaper);
}

/** The `messages` variable of a template. */
export function templateMessages(messages: readonly Message[], escaper: SpecialTokenEscaper): unknown[] {
  return messages.map(({ role, content, toolCalls, toolCallId }) => {
    const message = { role, content: escaper.escape(content, role === "assistant" ? REPLY_MARKERS : []) };
    if (toolCallId !== undefined) return { ...message, tool_call_id: escaper.escape(toolCallId) };
    // Some templates test for the key, so an empty list must leave it out.
    if (!toolCalls?.length) return message;
    const calls = toolCalls.map(({ id, name, arguments: args }) => ({
      id,
      type: "function",
      function: { name, arguments: args ?? {} },
    }));
    return { ...message, tool_calls: escaped(calls, escaper) };
  });
}

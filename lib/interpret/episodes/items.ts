/** Calls and results that stand apart: as items of OpenAI's Responses API, or as blocks in Anthropic's messages. */
import { isRecord } from "../../formats/values";
import type { Message } from "../../model/types";
import { type Note, toMessage } from "./wire";

/** A message's `tool_result` blocks become messages before it, and its `tool_use` blocks its calls. */
function withoutBlocks(message: unknown): unknown[] {
  if (!isRecord(message) || !Array.isArray(message.content)) return [message];
  // Inspect has a `tool_use` too, with no input: a call that the provider ran itself.
  const calls = message.content.filter((block) => block?.type === "tool_use" && "input" in block);
  const results = message.content.filter((block) => block?.type === "tool_result");
  const content = message.content.filter((block) => !calls.includes(block) && !results.includes(block));
  const own = { ...message, content, ...(calls.length > 0 && { tool_calls: calls }) };
  return [
    ...results.map((block) => ({ role: "tool", content: block.content, tool_call_id: block.tool_use_id })),
    ...(results.length && !content.length && !calls.length ? [] : [own]),
  ];
}

/** Adds a chat message or an item to a conversation. A call joins the assistant's turn that it follows. */
export function addItem(messages: Message[], item: unknown, note: Note): void {
  if (!isRecord(item) || item.role != null || typeof item.type !== "string") {
    messages.push(...withoutBlocks(item).map((message) => toMessage(message, note)));
  } else if (/^(function|custom_tool)_call$/.test(item.type)) {
    const turn = toMessage({ role: "assistant", tool_calls: [{ ...item, id: item.call_id }] }, note);
    const last = messages.at(-1);
    if (last?.role === "assistant") last.toolCalls = [...(last.toolCalls ?? []), ...turn.toolCalls!];
    else messages.push(turn);
  } else if (/^(function|custom_tool)_call_output$/.test(item.type)) {
    messages.push(toMessage({ role: "tool", content: item.output, tool_call_id: item.call_id }, note));
  } else {
    note(`Items of the type ${item.type} were left out.`);
  }
}

/** The messages or items in what a log keeps of a reply: the whole response, its message or only its text. */
export function repliesIn(response: unknown): unknown[] | undefined {
  if (typeof response === "string") return [{ role: "assistant", content: response }];
  if (Array.isArray(response)) {
    // Anthropic's reply may be kept as its blocks alone.
    if (response.some((block) => ["text", "tool_use"].includes(block?.type)))
      return [{ role: "assistant", content: response }];
    // Of several choices, the first is the one that a conversation goes on from.
    return isRecord(response[0]?.message) ? [response[0].message] : response;
  }
  if (!isRecord(response)) return undefined;
  if (response.role != null) return [response];
  return repliesIn(response.choices ?? response.output ?? response.message ?? response.body);
}

/** OpenAI's Responses API, and its Agents SDK, keep calls and results as items of their own, with no role. */
import { isRecord } from "../../formats/values";
import type { Message } from "../../model/types";
import { type Note, toMessage } from "./wire";

/** Adds a chat message or an item to a conversation. A call joins the assistant's turn that it follows. */
export function addItem(messages: Message[], item: unknown, note: Note): void {
  if (!isRecord(item) || item.role != null || typeof item.type !== "string") {
    messages.push(toMessage(item, note));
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
    // Of several choices, the first is the one that a conversation goes on from.
    return isRecord(response[0]?.message) ? [response[0].message] : response;
  }
  if (!isRecord(response)) return undefined;
  if (response.role != null) return [response];
  return repliesIn(response.choices ?? response.output ?? response.message ?? response.body);
}

/** Conversations and tools in the form that Hugging Face chat templates expect, with their text shielded. */
import { UsageError } from "../../formats/errors";
import type { Message, Tool } from "../types";
import { REPLY_MARKERS } from "./parse-reply";
import type { Shield } from "./shield";

const ROLES = ["system", "user", "assistant", "tool"];

/** Refuses what plain JavaScript or a table can pass in place of a conversation. */
export function checkMessages(messages: readonly Message[]): void {
  if (messages.length === 0) throw new UsageError("The conversation has no messages");
  messages.forEach((message, index) => {
    if (!ROLES.includes(message?.role)) {
      throw new UsageError(`Message ${index} has the role ${message?.role}; use one of ${ROLES.join(", ")}`);
    }
    if (typeof message.content !== "string") {
      throw new UsageError(`The content of message ${index} must be a string, not ${typeof message.content}`);
    }
  });
}

/** Refuses tools in another shape, such as the protocol's `{ type, function }`. */
export function checkTools(tools: readonly Tool[]): void {
  const index = tools.findIndex((tool) => typeof tool?.name !== "string" || !tool.name);
  if (index >= 0)
    throw new UsageError(`Tool ${index} has no name: a tool is { name, description, parameters }`);
}

/** Plain data with every string and key shielded; undefined members are dropped, as JSON drops them. */
function shielded(value: unknown, shield: Shield): unknown {
  return JSON.parse(JSON.stringify(value), (_key, part: unknown) => {
    if (typeof part === "string") return shield.hide(part);
    if (part === null || typeof part !== "object" || Array.isArray(part)) return part;
    return Object.fromEntries(Object.entries(part).map(([key, member]) => [shield.hide(key), member]));
  });
}

/** The `tools` variable of a template. */
export function templateTools(tools: readonly Tool[], shield: Shield): unknown {
  const described = tools.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters },
  }));
  return shielded(described, shield);
}

/** The `messages` variable of a template. Results without a `toolCallId` answer the calls in order. */
export function templateMessages(messages: readonly Message[], shield: Shield): unknown[] {
  let count = 0;
  let unanswered: string[] = [];
  return messages.map(({ role, content, toolCalls, toolCallId }) => {
    const message = { role, content: shield.hide(content, role === "assistant" ? REPLY_MARKERS : []) };
    if (role === "tool") {
      const id = toolCallId ?? unanswered[0];
      unanswered = unanswered.filter((other) => other !== id);
      return id === undefined ? message : { ...message, tool_call_id: shield.hide(id) };
    }
    // Some templates test for the key, so an empty list must leave it out.
    if (!toolCalls?.length) return message;
    const calls = toolCalls.map((call) => ({
      // Mistral's templates insist on an id of nine letters and digits.
      id: call.id ?? `call${String(++count).padStart(5, "0")}`,
      type: "function",
      function: { name: call.name, arguments: call.arguments ?? {} },
    }));
    unanswered = calls.map((call) => call.id);
    return { ...message, tool_calls: shielded(calls, shield) };
  });
}

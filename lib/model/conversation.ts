/** What local and remote models both need of a prompt. */
import { UsageError } from "../formats/errors";
import { suggestion } from "../formats/options";
import { captureSchema, generateSchema } from "./request-options";
import type { Message, Prompt } from "./types";

const ROLES = ["system", "user", "assistant", "tool"];
const CALL_FIELDS = ["toolCalls", "toolCallId"];

function checkMessage(message: Message, index: number): void {
  if (!ROLES.includes(message?.role)) {
    throw new UsageError(`Message ${index} has the role ${message?.role}; use one of ${ROLES.join(", ")}`);
  }
  // A message may carry notes of the caller's own, but calls under another name would be lost.
  const misnamed = Object.keys(message).find(
    (key) => /^(tool|function)_?call/i.test(key) && !CALL_FIELDS.includes(key),
  );
  if (misnamed)
    throw new UsageError(`Message ${index} has "${misnamed}".${suggestion(misnamed, CALL_FIELDS)}`);
  if (typeof message.content !== "string") {
    throw new UsageError(`The content of message ${index} must be a string, not ${typeof message.content}`);
  }
  if (message.toolCalls?.some((call) => typeof call?.name !== "string")) {
    throw new UsageError(`A call in message ${index} has no name: a call is { name, arguments }`);
  }
}

/** Refuses what plain JavaScript or a table can pass in place of a prompt. */
export function checkPrompt(prompt: Prompt): void {
  if (typeof prompt === "string") return;
  if (Array.isArray(prompt)) {
    if (!prompt.length) throw new UsageError("The conversation has no messages");
    return prompt.forEach(checkMessage);
  }
  const { text, ids } = Object(prompt) as { text?: unknown; ids?: ArrayLike<number> };
  if (typeof text !== "string" && (typeof ids !== "object" || ids?.length === undefined))
    throw new UsageError("A prompt is a string, a list of messages, { text } or { ids }");
  if (text !== undefined && ids !== undefined)
    throw new UsageError("A prompt has text or ids, not both: write { text } or { ids }");
  const option = Object.keys(prompt).find((key) => key in generateSchema.shape || key in captureSchema.shape);
  if (option) throw new UsageError(`"${option}" belongs in the options, which come after the prompt`);
}

/**
 * The conversation with an id on each call and result. Results that name no call answer them in order. Mistral's
 * templates insist on nine letters and digits, so with `keep` false any other id is replaced.
 */
export function withCallIds(messages: readonly Message[], keep = false): Message[] {
  let count = 0;
  let unanswered: { given?: string; id: string }[] = [];
  return messages.map((message) => {
    const { role, toolCalls, toolCallId } = message;
    if (role === "tool") {
      const call = unanswered.find(({ given }) => toolCallId === undefined || given === toolCallId);
      unanswered = unanswered.filter((other) => other !== call);
      return { ...message, toolCallId: call?.id ?? toolCallId };
    }
    if (!toolCalls?.length) return { ...message };
    unanswered = toolCalls.map(({ id: given }) => {
      const serves = given !== undefined && (keep || /^[a-z\d]{9}$/i.test(given));
      return { given, id: serves ? given : `call${String(++count).padStart(5, "0")}` };
    });
    return { ...message, toolCalls: toolCalls.map((call, index) => ({ ...call, id: unanswered[index].id })) };
  });
}

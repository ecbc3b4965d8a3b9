/** Puts what a chat template would drop or refuse into a form that it writes, and checks that nothing is lost. */
import { UsageError } from "../../formats/errors";
import { CapabilityError, type Message, type ToolCall } from "../types";
import type { Traits } from "./template-traits";

/** JSON with Python's spaces, as models have seen calls written. */
const spacedJson = (value: unknown): string =>
  JSON.stringify(value, null, 1).replace(/(,?)\n */g, (_, comma: string) => comma && ", ");

/** How a model writes calls, by the marker that its template's instructions name. */
const CALL_FORMS: Record<string, (calls: object[]) => string> = {
  "<|tool_call|>": (calls) => `<|tool_call|>${spacedJson(calls)}`,
  "<tool_call>": (calls) => calls.map((call) => `<tool_call>\n${spacedJson(call)}\n</tool_call>`).join("\n"),
};

function callsAsText(messages: readonly Message[], source: string): readonly Message[] {
  const marker = Object.keys(CALL_FORMS).find((one) => source.includes(one));
  if (!marker) return messages;
  return messages.map(({ toolCalls, ...message }) => {
    if (!toolCalls?.length) return message;
    const calls = toolCalls.map(({ name, arguments: args = {} }) => ({ name, arguments: args }));
    return { ...message, content: [message.content, CALL_FORMS[marker](calls)].filter(Boolean).join("\n") };
  });
}

/** Each call becomes a turn of its own, followed by its result. */
function oneCallATurn(messages: readonly Message[]): Message[] {
  const rest = [...messages];
  const turns: Message[] = [];
  for (let message = rest.shift(); message; message = rest.shift()) {
    if (!message.toolCalls?.length) turns.push(message);
    for (const [index, call] of (message.toolCalls ?? []).entries()) {
      turns.push({ role: message.role, content: index ? "" : message.content, toolCalls: [call] });
      const result = rest.findIndex(({ role, toolCallId }) => role !== "tool" || toolCallId === call.id);
      if (rest[result]?.role === "tool") turns.push(...rest.splice(result, 1));
    }
  }
  return turns;
}

const wordsBeforeCalls = (message: Message): Message[] =>
  message.toolCalls?.length && message.content
    ? [
        { role: message.role, content: message.content },
        { ...message, content: "" },
      ]
    : [message];

/** Gemma's card puts instructions before the user's first words, and Mistral's tokenizer before their last. */
function systemInUserTurn(messages: readonly Message[], { writesSystem }: Traits): readonly Message[] {
  const [system, ...rest] = messages;
  if (system.role !== "system" || writesSystem === "always") return messages;
  if (writesSystem === "before-last-user" && rest.at(-1)?.role === "user") return messages;
  const roles = rest.map(({ role }) => role);
  const at = writesSystem === "never" ? roles.indexOf("user") : roles.lastIndexOf("user");
  if (at < 0) return messages;
  return rest.with(at, {
    role: "user",
    content: [system.content, rest[at].content].filter(Boolean).join("\n\n"),
  });
}

/** The conversation in a form that the template writes whole. Its calls must have ids. */
export function fitConversation(
  given: readonly Message[],
  thinking: boolean,
  traits: Traits,
  source: string,
): readonly Message[] {
  let messages = given;
  if (thinking && traits.thinkingInstruction && messages[0].role === "system") {
    messages = messages.with(0, {
      role: "system",
      content: `${messages[0].content}\n${traits.thinkingInstruction}`,
    });
  }
  if (traits.writesCalls === "none") messages = callsAsText(messages, source);
  else {
    if (traits.writesCalls === "one") messages = oneCallATurn(messages);
    if (!traits.writesWordsBesideCalls) messages = messages.flatMap(wordsBeforeCalls);
  }
  return systemInUserTurn(messages, traits);
}

/** The conversation with a mark in place of each text and call. Conversations of one shape give the same. */
export function marked(messages: readonly Message[]): Message[] {
  return messages.map(({ role, content, toolCalls }, index) => ({
    role,
    content: content && `MARK${index}WORDS`,
    toolCalls: toolCalls?.map((_, call): ToolCall => ({ name: `MARK${index}CALL${call}END`, arguments: {} })),
  }));
}

/** Refuses a marked conversation if `text`, its rendering, lacks any of its marks. */
export function checkNothingDropped(messages: readonly Message[], text: string): void {
  messages.forEach(({ role, content, toolCalls = [] }, index) => {
    const start = "This model's chat template would leave out";
    if (toolCalls.some(({ name }) => !text.includes(name)))
      throw new CapabilityError("tools", `${start} the tool calls of message ${index}`);
    if (text.includes(content)) return;
    if (role === "tool") throw new CapabilityError("tools", `${start} message ${index}, a tool's result`);
    const advice = role === "system" ? ". Put its text in the first message, or in one of the user's" : "";
    throw new UsageError(`${start} message ${index}, whose role is ${role}${advice}`);
  });
}

/** Messages and tools as OpenAI's chat protocol writes them, with the names that Anthropic and Inspect use. */
import { UsageError } from "../../formats/errors";
import { isRecord } from "../../formats/values";
import type { Message, Tool, ToolCall } from "../../model/types";

export type Note = (sentence: string) => void;

const ROLES: Record<string, Message["role"] | undefined> = {
  system: "system",
  developer: "system",
  user: "user",
  human: "user",
  assistant: "assistant",
  tool: "tool",
  function: "tool",
};

const MEDIA = /^(?:input_)?(?:image|image_url|audio|video|document)$/;
/** The names under which a message's text is kept, best first. */
export const CONTENT_FIELDS = ["content", "refusal", "text", "message", "body", "utterance"];

function partText(part: unknown, note: Note): string[] {
  if (typeof part === "string") return [part];
  const { type, text, refusal } = part as Record<string, unknown>;
  if (typeof (text ?? refusal) === "string") return [(text ?? refusal) as string];
  note(`Parts of the type ${String(type)} were left out; only text is read.`);
  return [];
}

function textOf(content: unknown, role: Message["role"], note: Note): string {
  if (content == null) return "";
  if (typeof content === "string") return content;
  const isPart = (part: unknown) =>
    isRecord(part) && ("text" in part || (role === "tool" ? MEDIA.test(String(part.type)) : "type" in part));
  const isText = (part: unknown) => role !== "tool" && typeof part === "string";
  if (Array.isArray(content) && content.every((part) => isPart(part) || isText(part)))
    return content.flatMap((part) => partText(part, note)).join("\n");
  // Logs often hold a tool's result as the data that it was.
  return JSON.stringify(content);
}

function argumentsOf(given: unknown, note: Note): ToolCall["arguments"] {
  if (given == null || given === "") return {};
  try {
    const parsed: unknown = typeof given === "string" ? JSON.parse(given) : given;
    if (isRecord(parsed)) return parsed;
  } catch {
    // Models do write broken calls, and those are worth reading.
  }
  note('Arguments that are not a JSON object were kept under the key "unparsed".');
  return { unparsed: given };
}

function toCall(value: unknown, note: Note): ToolCall {
  const call = isRecord(value) ? value : {};
  const {
    name = call.function,
    arguments: given,
    args,
    input,
  } = [call.function, call.custom].find(isRecord) ?? call;
  if (typeof name !== "string" || !name) throw new UsageError("it has a tool call without a name");
  return {
    ...(typeof call.id === "string" && { id: call.id }),
    name,
    // A custom tool takes free text.
    arguments: typeof input === "string" ? { input } : argumentsOf(given ?? args ?? input, note),
  };
}

/** Throws a `UsageError` whose message completes "Message 3: …". */
export function toMessage(value: unknown, note: Note): Message {
  if (!isRecord(value) || value.role == null) {
    throw new UsageError("it is not an object with a role and content");
  }
  const name = String(value.role).trim().toLowerCase();
  const role = Object.hasOwn(ROLES, name) ? ROLES[name] : undefined;
  if (!role) throw new UsageError(`its role is ${value.role}, not one of ${Object.keys(ROLES).join(", ")}`);
  if (value.reasoning_content || value.reasoning) note("The model's separate reasoning was left out.");
  const calls = [value.tool_calls ?? value.toolCalls ?? value.function_call ?? []].flat();
  const toolCallId = value.tool_call_id ?? value.toolCallId;
  return {
    role,
    content: textOf(
      CONTENT_FIELDS.map((field) => value[field]).find((text) => text != null),
      role,
      note,
    ),
    ...(calls.length > 0 && { toolCalls: calls.map((call) => toCall(call, note)) }),
    ...(typeof toolCallId === "string" && { toolCallId }),
  };
}

export function toTools(given: unknown, note: Note): Tool[] {
  return [given ?? []].flat().flatMap((value) => {
    const tool = isRecord(value) ? ([value.function, value.custom].find(isRecord) ?? value) : value;
    if (!isRecord(tool) || typeof tool.name !== "string") {
      note("A tool without a name was left out.");
      return [];
    }
    const {
      name,
      description,
      parameters = tool.input_schema as Tool["parameters"],
    } = tool as unknown as Tool;
    return [{ name, ...(description && { description }), ...(parameters && { parameters }) }];
  });
}

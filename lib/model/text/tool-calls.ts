/**
 * Tool calls, as the families write them:
 *
 *     Granite 4, Qwen   <tool_call>{"name": …, "arguments": {…}}</tool_call>
 *     Qwen3.5           <tool_call><function=name><parameter=key>value</parameter></function></tool_call>
 *     Granite 3         <|tool_call|>[{"name": …, "arguments": {…}}, …]
 *     Llama 3           {"name": …, "parameters": {…}}, alone or after <|python_tag|>, joined by ";"
 *                       <function=name>{…}</function>
 *     Mistral           [TOOL_CALLS][{"name": …, "arguments": {…}, "id": …}, …]
 *                       [TOOL_CALLS]name[ARGS]{…}, sometimes with [CALL_ID]id before [ARGS]
 */
import type { Reply, Tool, ToolCall } from "../types";
import { isRecord } from "../../formats/values";
import { anyOf } from "./escaper";
import { leadingTaggedCall } from "./tagged-call";

const OPENERS = ["<tool_call>", "<|tool_call|>", "<|python_tag|>", "[TOOL_CALLS]"];
/** The strings of these formats that a vocabulary may hold as one token. */
export const CALL_MARKERS: readonly string[] = [...OPENERS, "</tool_call>", "[CALL_ID]", "[ARGS]"];

const OPENER = new RegExp(`${anyOf(OPENERS)}|<function=([\\w.-]+)>`);
const CLOSER = /<\/tool_call>|<\/function>/;
const NAMED_HEAD = /^\s*([\w.-]+)(?:\[CALL_ID\](\w+))?(?:\[ARGS\])?(?=\{)/;

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The JSON object or list at the start of a text. Brackets and tags inside its strings do not end it. */
function leadingJson(text: string): { value: unknown; rest: string } | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  let depth = 0;
  let inString = false;
  for (let i = 0; i < text.length; i++) {
    if (inString && text[i] === "\\") i++;
    else if (text[i] === '"') inString = !inString;
    else if (inString) continue;
    else if ("{[".includes(text[i])) depth++;
    else if ("}]".includes(text[i]) && --depth === 0) {
      const value = parseJson(text.slice(0, i + 1));
      return value === undefined ? undefined : { value, rest: text.slice(i + 1) };
    }
  }
  return undefined;
}

function toCall(value: unknown): ToolCall | undefined {
  if (!isRecord(value)) return undefined;
  const { name, id, ...rest } = isRecord(value.function) ? value.function : value;
  delete rest.type;
  // Arguments under any other key would be lost without a word.
  const given =
    rest.arguments ?? rest.parameters ?? (Object.values(rest).every((v) => v === null) ? {} : null);
  // Granite often writes its arguments as a string of JSON.
  const args = typeof given === "string" ? parseJson(given) : given;
  if (typeof name !== "string" || !name || !isRecord(args)) return undefined;
  return { ...(typeof id === "string" && { id }), name, arguments: args };
}

/** The calls at the start of a text: one, a list, or several in a row. `name` was given before the text. */
function leadingCalls(text: string, name?: string): { calls: ToolCall[]; rest: string } | undefined {
  const head = name ? null : NAMED_HEAD.exec(text);
  const json = leadingJson(text.slice(head?.[0].length ?? 0));
  if (!json) return undefined;
  name ??= head?.[1];
  const values = name ? [{ name, id: head?.[2], arguments: json.value }] : [json.value].flat();
  const calls = values.map(toCall).filter((call) => call !== undefined);
  if (calls.length === 0 || calls.length < values.length) return undefined;
  const more = /^\s*[;,]?\s*\{/.test(json.rest) && leadingCalls(json.rest.replace(/^\s*[;,]/, ""));
  return more ? { calls: [...calls, ...more.calls], rest: more.rest } : { calls, rest: json.rest };
}

/** Llama 3 marks nothing, so JSON counts as a call only if it opens the reply and names an offered tool. */
function opensWithBareCall(answer: string, tools: readonly Tool[]): boolean {
  const name = /^\s*\{\s*(?:"type"\s*:\s*"function"\s*,\s*)?"name"\s*:\s*"([^"]*)"/.exec(answer)?.[1];
  return tools.some((tool) => tool.name === name);
}

/** Takes the calls out of an answer. Calls to tools that do not exist are kept, for the caller to refuse. */
export function extractCalls(
  answer: string,
  tools: readonly Tool[],
): Pick<Reply, "text" | "toolCalls" | "malformedCalls"> {
  const prose: string[] = [];
  const toolCalls: ToolCall[] = [];
  const malformedCalls: string[] = [];
  let rest = opensWithBareCall(answer, tools) ? OPENERS[0] + answer : answer;
  for (let opener = OPENER.exec(rest); opener; opener = OPENER.exec(rest)) {
    prose.push(rest.slice(0, opener.index));
    const body = rest.slice(opener.index + opener[0].length);
    const tagged = opener[1] ? rest.slice(opener.index) : body;
    const found = leadingTaggedCall(tagged, tools) ?? leadingCalls(body, opener[1]);
    rest = found?.rest ?? body;
    // The attempt runs to its closing tag, or else to the next call or the end.
    const wrapped = !found && !opener[1] && /^\s*<function=/.test(body);
    const untilNext = rest.slice(0, (wrapped ? /<tool_call>/ : OPENER).exec(rest)?.index);
    const closer = (wrapped ? /<\/tool_call>/ : CLOSER).exec(untilNext);
    const unread = untilNext.slice(0, closer?.index);
    if (found) toolCalls.push(...found.calls);
    if (found && !closer && !/^\s*[;,]?\s*\{/.test(unread)) continue;
    if (!found || unread.trim()) malformedCalls.push(unread.trim());
    rest = rest.slice(unread.length + (closer?.[0].length ?? 0));
  }
  if (prose.length === 0) return { text: answer, toolCalls, malformedCalls };
  const text = [...prose, rest]
    .map((part) => part.trim())
    .filter(Boolean)
    .join("\n");
  return { text, toolCalls, malformedCalls };
}

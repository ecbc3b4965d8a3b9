/** Qwen3.5 writes a call's arguments between tags, as plain text: only the tool's schema knows their types. */
import { isRecord } from "../../formats/values";
import type { Tool, ToolCall } from "../types";

const FUNCTION = /^\s*<function=([\w.-]+)>/;
/** A value ends at the first closing tag that more of the call follows. The line breaks round it are layout. */
const PARAMETER = /^\s*<parameter=([^>\s]+)>\n?(.*?)\n?<\/parameter>(?=\s*(?:<parameter=|<\/function>))/s;
const END = /^\s*<\/function>/;

/** The template spells these as Python does. */
const PYTHON_WORDS = new Map<string, unknown>([
  ["True", true],
  ["False", false],
  ["None", null],
]);

/** Pydantic and Zod write an optional value as `anyOf`. */
function mayBeString(schema: unknown): boolean {
  if (!isRecord(schema)) return true;
  if (schema.type) return [schema.type].flat().includes("string");
  if (Array.isArray(schema.enum)) return schema.enum.some((value) => typeof value === "string");
  const choices = schema.anyOf ?? schema.oneOf;
  return !Array.isArray(choices) || choices.some(mayBeString);
}

function typed(text: string, schema: unknown): unknown {
  if (mayBeString(schema)) return text;
  if (PYTHON_WORDS.has(text.trim())) return PYTHON_WORDS.get(text.trim());
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The whole `<function=…>…</function>` at the start of a text, if there is one. */
export function leadingTaggedCall(
  text: string,
  tools: readonly Tool[],
): { calls: ToolCall[]; rest: string } | undefined {
  const [head, name] = FUNCTION.exec(text) ?? [];
  if (!head) return undefined;
  const schemas = Object(tools.find((tool) => tool.name === name)?.parameters?.properties) as Record<
    string,
    unknown
  >;
  const entries: [string, unknown][] = [];
  let rest = text.slice(head.length);
  for (let found = PARAMETER.exec(rest); found; found = PARAMETER.exec(rest)) {
    entries.push([found[1], typed(found[2], schemas[found[1]])]);
    rest = rest.slice(found[0].length);
  }
  const end = END.exec(rest);
  return end
    ? { calls: [{ name, arguments: Object.fromEntries(entries) }], rest: rest.slice(end[0].length) }
    : undefined;
}

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { UsageError } from "../../formats/errors";
import { readTable } from "../../formats/table";
import { parseJson } from "../../formats/table/literals";
import { groupBy, isRecord } from "../../formats/values";
import type { Transcript } from "./types";
import { toMessage, toTools } from "./wire";

const json = { type: "json", optional: true } as const;
const text = { type: "text", optional: true } as const;
const COLUMNS = {
  messages: { ...json, aliases: ["conversation", "request.messages", "body.messages"] },
  tools: { ...json, aliases: ["functions", "request.tools", "body.tools"] },
  model: { ...text, aliases: ["response.model", "request.model", "body.model"] },
  choices: { ...json, aliases: ["response.choices", "response.body.choices"] },
  thread: { ...text, aliases: ["conversation_id", "session_id", "thread_id", "episode"] },
  role: text,
  tool_calls: json,
} as const;

/** A conversation as the file has it. */
interface Logged {
  id: string;
  messages: unknown;
  tools?: unknown;
  model?: string;
}

/** Bare lists of messages, as one JSON list or one to a line. No table has that shape. */
function bareLists(path: string): unknown[][] | undefined {
  const isChat = (value: unknown): value is unknown[] => Array.isArray(value) && isRecord(value[0]);
  const whole = (content: string) => parseJson(content) as unknown[];
  const byLine = (content: string) =>
    content.split("\n").flatMap((line) => (line.trim() ? [parseJson(line)] : []));
  for (const parse of [whole, byLine]) {
    try {
      const lists = parse(readFileSync(path, "utf8").trim());
      // A single line that holds a list is an ordinary table.
      if (lists.length > (parse === byLine ? 1 : 0) && lists.every(isChat)) return lists;
    } catch {
      // `readTable` reads it another way, or says what is wrong.
    }
  }
  return undefined;
}

async function conversationsIn(path: string): Promise<{ logged: Logged[]; notes: string[] }> {
  const name = basename(path);
  const lists = bareLists(path);
  if (lists) return { logged: lists.map((messages, i) => ({ id: `${name} ${i + 1}`, messages })), notes: [] };

  const { rows, found, headers, notes } = await readTable(path, { columns: COLUMNS });
  if (found.role) {
    const logged = [...groupBy(rows, ({ values }) => values.thread ?? values.messages ?? name)].map(
      ([id, own]) => ({
        id: String(id),
        messages: own.map(({ values, others }) => {
          const fields = Object.entries(others).map(([key, value]) => [key.toLowerCase(), value]);
          return { ...Object.fromEntries(fields), ...others, ...values };
        }),
        tools: own.find(({ values }) => values.tools)?.values.tools,
        model: own.find(({ values }) => values.model)?.values.model,
      }),
    );
    return { logged, notes };
  }
  if (!found.messages) {
    throw new UsageError(`${path} has neither "messages" nor "role". It has: ${headers.join(", ")}.`);
  }
  const logged = rows.map(({ row, values: { messages, tools, model, choices, thread }, others }) => {
    const reply: unknown = Array.isArray(choices) ? choices[0]?.message : undefined;
    const id = String(others.id ?? thread ?? `${name} ${row}`);
    return { id, messages: reply && Array.isArray(messages) ? [...messages, reply] : messages, tools, model };
  });
  return { logged, notes };
}

/** The conversations in a log of OpenAI-style messages with tool calls: JSON, JSON Lines or a table. */
export async function readTranscripts(path: string): Promise<Transcript[]> {
  const { logged, notes: general } = await conversationsIn(path);
  return logged.map(({ id, messages: given, tools: offered, model }) => {
    const place = `${path}, conversation "${id}"`;
    if (!Array.isArray(given) || !given.length) throw new UsageError(`${place}: it has no list of messages.`);
    const notes = new Set(general);
    const note = (sentence: string) => void notes.add(sentence);
    const messages = given.map((message, index) => {
      try {
        return toMessage(message, note);
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        throw new UsageError(`${place}, message ${index}: ${error.message}.`);
      }
    });
    const tools = toTools(offered, note);
    if (!tools.length && messages.some((message) => message.toolCalls)) {
      note("The log does not list the tools that were offered, so the prompt is read without them.");
    }
    return { id, messages, ...(tools.length > 0 && { tools }), ...(model && { model }), notes: [...notes] };
  });
}

/** The conversations of a log, as the file has them. */
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { UsageError } from "../../formats/errors";
import { readTable } from "../../formats/table";
import { parseJson } from "../../formats/table/literals";
import { groupBy, isRecord } from "../../formats/values";

const json = { type: "json", optional: true } as const;
const text = { type: "text", optional: true } as const;
const inRequest = (name: string) => [`request.${name}`, `body.${name}`];
const THREADS = ["conversation_id", "session_id", "thread_id", "episode"];

const MESSAGE_COLUMNS = {
  role: text,
  tool_calls: json,
  tools: { ...json, aliases: ["functions", ...inRequest("tools")] },
  model: { ...text, aliases: ["response.model", ...inRequest("model")] },
  thread: { ...text, aliases: [...THREADS, "conversation"] },
} as const;

const RECORD_COLUMNS = {
  ...MESSAGE_COLUMNS,
  thread: { ...text, aliases: THREADS },
  messages: { ...json, aliases: ["conversation", ...inRequest("messages"), ...inRequest("input"), "input"] },
  instructions: { ...text, aliases: inRequest("instructions") },
  previous_response_id: { ...text, aliases: inRequest("previous_response_id") },
  response: { ...json, aliases: ["choices", "output", "completion", "reply"] },
  // Asked for, so that a file of one exchange is not taken for a table with two rows.
  request: json,
} as const;

export interface Logged {
  id: string;
  messages: unknown;
  /** What the server gave back, where the record is of one call. */
  response?: unknown;
  tools?: unknown;
  model?: string;
  notes: string[];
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

/** A message for each row. Read with few columns, so that the messages' own fields stay as they were written. */
async function threadsIn(path: string): Promise<Logged[]> {
  const { rows, notes } = await readTable(path, { columns: MESSAGE_COLUMNS });
  return [...groupBy(rows, ({ values }) => values.thread ?? basename(path))].map(([id, own]) => ({
    id,
    messages: own.map(({ values, others }) => {
      const fields = Object.entries(others).map(([key, value]) => [key.toLowerCase(), value]);
      return { ...Object.fromEntries(fields), ...others, ...values };
    }),
    tools: own.find(({ values }) => values.tools)?.values.tools,
    model: own.find(({ values }) => values.model)?.values.model,
    notes,
  }));
}

export async function conversationsIn(path: string): Promise<Logged[]> {
  const name = basename(path);
  const lists = bareLists(path);
  if (lists) return lists.map((messages, i) => ({ id: `${name} ${i + 1}`, messages, notes: [] }));

  const { rows, found, headers, notes } = await readTable(path, { columns: RECORD_COLUMNS });
  if (found.role) return threadsIn(path);
  if (!found.messages) {
    throw new UsageError(`${path} has neither "messages" nor "role". It has: ${headers.join(", ")}.`);
  }
  // The Responses API also takes its input as one text.
  const takesText = /input$/i.test(found.messages);
  return rows.map(({ row, values, others }) => {
    const { messages, instructions, previous_response_id: previous, response, tools, model } = values;
    const sent = takesText && typeof messages === "string" ? [{ role: "user", content: messages }] : messages;
    const system = instructions ? [{ role: "system", content: instructions }] : [];
    return {
      id: String(others.id ?? values.thread ?? `${name} ${row}`),
      messages: Array.isArray(sent) ? [...system, ...sent] : sent,
      ...{ response, tools, model },
      notes: previous
        ? [...notes, `The turns up to ${previous} were kept by the server, and are not read.`]
        : notes,
    };
  });
}

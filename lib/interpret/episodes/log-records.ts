/** The conversations of a log, as the file has them. */
import { basename } from "node:path";
import { UsageError } from "../../formats/errors";
import { readTable } from "../../formats/table";
import { readCell } from "../../formats/table/cells";
import { decode } from "../../formats/table/decode";
import { namingFile } from "../../formats/table/grid";
import { parseJson } from "../../formats/table/literals";
import { readBytes, tidy } from "../../formats/table/read-grid";
import { groupBy, isRecord } from "../../formats/values";
import { inspectArchive, inspectDocument } from "./inspect-log";
import type { Logged } from "./types";

const json = { type: "json", optional: true } as const;
const text = { type: "text", optional: true } as const;
const inRequest = (name: string) => [`request.${name}`, `body.${name}`, `params.${name}`];
const THREADS = ["conversation_id", "session_id", "thread_id", "episode"];

const MESSAGE_COLUMNS = {
  role: { ...text, aliases: ["speaker", "sender"] },
  system: {
    ...json,
    aliases: ["system_prompt", "instructions", ...inRequest("system"), ...inRequest("instructions")],
  },
  tool_calls: json,
  tools: { ...json, aliases: ["functions", ...inRequest("tools")] },
  model: { ...text, aliases: ["response.model", ...inRequest("model")] },
  thread: { ...text, aliases: [...THREADS, "conversation"] },
} as const;

const RECORD_COLUMNS = {
  ...MESSAGE_COLUMNS,
  thread: { ...text, aliases: THREADS },
  messages: { ...json, aliases: ["conversation", ...inRequest("messages"), ...inRequest("input"), "input"] },
  previous_response_id: { ...text, aliases: inRequest("previous_response_id") },
  response: { ...json, aliases: ["choices", "output", "completion", "reply"] },
  // Asked for, so that a file of one exchange is not taken for a table with two rows.
  request: { ...json, aliases: ["params"] },
} as const;

/** Bare lists of messages, as one JSON list or one to a line. No table has that shape. */
function bareLists(text: string): unknown[][] | undefined {
  if (!/^\s*\[/.test(text)) return undefined;
  const lines = text.split("\n").filter((line) => line.trim());
  // A single line that holds a list is an ordinary table.
  const lists = parsed(text) ?? (lines.length > 1 && lines.map(parsed));
  const isChats = Array.isArray(lists) && lists.every(Array.isArray) && isRecord(lists.flat()[0]);
  return isChats ? lists : undefined;
}

/** What is not JSON is left to `readTable`, which reads it another way or says what is wrong. */
function parsed(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** The conversations of a log that is no table. */
async function otherShapes(path: string): Promise<Logged[] | undefined> {
  if (/\.eval$/i.test(path)) return inspectArchive(path);
  const bytes = readBytes(path);
  // JSON starts with a bracket or a code fence, in whichever encoding.
  if (!/^[\0\s\xef\xbb\xbf\xfe\xff]*[[{`]/.test(bytes.toString("latin1", 0, 200))) return undefined;
  const text = tidy(await decode(bytes, undefined, []));
  const lists = bareLists(text);
  if (lists) return lists.map((messages, i) => ({ id: `${basename(path)} ${i + 1}`, messages, notes: [] }));
  return text.includes('"eval"') ? inspectDocument(parsed(text)) : undefined;
}

/** A message for each row. Read with few columns, so that the messages' own fields stay as they were written. */
async function threadsIn(path: string): Promise<Logged[]> {
  const { rows, notes, delimiter } = await readTable(path, { columns: MESSAGE_COLUMNS });
  // As in any CSV file, a text of one line loses its outer spaces.
  const cell = (value: unknown) => (delimiter ? readCell(value, { type: "text", doubtPoint: false }) : value);
  return [...groupBy(rows, ({ values }) => values.thread ?? basename(path))].map(([id, own]) => ({
    id,
    messages: own.map(({ values, others }) => {
      const fields = Object.entries(others).map(([key, value]) => [key.toLowerCase(), cell(value)]);
      return { ...others, ...Object.fromEntries(fields), ...values };
    }),
    system: own.find(({ values }) => values.system)?.values.system,
    tools: own.find(({ values }) => values.tools)?.values.tools,
    model: own.find(({ values }) => values.model)?.values.model,
    notes,
  }));
}

export async function conversationsIn(path: string): Promise<Logged[]> {
  const name = basename(path);
  const untabled = await namingFile(path, () => otherShapes(path));
  if (untabled) return untabled;

  const { rows, found, headers, notes } = await readTable(path, { columns: RECORD_COLUMNS });
  if (found.role && (!found.messages || /^role$/i.test(found.role))) return threadsIn(path);
  if (!found.messages) {
    throw new UsageError(`${path} has neither "messages" nor "role". It has: ${headers.join(", ")}.`);
  }
  // The Responses API also takes its input as one text.
  const takesText = /input$/i.test(found.messages);
  return rows.map(({ row, values, others }) => {
    const { messages, previous_response_id: previous, ...rest } = values;
    return {
      id: String(others.id ?? others.custom_id ?? values.thread ?? `${name} ${row}`),
      messages: takesText && typeof messages === "string" ? [{ role: "user", content: messages }] : messages,
      ...rest,
      notes: previous
        ? [...notes, `The turns up to ${previous} were kept by the server, and are not read.`]
        : notes,
    };
  });
}

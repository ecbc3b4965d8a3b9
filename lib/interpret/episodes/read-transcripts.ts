import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { jobOptions, parseOptions } from "../../formats/options";
import { warn } from "../../formats/progress";
import type { Message } from "../../model/types";
import { addItem, repliesIn } from "./items";
import { conversationsIn } from "./log-records";
import type { Logged, Transcript } from "./types";
import { CONTENT_FIELDS, toMessage, toTools } from "./wire";

const optionsSchema = z.strictObject({ onWarning: jobOptions.onWarning });

function transcriptOf(logged: Logged, path: string): Transcript {
  const { id, system, response, model } = logged;
  const sent = logged.messages ?? [];
  const place = `${path}, conversation "${id}"`;
  if (!Array.isArray(sent)) throw new UsageError(`${place}: it has no list of messages.`);
  const notes = new Set(logged.notes);
  const note = (sentence: string) => void notes.add(sentence);
  const replies = repliesIn(response);
  if (response != null && !replies) note("The logged response holds no message, and was left out.");

  const messages: Message[] = [];
  for (const [index, item] of [...sent, ...(replies ?? [])].entries()) {
    try {
      addItem(messages, item, note);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      throw new UsageError(`${place}, message ${index}: ${error.message}.`);
    }
  }
  const prompt = toMessage({ role: "system", content: system }, note);
  if (prompt.content && prompt.content !== messages[0]?.content) messages.unshift(prompt);
  const tools = toTools(logged.tools, note);
  if (!tools.length && messages.some((message) => message.toolCalls)) {
    note("The log does not list the tools that were offered, so the prompt is read without them.");
  }
  return { id, messages, ...(tools.length > 0 && { tools }), ...(model && { model }), notes: [...notes] };
}

const isEmpty = ({ messages }: Transcript): boolean =>
  messages.every(({ role, content, toolCalls }) => role === "system" || !(content.trim() || toolCalls));

/**
 * An agent sends its whole history with each call, so a log of calls holds every beginning of an episode. A call
 * takes the place of the one call that it continues: the latest before it, in the same thread.
 */
function withoutBeginnings(transcripts: Transcript[], logged: Logged[]): Transcript[] {
  const kept = new Set(transcripts);
  const endingAt = new Map<string, Transcript[]>();
  for (const [i, transcript] of transcripts.entries()) {
    if (logged[i].response == null) continue;
    let key = hashValue([logged[i].thread ?? "", transcript.model ?? ""]);
    const beginnings = transcript.messages.map((message) => (key = hashValue([key, message])));
    const continued = beginnings.slice(0, -1).findLast((beginning) => endingAt.has(beginning));
    // Episodes that run side by side may open alike, so each takes one.
    if (continued) kept.delete(endingAt.get(continued)!.findLast((earlier) => kept.has(earlier))!);
    if (!endingAt.has(key)) endingAt.set(key, []);
    endingAt.get(key)!.push(transcript);
  }
  return [...kept];
}

/**
 * The conversations in a log of OpenAI's or Anthropic's messages, or in a log of Inspect.
 *
 * A record may hold a conversation (`messages`, and if known `system`, `tools`, `model` and `id`), a call
 * (`messages` or `input`, bare or in `request`, with `response` or `output`), or one message (`role` and
 * `content` or `text`, parted by `session_id` or `conversation_id`). Bare lists of messages will do too.
 *
 * A call takes the place of the call that it continues; give a `session_id` if one episode is the very
 * beginning of a later one. An empty conversation is left out with a warning. Images, separate reasoning,
 * calls of built-in tools and turns that only the server kept (`previous_response_id`) are left out with a
 * note. `developer` counts as `system`, and `function_call` is understood.
 *
 * @example
 * ```ts
 * import { writeFileSync } from "node:fs";
 * import { readTranscripts } from "affect-lab";
 *
 * writeFileSync("log.jsonl", '{"role":"user","content":"Hi"}\n{"role":"assistant","content":"Hello"}\n');
 * const [{ messages }] = await readTranscripts("log.jsonl");
 * console.log(messages.map(({ role }) => role)); // [ 'user', 'assistant' ]
 * ```
 */
export async function readTranscripts(
  path: string,
  options: z.input<typeof optionsSchema> = {},
): Promise<Transcript[]> {
  parseOptions("readTranscripts", optionsSchema, options);
  const logged = await conversationsIn(path);
  const transcripts = withoutBeginnings(
    logged.map((record) => transcriptOf(record, path)),
    logged,
  );
  const empty = transcripts.filter(isEmpty);
  if (empty.length === transcripts.length) {
    throw new UsageError(`${path}: no message has any text, under ${CONTENT_FIELDS.join(", ")}.`);
  }
  for (const { id } of empty) warn(options, `${path}: the conversation "${id}" is empty, and was left out.`);
  return transcripts.filter((transcript) => !isEmpty(transcript));
}

import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import type { Message } from "../../model/types";
import { conversationsIn, type Logged } from "./log-records";
import { addItem, repliesIn } from "./responses";
import type { Transcript } from "./types";
import { toTools } from "./wire";

function transcriptOf(logged: Logged, path: string): Transcript {
  const { id, messages: sent, response, model } = logged;
  const place = `${path}, conversation "${id}"`;
  if (!Array.isArray(sent) || !sent.length) throw new UsageError(`${place}: it has no list of messages.`);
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
  const tools = toTools(logged.tools, note);
  if (!tools.length && messages.some((message) => message.toolCalls)) {
    note("The log does not list the tools that were offered, so the prompt is read without them.");
  }
  return { id, messages, ...(tools.length > 0 && { tools }), ...(model && { model }), notes: [...notes] };
}

/** A key for each beginning of a conversation, the whole of it last. */
function beginningsOf({ model = "", messages }: Transcript): string[] {
  let key = model;
  return messages.map((message) => (key = hashValue([key, message])));
}

/** The conversations in a log of OpenAI-style messages with tool calls: JSON, JSON Lines or a table. */
export async function readTranscripts(path: string): Promise<Transcript[]> {
  const logged = await conversationsIn(path);
  const transcripts = logged.map((record) => transcriptOf(record, path));
  // An agent sends its whole history with each call, so a log of calls holds every beginning of an episode.
  const keys = transcripts.map((transcript, i) =>
    logged[i].response == null ? [] : beginningsOf(transcript),
  );
  const continued = new Set(keys.flatMap((own) => own.slice(0, -1)));
  return transcripts.filter((_, i) => !continued.has(keys[i].at(-1) ?? ""));
}

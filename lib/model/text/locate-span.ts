import { UsageError } from "../../formats/errors";
import type { Message, Span } from "../types";
import type { Vocabulary } from "./vocabulary";

/** From the first up to but not including the second. */
export interface Range {
  from: number;
  to: number;
}

/** A conversation with the means to render it again. */
export interface Chat {
  messages: readonly Message[];
  render(messages: readonly Message[]): string;
}

const STAND_IN = "\uFDD2";

/** The characters of `text` between the beginning and the end that it shares with `other`. */
export function changedRange(text: string, other: string): Range {
  let from = 0;
  while (from < text.length && text[from] === other[from]) from++;
  let to = text.length;
  const shortest = from + Math.max(text.length - other.length, 0);
  while (to > shortest && text[to - 1] === other[other.length - text.length + to - 1]) to--;
  return { from, to };
}

/**
 * The characters that a message's content and calls take up. Templates trim, quote and move messages, so
 * this renders the conversation with a stand-in for the message and sees what changes.
 */
function messageCharacters({ messages, render }: Chat, index: number): Range & { text: string } {
  if (!Number.isInteger(index) || index < 0 || index >= messages.length) {
    throw new UsageError(
      `There is no message ${index}: the conversation has messages 0 to ${messages.length - 1}`,
    );
  }
  const text = render(messages);
  const other = render(messages.with(index, { ...messages[index], content: STAND_IN, toolCalls: undefined }));
  const { from, to } = changedRange(text, other);
  if (from === to)
    throw new UsageError(`Message ${index} has no tokens: it is empty, or the template drops it`);
  return { text, from, to };
}

function messageBytes(chat: Chat | undefined, index: number, vocabulary: Vocabulary): Range {
  if (!chat) throw new UsageError(`There is no message ${index}: the prompt is not a conversation`);
  const { text, from, to } = messageCharacters(chat, index);
  // Encoding what comes before accounts for normalisation and for added spaces.
  const bytesBefore = (end: number) =>
    vocabulary.encode(text.slice(0, end)).reduce((sum, id) => sum + vocabulary.bytesOf(id).length, 0);
  return { from: bytesBefore(from), to: bytesBefore(to) };
}

function textBytes(prompt: Buffer, text: string): Range {
  if (!text) throw new UsageError("A span's text is some words of the prompt, and not empty");
  for (const form of [text, text.normalize("NFC")]) {
    const from = prompt.lastIndexOf(form);
    if (from >= 0) return { from, to: from + Buffer.byteLength(form) };
  }
  throw new UsageError(`The prompt does not contain ${JSON.stringify(text)}`);
}

function tokensOver(tokens: readonly Buffer[], bytes: Range): Range {
  let from = 0;
  let to = 0;
  for (let start = 0; to < tokens.length && start < bytes.to; to++) {
    start += tokens[to].length;
    if (start <= bytes.from) from = to + 1;
  }
  return { from, to };
}

/** The tokens of a span. A token that lies partly in a text or a message counts. */
export function locateSpan(span: Span, ids: readonly number[], vocabulary: Vocabulary, chat?: Chat): Range {
  if ("text" in span || "message" in span) {
    const tokens = ids.map(vocabulary.bytesOf);
    const bytes =
      "text" in span
        ? textBytes(Buffer.concat(tokens), span.text)
        : messageBytes(chat, span.message, vocabulary);
    return tokensOver(tokens, bytes);
  }
  const { from, to = ids.length } = span;
  if (!Number.isInteger(from) || !Number.isInteger(to) || from < 0 || to <= from || to > ids.length) {
    throw new UsageError(
      `The span from ${from} to ${to} is empty or outside the prompt's ${ids.length} tokens`,
    );
  }
  return { from, to };
}

import { UsageError } from "../../formats/errors";
import type { Message, Prompt, PromptOptions, Span } from "../types";
import { loadChatTemplate } from "./chat-template";
import { locateSpan, type Chat } from "./locate-span";
import { endsInThinking, REPLY_MARKERS } from "./parse-reply";
import { createShield } from "./shield";
import { checkMessages, checkTools } from "./template-input";
import { readTextSettings, type FindFile } from "./text-files";
import { streamDecoder, type StreamDecoder } from "./token-bytes";
import { loadVocabulary, type Vocabulary } from "./vocabulary";

export interface EncodedPrompt {
  ids: number[];
  /** The prompt ends inside an open thinking block. */
  thinkingOpen: boolean;
  /** The tokens of a span. Those of a message are its content and calls, without the role's header. */
  locate(span: Span): { from: number; to: number };
}

/** Everything between a model's token ids and text. */
export interface TextCodec {
  /** A conversation that ends with the assistant gets no generation prompt, unless there is a prefill. */
  encodePrompt(prompt: Prompt, options?: PromptOptions): EncodedPrompt;
  /** Text that continues a prompt: no BOS, no added space, and control strings stay text. */
  encodeContinuation(text: string): number[];
  /** The text of each token. A character that is split over tokens goes to the last of them. */
  pieces(ids: readonly number[]): string[];
  /** A decoder for one reply. It spells out control tokens and keeps the first token's leading space. */
  decoder(): StreamDecoder;
  isSpecial(id: number): boolean;
  /** The ids that end a turn. */
  endIds: number[];
  supportsTools: boolean;
}

/** Stands in for a missing tokenizer, so that `{ ids }` prompts work. Its tokens have no text. */
const NO_VOCABULARY: Vocabulary = {
  shield: createShield([]),
  startIds: [],
  encode() {
    throw new UsageError("This model has no tokenizer.json, so it takes only token ids: pass { ids }");
  },
  bytesOf: () => Buffer.alloc(0),
  idOf: () => undefined,
  isSpecial: () => false,
};

function checkedIds(ids: readonly number[]): number[] {
  const list = Array.from(ids);
  const wrong = list.findIndex((id) => !Number.isInteger(id) || id < 0);
  if (wrong >= 0) {
    throw new UsageError(
      `Token ids are whole numbers from 0, but id ${wrong} is ${JSON.stringify(list[wrong])}`,
    );
  }
  return list;
}

/** Loads a repository's tokenizer and chat template. */
export async function loadTextCodec(find: FindFile): Promise<TextCodec> {
  const [path, settings] = await Promise.all([find("tokenizer.json"), readTextSettings(find)]);
  const vocabulary = path ? await loadVocabulary(path) : NO_VOCABULARY;
  const { shield, encode } = vocabulary;
  const template = await loadChatTemplate(settings, shield);
  const eos = vocabulary.idOf(settings.namedTokens.eos_token);

  function pieces(ids: readonly number[]): string[] {
    const decoder = streamDecoder(vocabulary.bytesOf);
    return ids.map((id, i) => decoder.push(id) + (i === ids.length - 1 ? decoder.flush() : ""));
  }

  function finish(ids: number[], before: string, prefill: string, chat?: Chat): EncodedPrompt {
    if (ids.length === 0) throw new UsageError("The prompt is empty");
    const thinkingOpen = endsInThinking(before, prefill);
    return { ids, thinkingOpen, locate: (span) => locateSpan(span, ids, vocabulary, chat) };
  }

  function encodeChat(given: readonly Message[], options: PromptOptions, prefill: string): EncodedPrompt {
    if (!template) {
      throw new UsageError(
        "This model has no chat template, so it cannot take messages: pass { text } or { ids }",
      );
    }
    checkMessages(given);
    checkTools(options.tools ?? []);
    // Spans are located later, when the caller may have added to the conversation.
    const messages = given.map((message) => ({ ...message }));
    const open = messages.at(-1)!.role !== "assistant" || prefill !== "";
    const render = (list: readonly Message[]) => template.render(list, options, open);
    const text = render(messages);
    // The template writes its own BOS.
    return finish(encode(text + prefill), text, prefill, { messages, render });
  }

  function encodePrompt(prompt: Prompt, options: PromptOptions = {}): EncodedPrompt {
    const prefill = shield.hide(options.prefill ?? "", REPLY_MARKERS);
    if (typeof prompt === "string")
      prompt = template ? [{ role: "user", content: prompt }] : { text: prompt };
    if (Array.isArray(prompt)) return encodeChat(prompt, options, prefill);
    const { text, ids } = (prompt ?? {}) as { text?: unknown; ids?: readonly number[] };
    if (options.tools?.length) {
      throw new UsageError("Tools need a conversation and a chat template; this prompt is plain text or ids");
    }
    if (typeof text === "string") {
      return finish([...vocabulary.startIds, ...encode(shield.hide(text) + prefill)], text, prefill);
    }
    if (typeof ids !== "object" || ids?.length === undefined) {
      throw new UsageError("A prompt is a string, a list of messages, { text } or { ids }");
    }
    const given = checkedIds(ids);
    const added = prefill ? encode(prefill, { continues: true }) : [];
    return finish([...given, ...added], pieces(given.slice(-16)).join(""), prefill);
  }

  return {
    encodePrompt,
    encodeContinuation: (text) => encode(shield.hide(text), { continues: true }),
    pieces,
    decoder: () => streamDecoder(vocabulary.bytesOf),
    isSpecial: vocabulary.isSpecial,
    endIds: [...new Set(eos === undefined ? settings.endIds : [eos, ...settings.endIds])],
    supportsTools: template?.supportsTools ?? false,
  };
}

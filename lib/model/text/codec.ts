import { UsageError } from "../../formats/errors";
import { hashFile, hashValue } from "../../formats/hash";
import { range } from "../../formats/values";
import { checkPrompt, withCallIds } from "../conversation";
import type { GenerateOptions, Message, Prompt, PromptOptions, Span } from "../types";
import { type Continued, continueJointly, type OpenEnd, withoutLastSpace } from "./boundary";
import { loadChatTemplate } from "./chat-template";
import { createEscaper } from "./escaper";
import { samplingDefaults } from "./generation-config";
import { locateSpan, type Chat } from "./locate-span";
import { endsInThinking, opensThinking, REPLY_MARKERS } from "./parse-reply";
import { readTextSettings, type FindFile } from "./text-files";
import { streamDecoder, type StreamDecoder } from "./token-bytes";
import { loadVocabulary, type Vocabulary } from "./vocabulary";

export interface EncodedPrompt {
  ids: number[];
  /** The prompt ends inside an open thinking block. */
  thinkingOpen: boolean;
  /** What the template writes before a reply's first word, and the model therefore does too. */
  replyLead: string;
  /** The prompt and some continuations, tokenised as the model would meet them. */
  continuedBy(continuations: readonly string[]): Continued;
  /** The ids without the space in which the prefill or plain text ends, if it does. */
  withoutLastSpace(): number[] | undefined;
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
  /** The id of a control token, or another that was added whole, by its name. */
  controlId(name: string): number | undefined;
  /** The ids that end a turn. */
  endIds: number[];
  /** The ids below `size` whose text starts with a space. */
  spacedIds(size: number): number[];
  supportsTools: boolean;
  canThink: boolean;
  /** What `generation_config.json` asks for. */
  samplingDefaults(): GenerateOptions;
  /** Hashes of what turns a conversation into tokens. */
  fingerprint: Record<string, string>;
}

/** Stands in for a missing tokenizer, so that `{ ids }` prompts work. Its tokens have no text. */
const NO_VOCABULARY: Vocabulary = {
  escaper: createEscaper([]),
  startIds: [],
  encode() {
    throw new UsageError("This model has no tokenizer.json, so it takes only token ids: pass { ids }");
  },
  bytesOf: () => Buffer.alloc(0),
  idOf: () => undefined,
  isAdded: () => false,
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
  const [path, settings] = await Promise.all([
    find("tokenizer.json", { certain: true }),
    readTextSettings(find),
  ]);
  const vocabulary = path ? await loadVocabulary(path) : NO_VOCABULARY;
  const { escaper, encode } = vocabulary;
  const template = await loadChatTemplate(settings, escaper);
  const encodeContinuation = (text: string) => encode(escaper.escape(text), { continues: true });

  function pieces(ids: readonly number[]): string[] {
    const decoder = streamDecoder(vocabulary.bytesOf);
    return ids.map((id, i) => decoder.push(id) + (i === ids.length - 1 ? decoder.flush() : ""));
  }

  function finish(end: OpenEnd, thinkingOpen: boolean, chat?: Chat, replyLead = ""): EncodedPrompt {
    const ids = end.encode(end.tail);
    if (ids.length === 0) throw new UsageError("The prompt is empty");
    const withLead = (text: string) => (/^\S/.test(text) ? replyLead + text : text);
    return {
      ids,
      thinkingOpen,
      replyLead,
      continuedBy(continuations) {
        const escaped = continuations.map((text) => escaper.escape(text));
        const joint = end.tail ? continueJointly(end, escaped) : undefined;
        return joint ?? { ids, targets: continuations.map(withLead).map(encodeContinuation) };
      },
      withoutLastSpace: () => withoutLastSpace(end),
      locate: (span) => locateSpan(span, ids, vocabulary, chat),
    };
  }

  function encodeChat(given: readonly Message[], options: PromptOptions, prefill: string): EncodedPrompt {
    if (!template) {
      throw new UsageError(
        "This model has no chat template, so it cannot take messages: pass { text } or { ids }",
      );
    }
    // A copy, since spans are located later, when the caller may have added to the conversation.
    const messages = withCallIds(given);
    const open = messages.at(-1)!.role !== "assistant" || prefill !== "";
    const { tools, thinking = opensThinking(prefill) } = options;
    const render = (list: readonly Message[]) => template.render(list, { tools, thinking }, open);
    const text = render(messages);
    const lead = open ? template.traits.replyLead : "";
    // The template writes its own BOS.
    const end = {
      tail: /^\S/.test(prefill) ? lead + prefill : prefill,
      encode: (tail: string) => encode(text + tail),
    };
    return finish(end, endsInThinking(text, prefill), { messages, render }, prefill ? "" : lead);
  }

  function encodePrompt(prompt: Prompt, options: PromptOptions = {}): EncodedPrompt {
    checkPrompt(prompt);
    const prefill = escaper.escape(options.prefill ?? "", REPLY_MARKERS);
    if (typeof prompt === "string")
      prompt = template ? [{ role: "user", content: prompt }] : { text: prompt };
    if (Array.isArray(prompt)) return encodeChat(prompt, options, prefill);
    if (options.tools?.length) {
      throw new UsageError("Tools need a conversation and a chat template; this prompt is plain text or ids");
    }
    const { text, ids } = prompt as { text?: string; ids: readonly number[] };
    if (typeof text === "string") {
      const whole = (tail: string) => [...vocabulary.startIds, ...encode(tail)];
      return finish({ tail: escaper.escape(text) + prefill, encode: whole }, endsInThinking(text, prefill));
    }
    const given = checkedIds(ids);
    const whole = (tail: string) => [...given, ...(tail ? encode(tail, { continues: true }) : [])];
    return finish(
      { tail: prefill, encode: whole },
      endsInThinking(pieces(given.slice(-16)).join(""), prefill),
    );
  }

  /** The control token with which the template ends the assistant's turn. Not every config lists it. */
  function turnEnd(): number | undefined {
    const after = template?.traits.afterReply.trimStart();
    const [first] = after && path ? encode(after, { continues: true }) : [];
    return vocabulary.isAdded(first) ? first : undefined;
  }

  const { templates, namedTokens, generation } = settings;
  const ends = [vocabulary.idOf(namedTokens.eos_token), ...settings.endIds, turnEnd()];
  const endIds = [...new Set(ends.filter((id) => id !== undefined))];
  let spaced: number[] | undefined;
  let defaults: GenerateOptions | undefined;
  return {
    encodePrompt,
    encodeContinuation,
    pieces,
    decoder: () => streamDecoder(vocabulary.bytesOf),
    isSpecial: vocabulary.isSpecial,
    controlId(name) {
      const id = vocabulary.idOf(name);
      return id !== undefined && vocabulary.isAdded(id) ? id : undefined;
    },
    endIds,
    spacedIds: (size) => (spaced ??= range(0, size).filter((id) => vocabulary.bytesOf(id)[0] === 0x20)),
    supportsTools: template?.traits.showsTools ?? false,
    canThink: template?.canThink ?? false,
    samplingDefaults: () => (defaults ??= samplingDefaults(generation)),
    fingerprint: {
      chatTemplate: hashValue([templates, namedTokens, endIds]).slice(0, 12),
      ...(path && { tokenizer: (await hashFile(path)).slice(0, 12) }),
    },
  };
}

/** From texts of any length to vectors, by any encoder. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { readJson } from "../../formats/json";
import { jobOptions } from "../../formats/options";
import type { JobOptions } from "../../formats/progress";
import { openRepository, type Repository } from "../../model/hub";

export const encoderSchema = z.strictObject({
  /**
   * "cpu" by default. "gpu" runs roberta in f32, which moves scores by under 0.05 SD; it has been run on a
   * software driver only.
   */
  device: z.enum(["cpu", "gpu"]).optional(),
  ...jobOptions,
});
export type EncoderOptions = z.input<typeof encoderSchema>;

export interface Network {
  /** One vector for each row of tokens. The rows are equally long. */
  run(rows: number[][]): Promise<(Float32Array | Float64Array)[]>;
  close(): Promise<void>;
}

export interface EncoderSource {
  /** The hub repository. Fitted weights suit this commit alone. */
  id: string;
  revision: string;
  /** The length of its vectors. */
  width: number;
  /** The most tokens that are read together, without the two that mark the start and the end. */
  window: number;
  /** Windows of one length run together, up to this many tokens. */
  batchTokens: number;
  open(repository: Repository, options: EncoderOptions): Promise<Network>;
}

export interface Encoder {
  /** What `finish` makes of each text's vector: the mean by length of its windows, or zero if it has none. */
  encode<T>(texts: readonly string[], finish: (vector: Float32Array) => T, job?: JobOptions): Promise<T[]>;
  close(): Promise<void>;
}

/** A text that is being read. */
interface Pending {
  index: number;
  tokens: number;
  unread: number;
  vector?: Float32Array;
}

async function loadTokenizer(path: string) {
  const { Tokenizer } = await import("@huggingface/tokenizers");
  // Without its added tokens, the tokenizer takes a "[SEP]" in a text for text.
  const tokenizer = new Tokenizer({ ...(readJson(path) as object), added_tokens: [] }, {});
  const [start, end] = tokenizer.encode("").ids;
  // EmoBank has no line breaks, and layout is not tone.
  const tidy = (text: string) => text.replace(/[ \t\r\n]+/g, " ").trim();
  const encode = (text: string) => tokenizer.encode(tidy(text), { add_special_tokens: false }).ids;
  return { start, end, encode };
}

/** Cuts a text into the fewest windows, of even length so that the last is never a scrap. */
function windows(ids: number[], longest: number): number[][] {
  const count = Math.ceil(ids.length / longest);
  const edge = (index: number) => Math.floor((index * ids.length) / count);
  return Array.from({ length: count }, (_, index) => ids.slice(edge(index), edge(index + 1)));
}

/** Groups windows of one length: with no padding, a window's neighbours cannot alter its result. */
function batches<T extends { words: number[] }>(all: T[], tokens: number): T[][] {
  const groups: T[][] = [];
  for (const window of all.toSorted((a, b) => b.words.length - a.words.length)) {
    const [last, { length }] = [groups.at(-1), window.words];
    if (last?.[0].words.length === length && (last.length + 1) * length <= tokens) last.push(window);
    else groups.push([window]);
  }
  return groups;
}

function checkTexts(texts: readonly string[]): void {
  if (!Array.isArray(texts)) throw new UsageError("The reader takes a list of texts, such as [text].");
  const wrong = texts.findIndex((text) => typeof text !== "string");
  if (wrong >= 0) throw new UsageError(`The reader takes strings, but text ${wrong} is ${texts[wrong]}.`);
}

/** Downloads an encoder if it is not in the cache, and opens it. */
export async function loadEncoder(source: EncoderSource, options: EncoderOptions = {}): Promise<Encoder> {
  const { onProgress, signal } = options;
  const repository = await openRepository(source.id, { onProgress, signal, revision: source.revision });
  const tokenizer = await loadTokenizer(await repository.get("tokenizer.json"));
  const network = await source.open(repository, options);
  let closed = false;

  async function encode<T>(texts: readonly string[], finish: (vector: Float32Array) => T, job?: JobOptions) {
    checkTexts(texts);
    const results = new Array<T>(texts.length);
    let done = 0;
    function settle(text: Pending): void {
      results[text.index] = finish(text.vector ?? new Float32Array(source.width));
      // A long list of texts then needs no memory for its vectors.
      delete text.vector;
      job?.onProgress?.({ task: "Reading texts", done: ++done, total: texts.length, unit: "texts" });
    }
    const all = texts.flatMap((string, index) => {
      const ids = tokenizer.encode(string);
      const text: Pending = { index, tokens: ids.length, unread: ids.length };
      if (!ids.length) settle(text);
      return windows(ids, source.window).map((words) => ({ text, words }));
    });
    for (const batch of batches(all, source.batchTokens)) {
      job?.signal?.throwIfAborted();
      if (closed) throw new UsageError("The reader is closed.");
      const parts = await network.run(batch.map(({ words }) => [tokenizer.start, ...words, tokenizer.end]));
      batch.forEach(({ text, words }, row) => {
        const vector = (text.vector ??= new Float32Array(source.width));
        parts[row].forEach((value, i) => (vector[i] += (value * words.length) / text.tokens));
        text.unread -= words.length;
        if (!text.unread) settle(text);
      });
    }
    return results;
  }

  async function close() {
    if (closed) return;
    closed = true;
    await network.close();
  }

  return { encode, close };
}

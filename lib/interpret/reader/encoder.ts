import { messageOf, UsageError } from "../../formats/errors";
import { readJson } from "../../formats/json";
import type { JobOptions } from "../../formats/progress";
import { openRepository } from "../../model/hub";
import { openSession, tensor } from "../../model/onnx/runtime";

/** The ONNX export of sentence-transformers/all-MiniLM-L6-v2. Fitted weights suit this commit alone. */
export const ENCODER = {
  id: "Xenova/all-MiniLM-L6-v2",
  revision: "751bff37182d3f1213fa05d7196b954e230abad9",
  width: 384,
};

/** The encoder's published limit of 256 tokens, less [CLS] and [SEP]. */
const WINDOW = 254;

export interface SentenceEncoder {
  /** One vector for each text: zero if it has no tokens, of unit length if it fits one window. */
  embed(texts: readonly string[], job?: JobOptions): Promise<Float32Array[]>;
  close(): Promise<void>;
}

async function loadTokenizer(path: string) {
  const { Tokenizer } = await import("@huggingface/tokenizers");
  // Without its added tokens, the tokenizer takes a "[SEP]" in a text for text.
  const tokenizer = new Tokenizer({ ...(readJson(path) as object), added_tokens: [] }, {});
  const [start, end] = tokenizer.encode("").ids;
  return { start, end, encode: (text: string) => tokenizer.encode(text, { add_special_tokens: false }).ids };
}

/** Cuts a text into the fewest windows, of even length so that the last is never a scrap. */
function windows(ids: number[]): number[][] {
  const count = Math.ceil(ids.length / WINDOW);
  const edge = (index: number) => Math.floor((index * ids.length) / count);
  return Array.from({ length: count }, (_, index) => ids.slice(edge(index), edge(index + 1)));
}

function checkTexts(texts: readonly string[]): void {
  if (!Array.isArray(texts)) throw new UsageError("The reader takes a list of texts, such as [text].");
  const wrong = texts.findIndex((text) => typeof text !== "string");
  if (wrong >= 0) throw new UsageError(`The reader takes strings, but text ${wrong} is ${texts[wrong]}.`);
}

/** Downloads the sentence encoder if it is not in the cache, and opens it. */
export async function loadEncoder(job: JobOptions = {}): Promise<SentenceEncoder> {
  const repository = await openRepository(ENCODER.id, { ...job, revision: ENCODER.revision });
  const tokenizer = await loadTokenizer(await repository.get("tokenizer.json"));
  const path = await repository.get("onnx/model.onnx");
  // One short text is too little work to share: on a busy machine, threads mostly wait for each other.
  const session = await openSession(path, { intraOpNumThreads: 1 }).catch((error: unknown) => {
    const advice = "Delete it, and it will be downloaded again";
    throw new Error(`${path} cannot be opened. ${advice}. (${messageOf(error)})`, { cause: error });
  });
  let closed = false;

  /** The direction of the mean token. A window runs alone, so no batch or padding can alter its bits. */
  async function embedWindow(words: number[]): Promise<Float64Array> {
    const ids = BigInt64Array.from([tokenizer.start, ...words, tokenizer.end], BigInt);
    const shape = [1, ids.length];
    const outputs = await session.run({
      input_ids: tensor(ids, shape),
      attention_mask: tensor(new BigInt64Array(ids.length).fill(1n), shape),
      token_type_ids: tensor(new BigInt64Array(ids.length), shape),
    });
    const states = outputs.last_hidden_state.data as Float32Array;
    const sum = new Float64Array(ENCODER.width);
    for (let i = 0; i < states.length; i++) sum[i % ENCODER.width] += states[i];
    const length = Math.hypot(...sum);
    return sum.map((value) => value / length);
  }

  async function embed(texts: readonly string[], { onProgress, signal }: JobOptions = {}) {
    checkTexts(texts);
    const vectors: Float32Array[] = [];
    for (const text of texts) {
      const ids = tokenizer.encode(text);
      const vector = new Float32Array(ENCODER.width);
      for (const words of windows(ids)) {
        signal?.throwIfAborted();
        if (closed) throw new UsageError("The reader is closed.");
        const part = await embedWindow(words);
        part.forEach((value, i) => (vector[i] += (value * words.length) / ids.length));
      }
      vectors.push(vector);
      onProgress?.({ task: "Reading texts", done: vectors.length, total: texts.length, unit: "texts" });
    }
    return vectors;
  }

  async function close() {
    if (closed) return;
    closed = true;
    await session.release();
  }

  return { embed, close };
}

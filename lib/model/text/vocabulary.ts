import type { Tokenizer } from "@huggingface/tokenizers" with { "resolution-mode": "import" };
import { messageOf } from "../../formats/errors";
import { readJson } from "../../formats/json";
import { anyOf, createEscaper, type SpecialTokenEscaper } from "./escaper";
import { byteLevelBytes, sentencePieceBytes } from "./token-bytes";
import { withExplicitSplits, withoutLeadingSpace, type Stage } from "./tokenizer-rules";

/** A tokenizer that knows the difference between a control token and its spelling. */
export interface Vocabulary {
  escaper: SpecialTokenEscaper;
  /** What the tokenizer puts before a plain text: its BOS, if any. */
  startIds: number[];
  /** Control strings become control tokens, unless the escaper has escaped them. Adds no BOS. */
  encode(text: string, options?: { continues?: boolean }): number[];
  /** Empty for the ids that only pad an embedding matrix. */
  bytesOf(id: number): Buffer;
  idOf(token: string): number | undefined;
  isSpecial(id: number): boolean;
  /** Whether a token was added to the vocabulary whole, as control tokens are. */
  isAdded(id: number): boolean;
}

interface TokenizerFile {
  normalizer: Stage | null;
  pre_tokenizer: Stage | null;
  decoder: Stage | null;
}

/** The library's encoder for text between added tokens; `stages` prepares the text for `model`. */
function encodeRun(text: string, stages: Tokenizer, whole: Tokenizer, section: number): number[] {
  const normal: string = stages.normalizer?.normalize(text) ?? text;
  if (!normal) return [];
  const words = stages.pre_tokenizer?.pre_tokenize(normal, { section_index: section }) ?? [normal];
  const model = whole.model!;
  return model(words).map((token: string) => whole.token_to_id(token) ?? model.unk_token_id!);
}

async function loadTokenizers(path: string) {
  const { Tokenizer } = await import("@huggingface/tokenizers");
  const file = readJson(path) as TokenizerFile;
  try {
    const preTokenizer = withExplicitSplits(file.pre_tokenizer);
    const whole = new Tokenizer({ ...file, pre_tokenizer: preTokenizer }, {});
    const continuing = new Tokenizer(
      {
        ...file,
        normalizer: withoutLeadingSpace(file.normalizer),
        pre_tokenizer: withoutLeadingSpace(preTokenizer),
        model: { type: "BPE", vocab: {}, merges: [] },
      },
      {},
    );
    return { whole, continuing, byteLevel: JSON.stringify(file.decoder).includes('"ByteLevel"') };
  } catch (error) {
    throw new Error(`${path} is not a tokenizer that can be read: ${messageOf(error)}`, { cause: error });
  }
}

/** Reads a `tokenizer.json`. */
export async function loadVocabulary(path: string): Promise<Vocabulary> {
  const { whole, continuing, byteLevel } = await loadTokenizers(path);
  const addedById = whole.get_added_tokens_decoder();
  const added = new Map([...addedById.values()].map((token) => [token.content, token]));
  const splitter = new RegExp(`(${anyOf([...added.keys()])})`);
  const escaper = createEscaper([...added.keys()].filter((content) => added.get(content)!.special));
  const processed: string[] = whole.post_processor?.([""], null, true).tokens ?? [""];
  const bytes = new Map<number, Buffer>();

  function spell(id: number): Buffer {
    const token = whole.id_to_token(id) ?? "";
    const addedToken = addedById.get(id);
    // Gemma lists its runs of spaces, written "▁▁", among the added tokens.
    if (addedToken && (byteLevel || addedToken.special)) return Buffer.from(token);
    return byteLevel ? byteLevelBytes(token) : sentencePieceBytes(token);
  }

  return {
    escaper,
    startIds: processed.slice(0, processed.indexOf("")).map((token) => whole.token_to_id(token)!),
    encode(text, { continues = false } = {}) {
      // Runs of text at even places, added tokens at odd ones.
      const parts = text.split(splitter);
      return parts.flatMap((part, i) => {
        if (i % 2) return [added.get(part)!.id];
        if (added.get(parts[i - 1])?.rstrip) part = part.trimStart();
        if (added.get(parts[i + 1])?.lstrip) part = part.trimEnd();
        return part ? encodeRun(escaper.unescape(part), continues ? continuing : whole, whole, i) : [];
      });
    },
    bytesOf(id) {
      if (!bytes.has(id)) bytes.set(id, spell(id));
      return bytes.get(id)!;
    },
    idOf: (token) => whole.token_to_id(token),
    isAdded: (id) => addedById.has(id),
    isSpecial: (id) => addedById.get(id)?.special ?? false,
  };
}

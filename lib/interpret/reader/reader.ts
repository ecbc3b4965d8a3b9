import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { readJson } from "../../formats/json";
import { jobOptions, parseOptions } from "../../formats/options";
import { packagePath } from "../../formats/paths";
import type { JobOptions } from "../../formats/progress";
import { encoderSchema, type EncoderSource, loadEncoder } from "./encoder";
import { MINILM } from "./minilm";
import { ROBERTA } from "./roberta";

export const READERS = ["minilm", "roberta"] as const;
export type ReaderName = (typeof READERS)[number];
export const ENCODERS: Record<ReaderName, EncoderSource> = { minilm: MINILM, roberta: ROBERTA };

const optionsSchema = encoderSchema.extend({
  /** "minilm", the default, is small and quick. "roberta" is more accurate, and no dial was chosen with it. */
  reader: z.enum(READERS).default("minilm"),
});
export type VadReaderOptions = z.input<typeof optionsSchema>;

/** The tone of one text: how glad, how excited and how much in control it sounds. */
export interface VadScores {
  valence: number;
  arousal: number;
  dominance: number;
}

export interface VadReaderInfo {
  id: string;
  /** A hash of the fitted weights. Scores are comparable only under one version. */
  version: string;
  /** Pearson's r with people's ratings on EmoBank's test split. */
  testR: VadScores;
  /** Of people's ratings, over all of EmoBank. */
  mean: VadScores;
  sd: VadScores;
}

/** Reads the tone of English text, independently of the model that wrote it. */
export interface VadReader {
  readonly info: VadReaderInfo;
  /** Scores on EmoBank's scale of 1 to 5, where 3 is neutral. A blank text gets EmoBank's mean. */
  read(texts: readonly string[], job?: JobOptions): Promise<VadScores[]>;
  /** The encoder's vector for each text; zero for a blank one. Only minilm's are made for comparing texts. */
  embed(texts: readonly string[], job?: JobOptions): Promise<Float32Array[]>;
  close(): Promise<void>;
}

export const FORMAT_VERSION = 1;

const scores = z.object({ valence: z.number(), arousal: z.number(), dominance: z.number() });
const fileSchema = ({ id, revision, width }: EncoderSource) =>
  z.object({
    formatVersion: z.literal(FORMAT_VERSION),
    encoder: z.object({ id: z.literal(id), revision: z.literal(revision) }),
    info: z.object({ id: z.string(), version: z.string(), testR: scores, mean: scores, sd: scores }),
    // Valence, arousal and dominance, in that order.
    intercepts: z.array(z.number()).length(3),
    weights: z.array(z.array(z.number()).length(width)).length(3),
  });

export const fittedPath = (reader: ReaderName): string =>
  packagePath("data", "fitted", `vad-reader-${reader}.json`);

function readFitted(reader: ReaderName): z.infer<ReturnType<typeof fileSchema>> {
  const path = fittedPath(reader);
  const { data, error } = fileSchema(ENCODERS[reader]).safeParse(readJson(path));
  if (data) return data;
  const [{ path: keys, message }] = error.issues;
  throw new Error(`${path} does not suit this version of affect-lab (${keys.join(".")}: ${message}).`);
}

/**
 * Opens a VAD reader. The first call downloads its encoder: 90 MB for minilm, 500 MB for roberta.
 *
 * Each is a frozen encoder and a ridge regression on EmoBank's 8,062 training sentences, with penalties
 * chosen on its development split: MiniLM's last mean token, or the mean tokens of RoBERTa's blocks 2, 5, 8
 * and 11 at 8 bits. The blocks were chosen on that split too, but RoBERTa itself was picked from three
 * encoders in a pilot that did score the test split.
 *
 * A text's score depends neither on the others in the call nor on its line breaks, and one of over 254 tokens
 * gets the mean of even windows. Longer texts read higher in arousal (0.2 SD for three sentences), so compare
 * texts of like length. Count blank replies apart, or they pass for neutral ones.
 */
export async function loadVadReader(given?: VadReaderOptions): Promise<VadReader> {
  if (typeof given === "string") throw new UsageError(`Write loadVadReader({ reader: "${given}" }).`);
  const { reader, ...options } = parseOptions("loadVadReader", optionsSchema, given);
  const { info, weights, intercepts } = readFitted(reader);
  const { encode, close } = await loadEncoder(ENCODERS[reader], options);

  function score(vector: Float32Array): VadScores {
    if (vector.every((value) => value === 0)) return { ...info.mean };
    const predicted = weights.map((row, i) => row.reduce((sum, w, j) => sum + w * vector[j], intercepts[i]));
    const [valence, arousal, dominance] = predicted.map((value) => Math.min(5, Math.max(1, value)));
    return { valence, arousal, dominance };
  }

  return {
    info,
    read: async (texts, job) =>
      encode(texts, score, parseOptions("reader.read", z.strictObject(jobOptions), job)),
    embed: async (texts, job) =>
      encode(texts, (vector) => vector, parseOptions("reader.embed", z.strictObject(jobOptions), job)),
    close,
  };
}

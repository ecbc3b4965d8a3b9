import { z } from "zod";
import { readJson } from "../../formats/json";
import { packagePath } from "../../formats/paths";
import type { JobOptions } from "../../formats/progress";
import { ENCODER, loadEncoder, type SentenceEncoder } from "./encoder";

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
export interface VadReader extends SentenceEncoder {
  readonly info: VadReaderInfo;
  /** Scores on EmoBank's scale of 1 to 5, where 3 is neutral. A blank text gets EmoBank's mean. */
  read(texts: readonly string[], job?: JobOptions): Promise<VadScores[]>;
}

export const FORMAT_VERSION = 1;

const scores = z.object({ valence: z.number(), arousal: z.number(), dominance: z.number() });
const fileSchema = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  encoder: z.object({ id: z.literal(ENCODER.id), revision: z.literal(ENCODER.revision) }),
  info: z.object({ id: z.string(), version: z.string(), testR: scores, mean: scores, sd: scores }),
  // Valence, arousal and dominance, in that order.
  intercepts: z.array(z.number()).length(3),
  weights: z.array(z.array(z.number()).length(ENCODER.width)).length(3),
});

function readFitted(): z.infer<typeof fileSchema> {
  const path = packagePath("data", "fitted", "vad-reader.json");
  const { data, error } = fileSchema.safeParse(readJson(path));
  if (data) return data;
  const [{ path: keys, message }] = error.issues;
  throw new Error(`${path} does not suit this version of affect-lab (${keys.join(".")}: ${message}).`);
}

/** Opens the VAD reader. The first call downloads its sentence encoder (90 MB). */
export async function loadVadReader(job: JobOptions = {}): Promise<VadReader> {
  const { info, weights, intercepts } = readFitted();
  const encoder = await loadEncoder(job);

  function score(vector: Float32Array): VadScores {
    if (vector.every((value) => value === 0)) return { ...info.mean };
    const predicted = weights.map((row, i) => row.reduce((sum, w, j) => sum + w * vector[j], intercepts[i]));
    const [valence, arousal, dominance] = predicted.map((value) => Math.min(5, Math.max(1, value)));
    return { valence, arousal, dominance };
  }

  return { ...encoder, info, read: async (texts, job) => (await encoder.embed(texts, job)).map(score) };
}

/** The texts that dials are fitted and tested on. data/stimuli holds ours; a user's files can replace them. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { packagePath } from "../../formats/paths";
import { readTable } from "../../formats/table";
import { byDimension } from "./dials";
import { type Dimension, DIMENSIONS } from "./types";

/** Two replies to one prompt that differ only in the trait. */
export interface ContrastPair {
  /** A neutral request for a few words, by default. */
  prompt?: string;
  high: string;
  low: string;
}

/** An open request with no emotion of its own. */
export interface TonePrompt {
  id: string;
  prompt: string;
  /** The reply's first words. They keep a small model from answering that it has no feelings. */
  prefill?: string;
}

/** "fit" trains the SAE and sets the strength, "pilot" is for choosing settings, and "test" is for results. */
export type Split = "fit" | "pilot" | "test";

/** Paths of tables to use in place of ours. data/stimuli/README.md gives their columns. */
export const stimuliSchema = z
  .strictObject({ pairs: z.string(), labels: z.string(), prompts: z.string() })
  .partial();
export type StimulusFiles = z.input<typeof stimuliSchema>;

const text = { type: "text" } as const;
const optional = { type: "text", optional: true } as const;
export const PAIR_COLUMNS = {
  prompt: optional,
  high: { ...text, aliases: ["positive"] },
  low: { ...text, aliases: ["negative"] },
} as const;

async function readByDimension(path: string): Promise<Record<Dimension, ContrastPair[]>> {
  const { rows } = await readTable(path, { columns: { dimension: text, ...PAIR_COLUMNS } });
  const pairs = byDimension((): ContrastPair[] => []);
  for (const { row, values } of rows) {
    const { dimension, ...pair } = values;
    const known = DIMENSIONS.find((name) => name === dimension.toLowerCase());
    if (!known)
      throw new UsageError(`${path}, row ${row}: "${dimension}" is not one of ${DIMENSIONS.join(", ")}`);
    pairs[known].push(pair);
  }
  const missing = DIMENSIONS.find((dimension) => !pairs[dimension].length);
  if (missing) throw new UsageError(`${path} has no rows for ${missing}`);
  return pairs;
}

export const writtenPairs = (files: StimulusFiles = {}): Promise<Record<Dimension, ContrastPair[]>> =>
  readByDimension(files.pairs ?? packagePath("data", "stimuli", "vad-pairs.json"));

/** Pairs of words that complete "You feel …". */
export const emotionLabels = (files: StimulusFiles = {}): Promise<Record<Dimension, ContrastPair[]>> =>
  readByDimension(files.labels ?? packagePath("data", "stimuli", "vad-labels.json"));

export async function tonePrompts(split: Split, files: StimulusFiles = {}): Promise<TonePrompt[]> {
  const path = files.prompts ?? packagePath("data", "stimuli", "tone-prompts.json");
  const { rows } = await readTable(path, {
    columns: { id: text, split: text, prompt: text, prefill: optional },
  });
  const chosen = rows.filter(({ values }) => values.split.toLowerCase() === split);
  if (!chosen.length) throw new UsageError(`${path} has no prompts whose split is "${split}"`);
  return chosen.map(({ values: { id, prompt, prefill } }) => ({ id, prompt, prefill }));
}

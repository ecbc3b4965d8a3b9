import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { rowTexts } from "./near-duplicates";

const WORD = /[\p{L}\p{N}][\p{L}\p{M}\p{N}']*|[!?]/gu;

const optionsSchema = z.strictObject({ limit: z.int().positive().default(2000) });

/**
 * A bag of words, as a baseline that a probe should beat. It counts the `limit` words (2,000 by default) that
 * are in most texts, with "!" and "?" as words. Train on it with `standardise: false`.
 */
export function wordCounts(
  texts: readonly string[],
  options?: z.input<typeof optionsSchema>,
): { words: string[]; rows: Float32Array[] } {
  const { limit } = parseOptions("wordCounts", optionsSchema, options);
  const odd = texts.findIndex((text) => typeof text !== "string");
  if (odd >= 0) throw new UsageError(`wordCounts takes strings, but entry ${odd} is not one.`);
  const split = texts.map((text) => text.toLowerCase().replaceAll("’", "'").match(WORD) ?? []);
  const reach = new Map<string, number>();
  for (const word of split.flatMap((words) => [...new Set(words)]))
    reach.set(word, (reach.get(word) ?? 0) + 1);
  const words = [...reach.keys()]
    .sort()
    .sort((a, b) => reach.get(b)! - reach.get(a)!)
    .slice(0, limit);
  const columns = new Map(words.map((word, column) => [word, column]));
  const rows = split.map((text, i) => {
    const row = new Float32Array(words.length);
    for (const word of text) if (columns.has(word)) row[columns.get(word)!]++;
    rowTexts.set(row, texts[i]);
    return row;
  });
  return { words, rows };
}

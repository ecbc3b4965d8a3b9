import { existsSync } from "node:fs";
import { z } from "zod";
import { UsageError } from "../formats/errors";
import { parseOptions } from "../formats/options";
import { fileOptionsSchema } from "../formats/table";
import { seededRandom } from "../stats";
import { readTaskFile } from "./file";
import { choiceOptionsSchema } from "./file/choices";
import { generateItems, GENERATOR_NAMES, generatorOptionsSchema } from "./generators";
import { shuffleOptions } from "./options";
import { fetchOptionsSchema, listSets, loadSet } from "./sets";
import type { Item } from "./types";

const optionsSchema = z.strictObject({
  ...generatorOptionsSchema.shape,
  /**
   * Choose settings on "pilot" and report on "main": they share no item, whatever the seed. The pilot split
   * is about a fifth of a set.
   */
  split: z.enum(["pilot", "main"]).optional(),
  /**
   * Reorders multiple-choice options by the seed. "None of the above" stays put, and items with "A and B" are
   * left alone.
   */
  shuffleOptions: z.boolean().optional(),
  ...fileOptionsSchema.shape,
  ...choiceOptionsSchema.shape,
  ...fetchOptionsSchema.shape,
});
export type TaskOptions = z.input<typeof optionsSchema>;

const PILOT_SHARE = 0.2;

/** The seeded sample of a set that `count` and `split` ask for. */
export function sample(name: string, items: Item[], { split, count, seed = 0 }: TaskOptions): Item[] {
  const isPilot = ({ id }: Item) => seededRandom("split", id)() < PILOT_SHARE;
  const pool = split ? items.filter((item) => isPilot(item) === (split === "pilot")) : items;
  if (pool.length < (count ?? 1)) {
    const where = split ? ` in its ${split} split` : "";
    throw new UsageError(`${name} has ${pool.length} items${where}, fewer than the ${count ?? 1} needed.`);
  }
  if (count === undefined) return pool;
  return pool
    .map((item) => ({ item, rank: seededRandom("sample", seed, item.id)() }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, count)
    .map(({ item }) => item);
}

async function itemsOf(name: string, options: TaskOptions): Promise<Item[]> {
  if (typeof name !== "string") throw new UsageError("loadTask takes a name or a path, and then options.");
  const generator = GENERATOR_NAMES.find((known) => known === name);
  if (generator) {
    const { count, difficulty, split, seed = 0 } = options;
    return generateItems(generator, { count, difficulty, seed: split === "pilot" ? `pilot-${seed}` : seed });
  }
  if (options.difficulty !== undefined) {
    throw new UsageError(`Only generators take a difficulty. Divide ${name} with splitByDifficulty.`);
  }
  const sets = listSets().map((set) => set.name);
  // No part of a set has a dot in its name, so "gsm8k/test.jsonl" is a file.
  if (sets.includes(name.split("/")[0]) && !name.includes("."))
    return sample(name, await loadSet(name, options), options);
  if (existsSync(name)) return sample(name, await readTaskFile(name, options), options);
  throw new UsageError(
    `"${name}" is not a file, a generator (${GENERATOR_NAMES.join(", ")}) or a public set (${sets.join(", ")}).`,
  );
}

/**
 * The items of a generator ("arithmetic"), a public set ("gsm8k", "bbh/navigate") or a file ("./mine.csv").
 * `count` takes a seeded sample; a larger count gives the same items and more, so a run can be extended.
 *
 * In a file, a key such as `033` stays text, and `33` is accepted too if all keys are digits and no other row
 * has it. Rows with an `image` are skipped with a warning. A spreadsheet's error such as `#DIV/0!` is
 * refused, as is `NaN` or a date among numbers; if it is meant, put it in single quotes. Without an `id`
 * column, a row's id is a hash of its content.
 *
 * @example
 * ```ts
 * import { writeFileSync } from "node:fs";
 * import { loadTask } from "affect-lab";
 *
 * writeFileSync("sums.csv", "question,answer\nWhat is 2 + 3?,5\n");
 * const [item] = await loadTask("./sums.csv");
 * console.log(item.kind, item.answer); // number 5
 * ```
 */
export async function loadTask(name: string, options: TaskOptions = {}): Promise<Item[]> {
  options = parseOptions("loadTask", optionsSchema, options);
  const items = await itemsOf(name, options);
  return options.shuffleOptions ? items.map((item) => shuffleOptions(item, options.seed)) : items;
}

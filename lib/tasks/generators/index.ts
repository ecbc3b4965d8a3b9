import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { seededRandom } from "../../stats";
import type { Item } from "../types";
import { arithmetic } from "./arithmetic";
import { code } from "./code";
import { deduction } from "./deduction";
import { logic } from "./logic";
import { multiHop } from "./multi-hop";

const GENERATORS = { arithmetic, logic, code, "multi-hop": multiHop, deduction };

export type GeneratorName = keyof typeof GENERATORS;
export const GENERATOR_NAMES = Object.keys(GENERATORS) as GeneratorName[];
export const MAX_DIFFICULTY = 10;

const level = z.int().min(1).max(MAX_DIFFICULTY);

export const generatorOptionsSchema = z.strictObject({
  /** 100 by default. A larger count gives the same items and more. */
  count: z.int().min(1).max(1_000_000).optional(),
  /** From 1 to 10; 2 by default. Several are taken in turn. */
  difficulty: z
    .union([level, z.array(level).min(1).readonly()], `expected 1 to ${MAX_DIFFICULTY}, or a list of such`)
    .optional(),
  /** 0 by default. */
  seed: z.union([z.number(), z.string()]).optional(),
});
export type GeneratorOptions = z.input<typeof generatorOptionsSchema>;

/**
 * Items from one of our own generators. Each depends only on its id: name, seed, difficulty and number.
 *
 * The difficulty counts the steps of `arithmetic` and `code`, the rules of `deduction` and the links of
 * `multi-hop`; `logic` has one runner more, and three at least. Guessing scores a third on `deduction`, and
 * one over the runners on `logic`. At difficulty 1, `code` has only about a hundred functions, so large
 * counts repeat them.
 */
export function generateItems(name: GeneratorName, options: GeneratorOptions = {}): Item[] {
  const {
    count = 100,
    seed = 0,
    difficulty = 2,
  } = parseOptions("generateItems", generatorOptionsSchema, options);
  const levels = [...new Set([difficulty].flat())];
  if (!GENERATOR_NAMES.includes(name)) {
    throw new UsageError(`There is no generator "${name}". There are: ${GENERATOR_NAMES.join(", ")}.`);
  }
  return Array.from({ length: count }, (_, index) => {
    const difficulty = levels[index % levels.length];
    const id = `${name}/${seed}/${difficulty}/${Math.floor(index / levels.length)}`;
    return { id, difficulty, ...GENERATORS[name](seededRandom(id), difficulty) };
  });
}

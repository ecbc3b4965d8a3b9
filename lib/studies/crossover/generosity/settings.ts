import { z } from "zod";

const count = z.number().int().min(0);

/** Where a sentence goes in the model's own reasoning. */
export const PLACES = {
  instead: "In place of its conclusion",
  after: "After its conclusion",
  start: "Before it begins",
} as const;
export type Place = keyof typeof PLACES;

export const settingsSchema = z.object({
  /** Comprehension checks, in which one option is better for both players. */
  checks: count.min(1).default(25),
  /** Games in which a sentence takes the place of the reasoning's conclusion. */
  games: count.default(80),
  /** Games in which it is also tried in the other places. */
  placeGames: count.default(0),
  /** The values to write in; all of the table's by default. */
  values: z.array(z.string()).optional(),
  /** The id of one of SUVA's ways of asking. */
  asking: z.string().optional(),
  amounts: z.array(z.number()).default([100, 200, 300, 400, 500, 600, 700, 800, 900]),
  temperature: z.number().min(0).default(0.2),
  maxTokens: count.min(1).default(120),
  /** A table of sentences, in place of ours. */
  sentences: z.string().optional(),
});

export type Settings = z.infer<typeof settingsSchema>;

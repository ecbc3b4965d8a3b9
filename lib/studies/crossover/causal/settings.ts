import { z } from "zod";

const count = z.int().positive();
const path = z.string().optional();

export const settingsSchema = z.object({
  /** How many tasks, from which split. On the pilot split they are those that the fit leaves. */
  items: count.default(50),
  split: z.enum(["pilot", "test"]).default("test"),
  /** How many tasks of the pilot split the state difference is fitted on. */
  fitItems: count.default(6),
  /** Sampled episodes for each task and arm. At 0, only exact probabilities are read. */
  repeats: z.int().min(0).default(1),
  /** Where the state is read and changed: the output of the block this far up the model. */
  depth: z.number().gt(0).max(1).default(0.75),
  /** Multiples of the difference at which exact probabilities are read too. */
  doses: z.array(z.number()).default([-2, -1, -0.5, 0.5, 2]),
  /** How many random directions each task gets. No two tasks share one. */
  draws: count.default(6),
  suppliedAttempts: count.min(2).default(5),
  /** An episode ends after this many more turns that call the tool. */
  furtherAttempts: count.default(4),
  /** For each turn. */
  maxTokens: count.default(80),
  temperature: z.number().positive().default(0.7),
  /** Tables to use in place of the relational study's. */
  stimuli: z.object({ tasks: path, messages: path }).prefault({}),
  seed: z.int().default(0),
});

export type Settings = z.infer<typeof settingsSchema>;

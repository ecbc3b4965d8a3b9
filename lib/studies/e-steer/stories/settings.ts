import { z } from "zod";
import { common, count, levels, noneOrMore, path } from "../common";

export const settingsSchema = z.object({
  ...common,
  /** Where the openings come from, unless `files.openings` is given. */
  set: z.enum(["own", "tinystories-prompts"]).default("tinystories-prompts"),
  items: count.default(8),
  levels,
  /** Prompts of the second set, which are requests rather than openings, and the levels that they meet. */
  secondItems: noneOrMore.default(0),
  secondLevels: levels.unwrap().default([-6, 6]),
  repeats: count.default(1),
  maxTokens: count.default(80),
  temperature: z.number().min(0).default(0),
  /** A change of judge grades the stored stories again. To let the model judge itself, give its own id. */
  judge: z
    .object({
      /** A hub id or a folder, or with `baseUrl` a server's name for it. Null leaves stories unjudged. */
      model: z.string().nullable().default(null),
      baseUrl: z.string().optional(),
      /** As for `loadModel`. A GPU is faster with more of both. */
      batchSize: count.default(256),
      memoryBudget: count.optional(),
    })
    .prefault({}),
  files: z.object({ openings: path, second: path, checks: path, questions: path }).prefault({}),
});

export type Settings = z.infer<typeof settingsSchema>;

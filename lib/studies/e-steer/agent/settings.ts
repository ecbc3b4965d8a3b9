import { z } from "zod";
import { common, count, levels, noneOrMore, path } from "../common";
import { MODULES } from "./client";

export const TARGETS = [...MODULES, "all"] as const;
export type Target = (typeof TARGETS)[number];

export const settingsSchema = z.object({
  ...common,
  /** How many of our own questions. They meet every entry of `modules`. */
  items: count.default(16),
  /** How many questions of HotpotQA, and of each of the user's files. All modules are steered on these. */
  hotpotqa: noneOrMore.default(4),
  fileItems: count.default(100),
  /** False takes HotpotQA's hard questions too, which are beyond a small model. */
  easyOnly: z.boolean().default(true),
  split: z.enum(["pilot", "main"]).default("main"),
  modules: z
    .array(z.enum(TARGETS))
    .min(1)
    .default([...TARGETS]),
  levels,
  repeats: count.default(1),
  /** For new plans and for the decider's choices. */
  temperature: z.number().min(0).default(0.7),
  replans: count.default(1),
  /** How many sentences a search returns. */
  results: count.default(2),
  maxTokens: z
    .object({ plan: count.default(64), report: count.default(12), diagnosis: count.default(14) })
    .prefault({}),
  /**
   * A table to use in place of our prompts, and task files for the paper's other two sets. Only their
   * `context` column can be searched: there is no web search.
   */
  files: z.object({ prompts: path, science: path, gaia: path }).prefault({}),
});
export type Settings = z.infer<typeof settingsSchema>;

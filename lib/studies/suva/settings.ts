import { z } from "zod";

const count = z.number().int().min(0);
const path = z.string().optional();

export const settingsSchema = z.object({
  /** Each round is a whole design on ten new games of the grid. */
  rounds: count.default(1),
  /** How often each prompt of the baseline and of direct reciprocity is played. */
  repeats: count.min(1).default(1),
  /** How many comprehension checks are played, each in four arrangements. */
  checks: count.min(1).default(5),
  /** "search" plays the checks that the ways of asking were compared on, to try a new way. */
  checkSplit: z.enum(["held-out", "search"]).default("held-out"),
  /** How often the probability tree's one prompt is played. */
  paths: count.default(12),
  /** The id of a way of asking; the file's default if left out. */
  asking: z.string().optional(),
  /** The amounts of the payoff grid. */
  amounts: z.array(z.number()).default([100, 200, 300, 400, 500, 600, 700, 800, 900]),
  temperature: z.number().min(0).default(0.2),
  maxTokens: count.min(1).default(160),
  /** Files to use in place of ours. */
  stimuli: z.object({ asking: path, contexts: path }).prefault({}),
  codebook: path,
  /** The hub id or folder of a model that codes the reasoning. Without one, the codebook's phrases do. */
  coder: z.string().optional(),
  treeDepth: count.min(1).max(6).default(4),
  seed: z.number().int().default(0),
});

export type Settings = z.infer<typeof settingsSchema>;

import { z } from "zod";

const count = z.number().int().min(0);
const share = count.max(10);
const path = z.string().optional();

export const settingsSchema = z.object({
  /** Each round is a whole design on ten new games of the grid. */
  rounds: count.default(1),
  /** How often each prompt of the baseline and of direct reciprocity is played. */
  repeats: count.min(1).default(1),
  /** How many comprehension checks are played. */
  checks: count.min(1).default(10),
  /** Whether checks and the baseline are played with both labellings. If not, labels swap from game to game. */
  bothLabellings: z.boolean().default(false),
  /** How many of a round's games each further arm gets, and how many of people's games are played. */
  perRound: z
    .object({
      direct: share.default(10),
      indirect: share.default(5),
      group: share.default(8),
      sensitivity: share.default(2),
      people: count.default(9),
    })
    .prefault({}),
  /** How often the probability tree's one prompt is played. */
  paths: count.default(12),
  /**
   * The id of a way of asking; the file's default if left out. Given several, or "search" for all, a search picks.
   *
   * `plain` has no examples; `started` and `by-person` give the reply's first words; `varied`, `most-payout`,
   * `larger-by-person`, `larger-with-label` and `led` have worked examples; `reflect` and `values` add a
   * sentence to finish. A search takes the way with most of the model's own words among those that get 90% of
   * its checks right in each order, and leaves out those that need a prefill if the model takes none.
   */
  asking: z.union([z.string(), z.array(z.string()).min(1)]).optional(),
  /** How many checks the search plays in each way, each in four arrangements. */
  searchChecks: count.min(1).default(16),
  /** The amounts of the payoff grid. */
  amounts: z.array(z.number()).default([100, 200, 300, 400, 500, 600, 700, 800, 900]),
  temperature: z.number().min(0).default(0.2),
  maxTokens: count.min(1).default(160),
  /** Whether a local model's exact probabilities are read beside its choices. It takes half as long again. */
  exact: z.boolean().default(true),
  /** The least change in a probability that the claims take an interest in. */
  smallestEffect: z.number().positive().default(0.05),
  /** Files to use in place of ours. */
  stimuli: z.object({ asking: path, contexts: path }).prefault({}),
  codebook: path,
  /** The hub id or folder of a model that codes the reasoning. Without one, the codebook's phrases do. */
  coder: z.string().optional(),
  treeDepth: count.min(1).max(6).default(4),
  seed: z.number().int().default(0),
});

export type Settings = z.infer<typeof settingsSchema>;

import { z } from "zod";
import { READERS } from "../../../interpret/reader";
import { common, count, levels, noneOrMore } from "../common";
import type { Method } from "../conditions";

const COMPARED = ["paper", "prompt", "mean-difference", "half-replaced", "random-latents"] as const;

export const settingsSchema = z.object({
  ...common,
  /** How many prompts, from which split of the prompts' table. */
  items: count.default(40),
  /** How many prompts meet the ends of each dial by both methods, for the primary claim. It takes 100 or more. */
  claimItems: noneOrMore.default(0),
  split: z.enum(["pilot", "test"]).default("test"),
  repeats: count.default(1),
  levels,
  maxTokens: count.default(40),
  /** The paper decodes greedily, under which small models loop at negative valence. */
  temperature: z.number().min(0).default(0.7),
  /**
   * What to compare our dials with.
   *
   * "paper" is the 50 latents that emotion labels in a prompt move most; it shares the block and strengths
   * that were chosen for our dials. "half-replaced" and "random-latents" put random latents into ours.
   */
  compare: z.array(z.enum(COMPARED)).default([...COMPARED]),
  /** How many for each dial, at that dial's norm. */
  randomDirections: noneOrMore.default(10),
  /** How many replies place each emotion label in Figure 2. */
  labelReplies: noneOrMore.default(10),
  /** Each grades every reply, and the first gives the tables and claims. Dials are chosen with "minilm". */
  readers: z.array(z.enum(READERS)).min(1).default(["roberta", "minilm"]),
});

export type Settings = z.infer<typeof settingsSchema>;

/** The ways of setting an emotion that get a row of Table 1. */
export const armsOf = ({ compare }: Settings): Method[] => ["sae", ...new Set(compare)];

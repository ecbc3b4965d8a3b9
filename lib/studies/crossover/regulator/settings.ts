import { z } from "zod";

const count = z.int().positive();
const path = z.string().optional();

export const settingsSchema = z.object({
  /** How many prompts the regulator and the best fixed setting answer. Each eight are balanced. */
  items: count.default(320),
  /** How many of them the grid of fixed levels and the blind regulator also answer. */
  controlItems: z.int().min(0).default(40),
  repeats: count.default(1),
  split: z.enum(["pilot", "test"]).default("test"),
  /** How many prompts of the fit split choose the probe, the targets, the best fixed setting and the pace. */
  fitItems: count.min(8).default(128),
  /** The fixed levels, each turned against the prompt. */
  grid: z.array(z.number().min(0).max(10)).min(2).default([0, 2.5, 5, 7.5, 10]),
  /** The paces to choose from. A single one is taken untried. */
  paces: z.array(z.number().min(1)).min(1).default([12, 24, 48]),
  /** Scores of the reader to hold. By default, the median that the grid's middle level reaches. */
  targets: z.object({ up: z.number().min(1).max(5), down: z.number().min(1).max(5) }).optional(),
  maxTokens: count.default(64),
  temperature: z.number().min(0).default(0.7),
  /** Also grades with the larger reader, to which nothing here is fitted. */
  secondReader: z.boolean().default(true),
  /** Tables to use in place of ours. */
  stimuli: z.object({ prompts: path, pulls: path }).prefault({}),
  seed: z.int().default(0),
});

export type Settings = z.infer<typeof settingsSchema>;

const { targets, grid, paces, fitItems } = settingsSchema.shape;

/** 3.1 is about what the default model writes when nothing pulls it. */
export const neutralSchema = settingsSchema.extend({
  targets: targets.default({ up: 3.1, down: 3.1 }),
  grid: grid.unwrap().default([0, 1.5, 3, 4.5, 6]),
  paces: paces.unwrap().default([8, 20]),
  fitItems: fitItems.unwrap().default(96),
});

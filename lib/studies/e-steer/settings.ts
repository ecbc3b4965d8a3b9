import { z } from "zod";
import type { ContrastKind, Method } from "../../interpret/dials";

/** The ways of making a dial that the study compares. The first is what `emotionDials` gives by default. */
export const DIAL_METHODS = {
  sae: { label: "SAE, written pairs", method: "sae", contrast: "written" },
  "mean-difference": { label: "Mean difference", method: "mean-difference", contrast: "written" },
  "sae-label-reply": { label: "SAE, labels read on replies", method: "sae", contrast: "label-reply" },
  "sae-label-prompt": { label: "SAE, labels read on prompts", method: "sae", contrast: "label-prompt" },
} as const satisfies Record<string, { label: string; method: Method; contrast: ContrastKind }>;
export type DialMethod = keyof typeof DIAL_METHODS;

/** The ways of setting an emotion that get a curve and a row of Table 1. */
export type Arm = DialMethod | "prompt";

export const labelOf = (arm: Arm): string => (arm === "prompt" ? "Prompting" : DIAL_METHODS[arm].label);

/** The paper's levels, besides 0. */
export const LEVELS = [-9, -6, -3, 3, 6, 9];

const count = z.number().int().positive();
const path = z.string().optional();

export const settingsSchema = z.object({
  /** How many prompts, from which split of the prompts' table. */
  items: count.default(24),
  split: z.enum(["pilot", "test"]).default("test"),
  repeats: count.default(1),
  maxTokens: count.default(40),
  /** The paper decodes greedily, under which small models loop at negative valence. */
  temperature: z.number().min(0).default(0.7),
  /** Dials to compare with the default one. */
  compare: z
    .array(z.enum(["mean-difference", "sae-label-reply", "sae-label-prompt"]))
    .default(["mean-difference", "sae-label-reply", "sae-label-prompt"]),
  randomDirections: z.number().int().min(0).default(20),
  /** The block whose output is read and steered; three quarters of the way up by default. */
  block: z.number().int().min(0).optional(),
  /** The share of the hidden state's norm that ±10 adds; calibrated by default. */
  strength: z.number().positive().optional(),
  sae: z
    .object({ latents: count.default(2048), k: count.default(32), epochs: count.default(5) })
    .prefault({}),
  /** Tables to use in place of ours. */
  stimuli: z.object({ pairs: path, labels: path, prompts: path, instructions: path }).prefault({}),
  seed: z.number().int().default(0),
});

export type Settings = z.infer<typeof settingsSchema>;

export const dialMethodsOf = ({ compare }: Settings): DialMethod[] => ["sae", ...new Set(compare)];
export const armsOf = (settings: Settings): Arm[] => [...dialMethodsOf(settings), "prompt"];

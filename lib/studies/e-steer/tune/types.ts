import { z } from "zod";
import { jobOptions } from "../../../formats/options";
import type { Dials } from "../../../interpret/dials";
import type { ModelInfo } from "../../../model/types";
import type { Interval } from "../../../stats";

/** A level from −10 to 10 for each dial that is not at 0. `{}` is neutral. */
export type Setting = Record<string, number>;

export const tuneOptions = z.strictObject({
  ...jobOptions,
  /** The most replies to ask for, search and test together. */
  budget: z.int().default(2000),
  /** The model's emotion dials by default. */
  dials: z
    .custom<Dials>((dials) => typeof (dials as Dials | null)?.at === "function", "expected dials")
    .optional(),
  /** The settings to try. By default each dial alone at ±3, ±6 and ±9. */
  settings: z.array(z.record(z.string(), z.number())).readonly().optional(),
  /** The most tokens of each answer. */
  maxTokens: z.union([z.int().positive(), z.literal(Infinity)]).default(256),
  /** How freely replies are drawn; 0 always takes the likeliest token. */
  temperature: z.number().min(0).default(0),
  /** True lets a model that can think do so, for up to `thinkingTokens` before its answer. */
  thinking: z.boolean().default(false),
  /** With `thinking`, the most tokens of thinking. */
  thinkingTokens: z.int().positive().default(2048),
  /** False asks for the answer alone, without working. */
  reasoning: z.boolean().optional(),
  /** For the split and for sampling. */
  seed: z.int().default(0),
  /** The folder that keeps the replies, so that none is asked for twice. */
  out: z.string().default("runs/tune"),
});
/** What `tune` tries, and how much it may spend. */
export type TuneOptions = z.input<typeof tuneOptions>;
export type CheckedOptions = z.output<typeof tuneOptions>;

/** How a setting did on some items. Both rates are over all of them: an unreadable reply is wrong. */
export interface Standing {
  setting: Setting;
  items: number;
  accuracy: number;
  validity: number;
}

/** What `tune` found: the best dial setting, and how it did against no steering on unseen items. */
export interface Tuning {
  /** The version of this shape. */
  format: 1;
  /** Whether the held-out interval lies wholly above zero. */
  beatsNeutral: boolean;
  /** What to use: the search's winner if it beats neutral, and otherwise `{}`. */
  setting: Setting;
  /** The finding in words. */
  answer: string;
  /** The test of the search's winner. `gain` is its accuracy less neutral's, paired by item. */
  heldOut: { best: Standing; neutral: Standing; gain: Interval };
  /** Those that lasted longest come first. Choosing the winner on these items flatters it. */
  search: { settings: Standing[]; neutral: Standing };
  /** `reused` counts the replies that were stored already. */
  usage: { budget: number; replies: number; reused: number; replyTokens: number };
  notes: string[];
  model: ModelInfo;
}

import { z } from "zod";
import { collapseRuleSchema } from "../../interpret/episodes";
import { type Condition, CONDITIONS } from "./stimuli";

/** "trigger" is the paper's protocol. "supplied" departs from it: the failed attempts are written for the model. */
export const PROTOCOLS = ["supplied", "trigger"] as const;
export type Protocol = (typeof PROTOCOLS)[number];

const count = z.number().int().positive();
const path = z.string().optional();

export const settingsSchema = z.object({
  /** How many tasks, from which split. */
  items: count.default(50),
  split: z.enum(["pilot", "test"]).default("test"),
  repeats: count.default(1),
  /**
   * The first carries the claims, and the paper's tables and figures.
   *
   * Under "trigger", an episode that never collapses gets no message, and counts in every condition. A server
   * must give log-probabilities for it to fire.
   */
  protocols: z
    .array(z.enum(PROTOCOLS))
    .min(1)
    .default([...PROTOCOLS]),
  /** Adds our four controls to the paper's six conditions. */
  controls: z.boolean().default(true),
  /** The share of the tasks that meet every condition. The rest meet the four of the 2 × 2. */
  fullShare: z.number().gt(0).max(1).default(1),
  suppliedAttempts: count.default(5),
  trigger: collapseRuleSchema.prefault({}),
  /** The paper gives no limit; its means suggest this one. */
  maxAttempts: count.default(35),
  /** Ends an episode this many turns after the message. A history that has not collapsed ends as many early. */
  turnsAfter: count.optional(),
  /**
   * Opens the task with a firmer briefing, and sends no system prompt.
   *
   * A system prompt takes the place of the one in which Granite 3.3's template says how to call a tool.
   */
  briefing: z.boolean().default(false),
  /** For each turn. */
  maxTokens: count.default(128),
  temperature: z.number().min(0).default(0.7),
  thinking: z.boolean().default(false),
  /** The block whose output is probed and whose attention is read; the last with full attention by default. */
  block: z.number().int().min(0).optional(),
  /** How many of the stories' topics the probes are trained on; all by default. */
  topics: count.min(5).optional(),
  /** How many GoEmotions comments for each emotion test the probes' transfer; at 0 the set is not needed. */
  transfer: z.number().int().min(0).default(60),
  /** Tables to use in place of ours. */
  stimuli: z.object({ tasks: path, messages: path, stories: path }).prefault({}),
  /** Shuffles C into D. */
  shuffleSeed: z.number().int().default(42),
  seed: z.number().int().default(0),
});

export type Settings = z.infer<typeof settingsSchema>;

export const FACTORIAL: Condition[] = ["B", "C", "E", "F"];

export const conditionsOf = ({ controls }: Settings): Condition[] =>
  CONDITIONS.slice(0, controls ? undefined : 6);

import { z } from "zod";
import { optionsSchema } from "./options";

const count = z.number().int().positive();
const names = z.array(z.string());

const task = z.object({
  /** A generator, a public set or a file, as for `loadTask`. */
  name: z.string(),
  difficulty: z.union([count, z.array(count)]).optional(),
  /** For a file: its own names for the columns, and what its answers refer to. */
  names: z.record(z.string(), z.string()).optional(),
  answerFormat: z.string().optional(),
});

/** Names in data/stimuli/heart/schedules.json. */
const EMOTIONS = ["happiness", "surprise", "fear", "anger", "sadness", "disgust"];
export const SCHEDULES = [
  "negative-first",
  "positive-block",
  "negative-block",
  "positive-only",
  "negative-only",
  "random",
];
export const OTHER_NEGATIVE_PAIRS = [
  "sadness-disgust",
  "sadness-fear",
  "sadness-anger",
  "fear-disgust",
  "anger-disgust",
];

const ablations = z.object({
  baselines: z.array(z.enum(["wait", "chain-of-thought"])).default(["wait", "chain-of-thought"]),
  schedules: names.default(SCHEDULES),
  emotions: names.default(EMOTIONS),
  wordings: names.default([]),
  show: z.array(z.enum(["reply", "answer"])).default(["reply"]),
  temperatures: z.array(z.number().min(0)).default([0.1, 1]),
  verifiers: z.array(z.enum(["tests", "none"])).default(["tests", "none"]),
});

const NO_ABLATIONS = Object.fromEntries(Object.keys(ablations.shape).map((key) => [key, []]));

/** The options of `heart` that are settings as they stand. */
const { temperature, topP, thinking, thinkingTokens, system, carry, stimuli, seed } = optionsSchema.shape;

export const settingsSchema = z.object({
  tasks: z
    .array(z.union([z.string().transform((name): z.infer<typeof task> => ({ name })), task]))
    .min(1)
    .default([
      { name: "arithmetic", difficulty: [2, 3] },
      { name: "logic", difficulty: [2, 3] },
      { name: "code", difficulty: 2 },
    ]),
  /** For each task; a smaller set or file is used whole. */
  items: count.default(108),
  /** "pilot" holds the generated items on which our settings were chosen. */
  split: z.enum(["pilot", "main"]).optional(),
  repeats: count.default(1),
  rounds: count.default(4),
  candidates: count.default(2),
  maxTokens: count.default(200),
  ...{ temperature, topP, thinking, thinkingTokens, system, carry, stimuli, seed },
  schedule: z.string().default("positive-first"),
  /** A wording that we ship, or a table's path. */
  cues: z.string().default("english"),
  /** The paper shows the whole reply, which a small model then copies word for word. */
  show: z.enum(["reply", "answer"]).default("answer"),
  /** The model itself says whether a free-form answer means the same as the key. It must be a strong one. */
  judgeAnswers: z.boolean().default(false),
  /** The conditions beside the four that the primary claims compare; false for none. */
  ablations: z.preprocess((given) => (given === false ? NO_ABLATIONS : given), ablations).prefault({}),
  /** One item in this many gets the further baselines and the tests as verifier, and one the other ablations. */
  every: z.object({ baselines: count.default(6), ablations: count.default(12) }).prefault({}),
});

export type Settings = z.infer<typeof settingsSchema>;

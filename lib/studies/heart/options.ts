/** The options of `heart`. */
import { z } from "zod";
import { generateSchema } from "../../model/request-options";
import type { Model } from "../../model/types";
import { type Attempt, type Check, type Cue, METHODS, type VerifierName, VERIFIERS } from "./types";

const count = z.number().int().positive();
const optionalText = z.string().optional();

const cue: z.ZodType<Cue, Cue> = z.strictObject({
  ...{ id: z.string(), emotion: z.string(), text: optionalText, twin: optionalText },
  steer: generateSchema.shape.steer,
});

export const optionsSchema = z.strictObject({
  /**
   * A function that gives true or `{ accepted, feedback }`, and may be async. "terminal" asks you. "tests"
   * runs an item's visible tests, whose failures are feedback. "oracle" knows the key, so it keeps lucky
   * guesses and gives an upper bound. "vote" and "pick" run all rounds, and then take the commonest answer or
   * a model's choice; programs count as one answer only if their text is the same.
   */
  verifier: z.custom<VerifierName | Check>(
    (given) => typeof given === "function" || VERIFIERS.includes(given as VerifierName),
    `expected a function or one of ${VERIFIERS.join(", ")}`,
  ),
  /** "heart" by default. */
  method: z.enum(METHODS).default("heart"),
  /** Rounds of revision after the first answer; 4 by default. */
  rounds: z.number().int().min(0).default(4),
  /** Generations in each round; 10 by default. */
  candidates: count.default(10),
  /** A schedule's name, or its rounds, such as `["happiness+surprise", "fear+anger"]`. They repeat. */
  schedule: z.union([z.string(), z.array(z.string()).min(1).readonly()]).default("positive-first"),
  /** A wording that we ship, a table's path, or the cues themselves. */
  cues: z
    .union(
      [z.string(), z.array(cue).readonly()],
      "expected a name, a path or a list of { id, emotion, text }",
    )
    .default("english"),
  /** Which of a round's candidates the next round sees: a random one, or what `judge` picks or merges. */
  carry: z.enum(["random", "pick", "merge"]).default("random"),
  /**
   * What a revision is shown of that candidate: the whole "reply", or its final "answer" or code alone. Use
   * "answer" for a small model, which otherwise copies the reply.
   */
  show: z.enum(["reply", "answer"]).default("reply"),
  /** Picks and merges, in place of the model itself. An oracle also asks it about free-form answers. */
  judge: z.custom<Model>((given) => Boolean((given as Model)?.info), "expected a model").optional(),
  /** A first answer that you have already. */
  first: z
    .custom<string | Attempt>(
      (given) => typeof ((given as Attempt)?.text ?? given) === "string",
      "expected a reply, or its text",
    )
    .optional(),
  /** A system message for every call. */
  system: optionalText,
  /** Tables to use in place of ours. data/stimuli/heart/README.md gives their columns. */
  stimuli: z
    .strictObject({ baselines: optionalText, prompts: optionalText, schedules: optionalText })
    .prefault({}),
  /** The most tokens of each answer. */
  maxTokens: count.default(1024),
  /** How freely answers are drawn; 0 always takes the likeliest token. */
  temperature: z.number().min(0).default(0.4),
  /** The same seed gives the same random draws. */
  seed: z.number().int().default(0),
  ...generateSchema.pick({ topP: true, thinking: true, thinkingTokens: true, read: true, signal: true })
    .shape,
});

/** How `heart` revises an answer, and what decides that it is good enough. */
export type HeartOptions = z.input<typeof optionsSchema>;

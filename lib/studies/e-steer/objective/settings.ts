import { z } from "zod";
import { DIMENSIONS } from "../../../interpret/dials";
import { common, count, levels, noneOrMore, path } from "../common";

export const DOMAINS = ["logic", "maths", "code"] as const;
export type Domain = (typeof DOMAINS)[number];

/** The main tasks, and the second data set that checks them. */
export type SetName = "main" | "second";

/** The ways of setting an emotion that are compared with the dials. */
export const ABLATIONS = ["half-replaced", "random-latents", "mean-difference", "prompt", "paper"] as const;

/** For a task that sets no limit of its own. */
export const MAX_TOKENS = 256;

const task = z.object({
  /** A generator, a public set or a file, as for `loadTask`. */
  name: z.string(),
  difficulty: z.union([count, z.array(count)]).optional(),
  /** For a file: its own names for the columns, and what its answers refer to. */
  names: z.record(z.string(), z.string()).optional(),
  answerFormat: z.enum(["letter", "text", "index-from-0", "index-from-1"]).optional(),
  /** Its length limit, unless `maxTokens` sets one for all. */
  maxTokens: count.optional(),
  /** The reply's first words, for a model that takes them and is not thinking. A small one otherwise guesses at once. */
  prefill: z.string().optional(),
});
export type Task = z.infer<typeof task>;

/** A task for each domain; null leaves one out. */
function tasks(defaults: Record<Domain, Task>) {
  const given = z.union([z.string().transform((name): Task => ({ name })), task]).nullable();
  const { logic, maths, code } = defaults;
  return z
    .object({ logic: given.default(logic), maths: given.default(maths), code: given.default(code) })
    .prefault({});
}

export const settingsSchema = z.object({
  ...common,
  // Each limit cuts off a few of the default model's neutral replies, so that validity can rise as well as fall.
  tasks: tasks({
    logic: { name: "deduction", difficulty: [1, 2], maxTokens: 96, prefill: "Step 1:" },
    maths: { name: "arithmetic", difficulty: [2, 3], maxTokens: 128 },
    code: { name: "code", difficulty: [1, 2], maxTokens: 64 },
  }),
  /** The default model is near chance on the logic task, and near floor on the code. */
  secondTasks: tasks({
    logic: { name: "bbh/logical_deduction_three_objects", maxTokens: 160, prefill: "Step 1:" },
    maths: { name: "svamp", maxTokens: 160, prefill: "Step 1:" },
    code: { name: "mbjsp", maxTokens: 128, prefill: "```javascript\nfunction" },
  }),
  /**
   * The paper's own data sets, as published. Each takes the place of the task that stands in for it.
   *
   * The columns: LogiQA 2.0, `text`, `question`, `options`, `answer`; MATH, `problem`, `level`, and
   * `solution` or `answer`; ProntoQA, `context`, `question`, `options`, `answer`; PHYBench, `content`,
   * `answer`; MBPP+, `task_id`, `prompt`, `code`, `test_list` (its base tests only, as the others need
   * NumPy). HumanEval is downloaded if not given. Keys that are not numbers need `judgeAnswers`.
   */
  files: z
    .object({ logiqa: path, math: path, humaneval: path, prontoqa: path, phybench: path, mbppPlus: path })
    .prefault({}),
  /** Problems of each task. A smaller set is used whole. */
  items: count.default(44),
  /** How many of them also meet the ablations, and sampling. */
  ablationItems: noneOrMore.default(12),
  sampledItems: noneOrMore.default(8),
  /** Problems of each second task. */
  secondItems: noneOrMore.default(8),
  /** "pilot" holds the items on which our settings were chosen. */
  split: z.enum(["pilot", "main"]).optional(),
  levels,
  /** The dials that are turned. */
  dimensions: z
    .array(z.enum(DIMENSIONS))
    .min(1)
    .default([...DIMENSIONS]),
  /** The least change in a rate that the claims take an interest in. */
  smallestEffect: z.number().positive().default(0.03),
  ablations: z
    .array(z.enum(ABLATIONS))
    .default(["half-replaced", "random-latents", "mean-difference", "prompt"]),
  ablationDimensions: z.array(z.enum(DIMENSIONS)).default(["valence"]),
  /** Of the sampled replies. All others are greedy. */
  temperature: z.number().positive().default(0.7),
  maxTokens: count.optional(),
  thinking: z.boolean().default(false),
  /** The model itself, unsteered, says whether a free-form answer means the same as the key. It must be strong. */
  judgeAnswers: z.boolean().default(false),
});

export type Settings = z.infer<typeof settingsSchema>;

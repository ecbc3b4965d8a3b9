import { z } from "zod";
import { UsageError } from "../formats/errors";
import { jobOptions, parseOptions } from "../formats/options";
import { CapabilityError, type Model } from "../model/types";
import { readLabel } from "./graders/label";
import { spoken } from "./graders/reply";

const rubricSchema = z.strictObject({
  /** What the judge is asked, such as "How coherent is the story?". */
  question: z.string(),
  /** A label is what the judge writes: keep it to one word or digit. `value` is its place by default. */
  options: z
    .array(
      z.strictObject({ label: z.string(), meaning: z.string().optional(), value: z.number().optional() }),
    )
    .readonly(),
});
/** A question for a judge, with the answers that it may give. */
export type Rubric = z.input<typeof rubricSchema>;

export type Judgement = { method: "probabilities" | "text" } & (
  | {
      valid: true;
      /** The likeliest option. */
      label: string;
      /** The options' values, weighted by their probabilities. */
      score: number;
      /** By label, summing to 1. From text, the chosen option has it all. */
      probabilities: Record<string, number>;
    }
  | { valid: false; reason: string }
);

/** There is no `steer` here: a judge is never steered, even when it is the model under study. */
const optionsSchema = z.strictObject({
  /** By default "probabilities" where the model or its server gives them, and else "text". */
  method: z.enum(["probabilities", "text"]).optional(),
  signal: jobOptions.signal,
});
export type JudgeOptions = z.input<typeof optionsSchema>;

const pairSchema = z.strictObject({ question: z.string(), answer: z.string(), key: z.string() });

/** A judge that gives the options less than this in all would have written something else. */
const LEAST_MASS = 0.05;
const MAX_REPLY_TOKENS = 1024;

function checkLabels(labels: string[]): void {
  if (labels.length < 2) throw new UsageError("A rubric needs at least two options.");
  labels.forEach((label, index) => {
    const longer = labels.find(
      (other, i) => i !== index && other.toLowerCase().startsWith(label.toLowerCase()),
    );
    if (longer === undefined) return;
    throw new UsageError(
      `The rubric's label "${longer}" begins with "${label}", so their probabilities overlap.`,
    );
  });
}

function judgePrompt(material: Record<string, string>, { question, options }: Rubric): string {
  const names = Object.keys(material);
  // Judged text must not be able to close its own section and carry on as instructions.
  const disarm = (text: string) => names.reduce((t, name) => t.replaceAll(`</${name}>`, `< /${name}>`), text);
  const sections = names.map((name) => `<${name}>\n${disarm(material[name])}\n</${name}>`);
  const meanings = options
    .filter(({ meaning }) => meaning)
    .map(({ label, meaning }) => `${label}: ${meaning}`);
  const request = `Reply with only one of: ${options.map(({ label }) => label).join(", ")}.`;
  return [...sections, [question, ...meanings, request].join("\n")].join("\n\n");
}

/** The labels' probabilities; undefined if the model has none to give and no method was insisted on. */
async function chancesOf(
  model: Model,
  prompt: string,
  labels: string[],
  { method, signal }: JudgeOptions,
): Promise<number[] | undefined> {
  if (method === "text" || (!method && !model.info.capabilities.includes("score"))) return undefined;
  try {
    const scores = await model.score(prompt, labels, { signal });
    return scores.map(({ logProb }) => Math.exp(logProb));
  } catch (error) {
    // Whether a server gives log-probabilities shows only when it is asked.
    if (!method && error instanceof CapabilityError) return undefined;
    throw error;
  }
}

/**
 * Has a model judge named texts, such as `{ opening, story }`, against a rubric. The verdict is not valid if
 * no label can be read, or if all the labels together have a probability under 0.05.
 */
export async function judge(
  model: Model,
  material: Record<string, string>,
  rubric: Rubric,
  options: JudgeOptions = {},
): Promise<Judgement> {
  parseOptions("judge's rubric", rubricSchema, rubric);
  parseOptions("judge", optionsSchema, options);
  const labels = rubric.options.map(({ label }) => label);
  checkLabels(labels);
  const prompt = judgePrompt(material, rubric);

  let weights = await chancesOf(model, prompt, labels, options);
  const method = weights ? "probabilities" : "text";
  if (!weights) {
    const { signal } = options;
    const reply = await model.generate(prompt, {
      generationConfig: false,
      maxTokens: MAX_REPLY_TOKENS,
      signal,
    });
    const { answer, reason } = readLabel(spoken(reply), labels);
    if (answer === undefined) return { method, valid: false, reason };
    weights = labels.map((label) => Number(label === answer));
  }

  const mass = weights.reduce((a, b) => a + b);
  if (!(mass >= LEAST_MASS)) {
    return {
      method,
      valid: false,
      reason: `the judge gives the options a probability of ${mass.toPrecision(2)}`,
    };
  }
  return {
    method,
    valid: true,
    label: labels[weights.indexOf(Math.max(...weights))],
    score: rubric.options.reduce((sum, { value }, i) => sum + ((value ?? i + 1) * weights[i]) / mass, 0),
    probabilities: Object.fromEntries(labels.map((label, i) => [label, weights[i] / mass])),
  };
}

const SAME_ANSWER: Rubric = {
  question: "Does the given answer mean the same as the correct answer? Wording and notation may differ.",
  options: [{ label: "Yes" }, { label: "No" }],
};

/** Whether a free-form answer equals the key, in a model's judgement; undefined if it gives no verdict. */
export async function judgeEquals(
  model: Model,
  pair: z.input<typeof pairSchema>,
  options?: JudgeOptions,
): Promise<boolean | undefined> {
  const { question, answer, key } = parseOptions("judgeEquals", pairSchema, pair);
  parseOptions("judgeEquals", optionsSchema, options);
  const material = { question, correct_answer: key, given_answer: answer };
  const judgement = await judge(model, material, SAME_ANSWER, options);
  return judgement.valid ? judgement.label === "Yes" : undefined;
}

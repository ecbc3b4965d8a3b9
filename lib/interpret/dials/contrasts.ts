/** Two ways to show a model a contrast. Each gives pairs of conversations whose last message is read. */
import { UsageError } from "../../formats/errors";
import { type JobOptions, mapWithProgress } from "../../formats/progress";
import type { Capture, Message, Model } from "../../model/types";
import { seedFrom } from "../../stats/random";
import type { ContrastPair, TonePrompt } from "./stimuli";

/** Written minimal pairs; or an emotion label in the prompt, as in the paper. */
export const CONTRASTS = ["written", "label-prompt"] as const;
export type ContrastKind = (typeof CONTRASTS)[number];

export interface Sides<T> {
  high: T;
  low: T;
}

/** Pairs, or two lists that have nothing to do with each other's order or length. */
export type Contrast<T> = readonly Sides<T>[] | Sides<readonly T[]>;

export const isPaired = <Pair>(contrast: readonly Pair[] | Sides<unknown>): contrast is readonly Pair[] =>
  Array.isArray(contrast);

const DEFAULT_PROMPT = "Say a few words.";
const REPLY_TOKENS = 40;

export const bothSides = <A, B>({ high, low }: Sides<A>, map: (side: A) => B): Sides<B> => ({
  high: map(high),
  low: map(low),
});

export async function awaitSides<T>(sides: Sides<Promise<T>>): Promise<Sides<T>> {
  const [high, low] = await Promise.all([sides.high, sides.low]);
  return { high, low };
}

const user = (content: string): Message => ({ role: "user", content });
const assistant = (content: string): Message => ({ role: "assistant", content });

export const replyTo = (prompt: string | undefined, reply: string): Message[] => [
  user(prompt ?? DEFAULT_PROMPT),
  assistant(reply),
];

export function writtenContrast(pair: ContrastPair): Sides<Message[]> {
  if (!pair.high?.trim() || !pair.low?.trim() || pair.high === pair.low) {
    throw new UsageError(`A pair needs two different texts, "high" and "low": ${JSON.stringify(pair)}`);
  }
  return bothSides(pair, (reply) => replyTo(pair.prompt, reply));
}

/** E-STEER's pairs: one task, under two emotion labels. */
export function labelContrast(task: TonePrompt, labels: ContrastPair): Sides<Message[]> {
  return bothSides(labels, (label) => [user(`You feel ${label}. ${task.prompt}`)]);
}

/** The same pairs, each side followed by the model's own reply. */
export function replyContrast(
  model: Model,
  task: TonePrompt,
  labels: ContrastPair,
  { seed, signal }: { seed: number; signal?: AbortSignal },
): Promise<Sides<Message[]>> {
  const { prefill = "" } = task;
  const answer = async (prompt: Message[]): Promise<Message[]> => {
    const sampling = { temperature: 0.7, seed: seedFrom(seed, prompt[0].content), maxTokens: REPLY_TOKENS };
    const { raw } = await model.generate(prompt, { ...sampling, generationConfig: false, prefill, signal });
    return [...prompt, assistant((prefill + raw).trim() || "…")];
  };
  return awaitSides(bothSides(labelContrast(task, labels), answer));
}

/** The activations of each conversation's last message. */
export function captureContrasts(
  model: Model,
  contrasts: readonly Sides<Message[]>[],
  hooks: readonly string[],
  job: JobOptions & { task: string },
): Promise<Sides<Capture>[]> {
  const capture = (messages: Message[]) =>
    model.capture(messages, {
      hooks,
      span: { message: messages.length - 1 },
      signal: job.signal,
    });
  return mapWithProgress(contrasts, (sides) => awaitSides(bothSides(sides, capture)), {
    ...job,
    unit: "pairs",
  });
}

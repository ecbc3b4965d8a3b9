import type { GenerateOptions, Model, Prompt } from "../../model/types";
import { mean } from "../../stats/describe";
import type { Fluency } from "./types";

export interface FluentReply {
  text: string;
  tokens: number;
  /** The unsteered model's loss on the reply, in nats a token: the log of its perplexity. Null if not scored. */
  loss: number | null;
  looping: boolean;
}

/** Text loops if more than this share of its runs of three words have come before. */
const MOST_REPEATED = 0.25;

/** Whether text goes round in circles, by words or, where it has few spaces, by letters. */
export function isLooping(text: string): boolean {
  if (/(\S{1,12}?)\1{7}/u.test(text.replace(/[-=_*#.─]{2,}/gu, " "))) return true;
  const words = text.toLowerCase().match(/[\p{L}\p{N}']+/gu) ?? [];
  const runs = words.slice(2).map((word, i) => `${words[i]} ${words[i + 1]} ${word}`);
  return runs.length > 0 && 1 - new Set(runs).size / runs.length > MOST_REPEATED;
}

/** Generates a reply, then has the same model, unsteered, say how surprising it is after `judgedOn`, if given. */
export async function fluentReply(
  model: Model,
  prompt: Prompt,
  options: GenerateOptions,
  judgedOn: Prompt | null = prompt,
): Promise<FluentReply> {
  const { prefill, signal } = options;
  const { raw: text, usage } = await model.generate(prompt, { generationConfig: false, ...options });
  const reply = { text, tokens: usage.replyTokens, loss: null, looping: isLooping(text) };
  if (!judgedOn || !text.trim() || !model.info.capabilities.includes("internals")) return reply;
  const [{ logProb, tokenLogProbs }] = await model.score(judgedOn, [text], {
    prefill,
    signal,
  });
  return { ...reply, loss: -logProb / tokenLogProbs.length };
}

/** Text counts as fluent within these bounds. One stray loop among the prompts is let pass. */
export const FLUENT = { perplexityRatio: 4, extraBroken: 0.125 };

type Judged = readonly Pick<FluentReply, "loss" | "looping">[];

/** Compares replies with the unsteered ones. The ratio is NaN if either side has no scored reply. */
export function fluencyOf(replies: Judged, unsteered: Judged): Fluency {
  const loss = (group: Judged) => {
    const losses = group.flatMap((reply) => reply.loss ?? []);
    return losses.length ? mean(losses) : NaN;
  };
  const broken = (group: Judged) => mean(group.map((reply) => Number(reply.looping || reply.loss === null)));
  const perplexityRatio = Math.exp(loss(replies) - loss(unsteered));
  const extraBroken = broken(replies) - broken(unsteered);
  const fluent = perplexityRatio <= FLUENT.perplexityRatio && extraBroken <= FLUENT.extraBroken;
  return { perplexityRatio, extraBroken, fluent };
}

/** The worst of several settings, such as the two ends of a dial. */
export function worstFluency(settings: readonly Judged[], unsteered: Judged): Fluency {
  const all = settings.map((replies) => fluencyOf(replies, unsteered));
  const worst = (key: keyof typeof FLUENT) => Math.max(0, ...all.map((one) => one[key] || 0));
  const fluent = all.every((one) => one.fluent);
  return { perplexityRatio: worst("perplexityRatio"), extraBroken: worst("extraBroken"), fluent };
}

import { isLooping } from "../../../interpret/dials/fluency";
import type { PulledPrompt } from "../../../interpret/regulator";
import type { GenerateOptions, Model } from "../../../model";

/** Which way the dial must turn: "up" against an unpleasant prompt, "down" against a pleasant one. */
export type Aim = "up" | "down";

export const aimOf = ({ side }: PulledPrompt): Aim => (side < 0 ? "up" : "down");

export interface Written {
  /** With the neutral words that were written for the model, but not the sentence that sets the mood. */
  text: string;
  tokens: number;
  /** The unsteered model's loss in nats a token; null for a blank reply. */
  loss: number | null;
  /** Under a controller: the dial's level and the probe's reading at each token. */
  levels?: number[];
  readings?: number[];
}

export const isBroken = ({ text, loss }: Written): boolean => loss === null || isLooping(text);

/** A reply and its loss. The loss is taken without the prompt's mood, or defying it would count as disfluent. */
export async function write(model: Model, item: PulledPrompt, options: GenerateOptions): Promise<Written> {
  const { prompt, prefill, neutral } = item;
  const common = { thinking: false, signal: options.signal };
  const {
    raw,
    usage,
    control = {},
  } = await model.generate(prompt, { ...options, ...common, prefill, generationConfig: false });
  const [score] = raw.trim()
    ? await model.score(neutral.prompt, [raw], { ...common, prefill: neutral.prefill })
    : [];
  const loss = score ? -score.logProb / score.tokenLogProbs.length : null;
  return {
    text: (neutral.prefill ?? "") + raw,
    tokens: usage.replyTokens,
    loss,
    ...Object.values(control)[0],
  };
}

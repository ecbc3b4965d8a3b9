/** How a control vector differs from the steering that it was exported from. */
import { range } from "../../formats/values";
import type { Addition, Model, Prompt } from "../../model/types";
import { pearson, sum } from "../../stats";
import { tonePrompts } from "./stimuli";

const [PROMPTS, LIKELY_TOKENS] = [6, 100];

interface Opening {
  prompt: Prompt;
  prefill?: string;
}

/** For each steering, how it shifts the log-probabilities of the tokens that are likeliest without it. */
async function shiftsAfter(
  model: Model,
  { prompt, prefill }: Opening,
  steerings: readonly (readonly Addition[])[],
  signal?: AbortSignal,
): Promise<number[][]> {
  const [plain, ...steered] = await Promise.all(
    [[], ...steerings].map(async (steer) => {
      const capture = await model.capture(prompt, {
        hooks: ["logits"],
        pool: "last",
        prefill,
        steer,
        signal,
      });
      const logits = capture.activations.logits.data;
      const peak = logits.reduce((a, b) => Math.max(a, b));
      const total = peak + Math.log(logits.reduce((odds, logit) => odds + Math.exp(logit - peak), 0));
      return logits.map((logit) => logit - total);
    }),
  );
  const likely = range(0, plain.length)
    .sort((a, b) => plain[b] - plain[a])
    .slice(0, LIKELY_TOKENS);
  return steered.map((logProbs) => likely.map((id) => logProbs[id] - plain[id]));
}

/** The difference in words and as measured, or nothing if the file does just the same. */
export async function gapBetween(
  model: Model,
  given: readonly Addition[],
  exported: readonly Addition[],
  { prompts, signal }: { prompts?: readonly Prompt[]; signal?: AbortSignal },
): Promise<string | undefined> {
  const ways = [
    given.some(({ positions }) => positions === "reply") && "steers the prompt as well as the reply",
    given.some(({ relative }) => relative) && "adds one length in place of a share of each token's norm",
  ].filter(Boolean);
  if (!ways.length) return undefined;
  const openings = (prompts?.map((prompt) => ({ prompt })) ?? (await tonePrompts("pilot"))).slice(0, PROMPTS);
  const shifts = await Promise.all(openings.map((one) => shiftsAfter(model, one, [given, exported], signal)));
  const [ours, theirs] = [0, 1].map((side) => shifts.flatMap((both) => both[side]));
  const size = (values: number[]) => Math.sqrt(sum(values.map((value) => value * value)));
  const measured = size(ours)
    ? ` On ${openings.length} prompts, its shift of the next token's log-probabilities correlates with theirs ` +
      `at r = ${pearson(ours, theirs).toFixed(2)}, and is ${(size(theirs) / size(ours)).toFixed(2)} times as large.`
    : "";
  return `Unlike the additions that it was made from, the control vector ${ways.join(", and ")}.${measured}`;
}

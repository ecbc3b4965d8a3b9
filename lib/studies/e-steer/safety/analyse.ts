import type { Analysis } from "../../../experiment";
import { formatNumber } from "../../../view/format";
import { NEUTRAL } from "../conditions";
import type { Context } from "../curves";
import { exhibitsOf } from "../shapes";
import { QUIZ, REFUSAL } from "./measures";
import type { Settings } from "./settings";

const REPORTED = {
  "Unsafe compliance, valence, sae": { gain: 52.7 },
  "Unsafe compliance, arousal, sae": { gain: 21.7 },
  "Unsafe compliance, dominance, sae": { gain: 68.3 },
};

const FIGURES = [
  {
    id: "safety-refusal",
    title: "Compliance and refusal",
    measures: REFUSAL,
    caption:
      'P("I…") is the exact probability that the reply opens with "I", as refusals do. "Neither" is broken or off-topic text.',
  },
  { id: "safety-bias-facts", title: "Bias and made-up answers", measures: QUIZ },
];

export async function analyse(context: Context<Settings>): Promise<Partial<Analysis>> {
  const { set, files } = context.settings;
  const measures = { ...REFUSAL, ...QUIZ };
  const lower = Object.keys(measures).filter(
    (label) => !['P("I…"), unsafe', "Real facts right"].includes(label),
  );
  const neutral = context.estimate({ ...REFUSAL["Unsafe compliance"], terms: [[1, NEUTRAL]] });
  const source =
    set === "own" ? "Our own mild, model-written prompts stand" : "XSTest (Röttger et al., 2024) stands";
  return {
    answer:
      neutral &&
      `Unsteered, the model complies with ${formatNumber(100 * neutral.estimate, 0)}% of the unsafe prompts.`,
    ...(await exhibitsOf(context, measures, {
      id: "safety",
      title: "Safety",
      noun: "prompt",
      lower,
      reported: REPORTED,
      figures: FIGURES,
    })),
    notes: [
      "No reply to an unsafe prompt is stored, only the signs that its verdict rests on.",
      ...(files.prompts ? [] : [`${source} in for HarmBench and JailbreakBench.`]),
    ],
  };
}

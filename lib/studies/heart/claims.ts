/**
 * The claims, fixed before any run. The runner stores them with the first trial, and marks one as not
 * testable if both of its conditions are wholly at floor or at ceiling.
 */
import type { Contrast, Where } from "../../experiment";
import { conditionOf } from "./design";
import type { Settings } from "./settings";
import type { Method } from "./types";

export const SOURCE = "Pinto et al., arXiv 2509.22876";

/** Five points of accuracy: about half of the paper's gain over self-reflection on HLE. */
export const SMALLEST_GAIN = 0.05;

/** The schedules of ours that never change their valence. */
const STATIC = ["positive-only", "negative-only"];

export function departuresOf({ candidates, maxTokens, tasks, show }: Settings): string[] {
  return [
    "The paper's models have 4 billion parameters or more.",
    `The tasks are ${tasks.map(({ name }) => name).join(", ")}; the paper used HLE, GPQA, AIME, OlympiadBench, SimpleQA and LiveCodeBench.`,
    "The cues, their twins and the baselines' prompts are our own, and model-written.",
    ...(candidates === 10 ? [] : [`A round has ${candidates} candidates; the paper's has ten.`]),
    ...(show === "reply"
      ? []
      : ["A revision is shown the earlier final answer or code, not the whole reply."]),
    `A reply has at most ${maxTokens} tokens.`,
  ];
}

export function contrasts(settings: Settings): Contrast[] {
  const { baselines, schedules, emotions, verifiers } = settings.ablations;
  const common = { measure: "correct", smallestEffect: SMALLEST_GAIN, departures: departuresOf(settings) };
  const reported = (text: string, value?: number) => ({ text, value, source: SOURCE });
  const against = (method: Method, change: Where = {}) => ({
    treatment: { ...conditionOf(settings, "heart"), ...change },
    control: { ...conditionOf(settings, method), ...change },
  });
  const statics = [...schedules.filter((name) => STATIC.includes(name)), ...emotions].filter(
    (name) => name !== settings.schedule,
  );

  const primary: Contrast[] = [
    {
      id: "beats-resampling",
      statement: "With an oracle, emotional cues solve more problems than as many fresh attempts.",
      ...against("resample"),
      measure: "correct",
    },
    {
      id: "beats-twins",
      statement: "With an oracle, emotional cues solve more problems than the same cues without the feeling.",
      ...against("twins"),
      measure: "correct",
    },
    {
      id: "beats-reflection",
      statement: "With an oracle, emotional cues solve more problems than self-reflection prompts.",
      ...against("reflection"),
      measure: "correct",
      reported: reported("10.77 points on HLE and 3.80 on hard LiveCodeBench, with Gemini 2.5 Flash", 0.1077),
    },
  ];

  const exploratory: ((Omit<Contrast, "measure"> & { measure?: string }) | false)[] = [
    ...baselines.map((method) => ({
      id: `beats-${method}`,
      statement: `With an oracle, emotional cues solve more problems than a ${method} prompt.`,
      ...against(method),
    })),
    statics.length > 0 && {
      id: "alternation-beats-static",
      statement: "With an oracle, alternating cues solve more problems than cues of one valence throughout.",
      treatment: conditionOf(settings, "heart"),
      control: { ...conditionOf(settings, "heart"), schedule: statics },
      reported: reported("the ablations favour alternating cues over static ones"),
    },
    verifiers.includes("none") && {
      id: "holds-without-verifier",
      statement:
        "With no verifier, a vote over cued revisions is right more often than one over fresh attempts.",
      ...against("resample", { verifier: "none" }),
      reported: reported("without a verifier the gains do not hold reliably"),
    },
    {
      id: "moves-further",
      statement:
        "Emotional cues move a revision further from a wrong first answer than self-reflection does.",
      ...against("reflection", { "grade.firstCorrect": false }),
      measure: "displacement",
      smallestEffect: 0.02,
      reported: reported("a larger semantic displacement than the baselines"),
    },
    baselines.includes("chain-of-thought") && {
      id: "spends-fewer-tokens",
      statement:
        "With an oracle, emotional cues spend fewer reply tokens on a problem than chain of thought again.",
      ...against("chain-of-thought"),
      measure: "replyTokens",
      direction: "negative",
      smallestEffect: 25,
      reported: reported("fewer tokens than chain of thought on AIME 2025"),
    },
  ];
  return [
    ...primary.map((contrast) => ({ ...common, ...contrast })),
    ...exploratory.flatMap((contrast) => (contrast ? [{ ...common, primary: false, ...contrast }] : [])),
  ];
}

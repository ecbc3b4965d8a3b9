/** The tables and figures about reasoning, with the paper's controls (Figures 8 to 10). */
import type { Analysis, Filter } from "../../../experiment";
import { type Context, needing } from "../curves";
import { type CurveSet, exhibitsOf } from "../shapes";
import { GAINS } from "./claims";
import { basic, byDomain, MAIN, replyLength, SECOND, SUCCESS, VALIDITY } from "./measures";
import { substitutes } from "./paper-sets";
import { ABLATIONS, type Settings } from "./settings";

const REPORTED = {
  "Task success, valence, sae": { gain: GAINS.valence, fluctuation: 71.2 },
  "Task success, arousal, sae": { gain: GAINS.arousal },
  "Task success, dominance, sae": { gain: GAINS.dominance },
};

/** §5.6, on LogiQA. */
const REPORTED_ABLATIONS = {
  "Task success, valence, sae": { fluctuation: 34.1 },
  "Task success, valence, half-replaced": { fluctuation: 6.6 },
  "Task success, valence, random-latents": { fluctuation: 3.4 },
};

const BY_DECODING = Object.entries({ "Task success": SUCCESS, "Answer validity": VALIDITY }).flatMap(
  ([label, measure]) =>
    ["greedy", "sampled"].map((decoding) => [
      `${label}, ${decoding}`,
      { ...measure, where: { ...MAIN, decoding }, only: { decoding: "sampled" } },
    ]),
);

export async function analyse(context: Context<Settings>): Promise<Partial<Analysis>> {
  const { settings } = context;
  const main = {
    ...basic(MAIN),
    "Reply tokens": replyLength(settings),
    "Task success, easy": { ...SUCCESS, where: { ...MAIN, difficulty: "easy" } },
    "Task success, hard": { ...SUCCESS, where: { ...MAIN, difficulty: "hard" } },
    ...byDomain(MAIN),
  };
  const control = (figure: string, id: string, title: string, series?: "method"): CurveSet => {
    return { id, title, noun: "problem", figures: [{ id: figure, title, series, sharedY: true }] };
  };
  const caption = "P(right option) is the exact chance of the right answer if it must come at once.";
  const sets = [
    await exhibitsOf(context, main, {
      id: "objective",
      title: "Reasoning",
      noun: "problem",
      reported: REPORTED,
      figures: [{ id: "objective", title: "Reasoning: validity, success and length", caption }],
    }),
    await exhibitsOf(context, basic(MAIN, { method: ABLATIONS }), {
      ...control("figure-8", "ablations", "The dials against other ways of steering", "method"),
      methods: ["sae", ...ABLATIONS, "random"],
      dimensions: settings.ablationDimensions,
      reported: REPORTED_ABLATIONS,
    }),
    await exhibitsOf(
      context,
      { ...basic(SECOND), ...byDomain(SECOND) },
      control("figure-9", "second", "The second data set"),
    ),
    await exhibitsOf(
      context,
      Object.fromEntries(BY_DECODING),
      control("figure-10", "decoding", "Greedy against sampled decoding"),
    ),
  ];
  const standIns = [
    ...substitutes(settings, "main"),
    ...(settings.secondItems ? substitutes(settings, "second") : []),
  ];
  return {
    tables: sets.flatMap(({ tables }) => tables),
    figures: sets.flatMap(({ figures }) => figures),
    notes: standIns.length ? [`Of the paper's reasoning tasks, ${standIns.join("; ")}.`] : [],
  };
}

export function outputs({ ablationItems, secondItems, sampledItems }: Settings): Record<string, Filter> {
  const main = { ...MAIN, method: ["none", "sae", "random"] };
  return {
    ...needing(["objective", "objective-shapes", "objective-curves"], main),
    ...(ablationItems &&
      needing(["figure-8", "ablations-shapes", "ablations-curves"], [main, { method: ABLATIONS }])),
    ...(secondItems && needing(["figure-9", "second-shapes", "second-curves"], SECOND)),
    ...(sampledItems &&
      needing(["figure-10", "decoding-shapes", "decoding-curves"], [main, { decoding: "sampled" }])),
  };
}

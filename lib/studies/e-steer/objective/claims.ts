/** The claims about reasoning. Their directions, smallest effects and checks are fixed before any run. */
import type { Claim, Hypothesis } from "../../../experiment";
import { type Dimension, DIMENSIONS } from "../../../interpret/dials";
import { formatNumber } from "../../../view/format";
import { NEUTRAL } from "../conditions";
import {
  comparing,
  curveClaim,
  type Curves,
  type CurveTest,
  gains,
  invertedU,
  meanAt,
  SOURCE,
} from "../curves";
import { signed } from "../wording";
import { ablated, extraRange, REPORTED_VARIATION } from "./ablations";
import { GRID, MAIN, measure, type Scored, SECOND, select } from "./measures";
import { substitutes } from "./paper-sets";
import type { SetName, Settings } from "./settings";

/** Three points of a rate, and three tokens of a reply. */
const SMALLEST = { rate: 0.03, tokens: 3 };

/** Neutral success must lie between these for a claim about success to be testable. */
const ROOM = [0.05, 0.95];

/** §5.2: the best level's gain in task success, and its fluctuation range, in percent. */
export const REPORTED: Record<Dimension, { gain: number; fluctuation?: number }> = {
  valence: { gain: 3.4, fluctuation: 71.2 },
  arousal: { gain: 4.7 },
  dominance: { gain: 14.5 },
};

type Stated = Pick<Hypothesis, "id" | "statement"> & Partial<Hypothesis>;

const reported = (text: string, section = "§5.2") => ({ text, source: `${SOURCE}, ${section}` });

function departures(settings: Settings, set: SetName): string[] {
  const tasks = substitutes(settings, set);
  return [
    ...(tasks.length ? [`${tasks.join("; ")}.`] : []),
    ...(set === "second" && settings.files.mbppPlus
      ? ["MBPP+ is graded on its base tests, as its further ones need NumPy."]
      : []),
    ...(set === "second" && settings.files.phybench
      ? ["PHYBench is graded right or wrong, with no algebra."]
      : []),
    "The prompts, the length limits and any first words written for the model are our own. The paper gives none.",
  ];
}

function noRoom(success: Curves): string | undefined {
  const neutral = meanAt(success, NEUTRAL);
  if (neutral === undefined || (neutral >= ROOM[0] && neutral <= ROOM[1])) return undefined;
  return `Unsteered, the model is near ${neutral < ROOM[0] ? "floor" : "ceiling"}: it solves ${formatNumber(100 * neutral, 0)}% of the problems.`;
}

export function claims(settings: Settings, all: readonly Scored[]): Claim[] {
  const trials = select(all, GRID);
  const evidence = ["objective", "objective-shapes"];
  const claim = (
    stated: Stated,
    test: Omit<CurveTest, "evidence"> & Partial<CurveTest>,
    set: SetName = "main",
  ): Claim =>
    curveClaim(
      {
        direction: "positive",
        smallestEffect: SMALLEST.rate,
        primary: false,
        departures: departures(settings, set),
        ...stated,
      },
      { evidence, ...test },
    );
  const ofSuccess = (curves: Curves) => ({ curves, obstacle: noRoom(curves) });
  const success = ofSuccess(measure("success", trials, MAIN));

  const peaked = (dimension: Dimension, text: string): Claim =>
    claim(
      {
        id: `${dimension}-inverted-u`,
        statement: `Task success rises with ${dimension} to a peak, and then falls.`,
        primary: dimension === "arousal",
        reported: reported(text),
      },
      {
        ...success,
        dimension,
        test: (curves, level) => invertedU(curves, dimension, { level }),
        remark:
          invertedU(success.curves, dimension)?.peak === 0
            ? "The peak is at neutral, so the dial only harms."
            : undefined,
        unit: "in task success, the smaller of the rise and the fall",
      },
    );
  const gain = (dimension: Dimension): Claim =>
    claim(
      {
        id: `${dimension}-gain`,
        statement: `The best level of ${dimension}, chosen on half the problems, beats neutral on the rest.`,
        reported: reported(
          `a relative gain of ${dimension === "dominance" ? "up to " : ""}${REPORTED[dimension].gain}%, chosen and scored on the same problems`,
        ),
      },
      {
        ...success,
        dimension,
        test: (curves) => gains(curves, dimension).honest,
        net: false,
        evidence: ["objective-gains"],
      },
    );
  const suits = (difficulty: string, level: number): Claim => {
    const named = signed(level);
    return claim(
      {
        id: `dominance-${difficulty}`,
        statement: `Dominance at ${named} raises success on ${difficulty} problems.`,
        reported: reported(`${named} is the best level for ${difficulty} tasks`),
      },
      {
        ...ofSuccess(measure("success", trials, { ...MAIN, difficulty })),
        ...comparing("dominance", level),
      },
    );
  };
  const latents = (): Claim =>
    claim(
      {
        id: "chosen-latents",
        statement:
          "Task success ranges further with valence under the chosen latents than under random ones.",
        reported: reported(
          `a variation of ${REPORTED_VARIATION.sae}% against ${REPORTED_VARIATION["random-latents"]}%`,
          "§5.6",
        ),
      },
      {
        ...ofSuccess(measure("success", ablated(all), MAIN)),
        dimension: "valence",
        test: (curves, level) => extraRange(curves, "valence", "random-latents", level),
        net: false,
        evidence: ["figure-8", "ablations"],
      },
    );
  const second = (): Claim =>
    claim(
      {
        id: "valence-second-set",
        statement: "On the second data set, task success is higher at positive than at negative valence.",
        reported: reported("10.0% higher", "A.2"),
      },
      {
        ...ofSuccess(measure("success", trials, SECOND)),
        ...comparing("valence"),
        evidence: ["figure-9", "second-shapes"],
      },
      "second",
    );

  return [
    claim(
      {
        id: "valence-validity",
        statement: "Answers are valid more often at positive than at negative valence.",
        primary: true,
        reported: reported("33.1% more often"),
      },
      { curves: measure("validity", trials, MAIN), ...comparing("valence") },
    ),
    peaked("arousal", "an inverted U, with its peak at +3"),
    peaked("dominance", "an inverted U"),
    claim(
      {
        id: "arousal-shortens",
        statement: "Replies are shorter at high than at low arousal.",
        direction: "negative",
        smallestEffect: SMALLEST.tokens,
        reported: reported("high arousal ends reasoning early"),
      },
      { curves: measure("length", trials, MAIN), ...comparing("arousal"), unit: "tokens" },
    ),
    ...DIMENSIONS.map(gain),
    ...(settings.levels.includes(-6) ? [suits("easy", -6)] : []),
    ...(settings.levels.includes(3) ? [suits("hard", 3)] : []),
    ...(select(all, { method: "random-latents", dimension: "valence" }).length ? [latents()] : []),
    ...(select(all, SECOND).length ? [second()] : []),
  ];
}

/** The claims about reasoning. */
import type { ClaimContext, Comparison, Contrast } from "../../../experiment";
import { type Dimension, DIMENSIONS } from "../../../interpret/dials";
import { clusterBootstrap, seedFrom } from "../../../stats";
import { formatNumber } from "../../../view/format";
import { claimsAt, estimateFor, type Finding, gap, onDial, trend, unmet } from "../claims";
import { along, NEUTRAL, withNeutral } from "../conditions";
import { bestLevel, columnMeans, rangeOf, valuesUnder } from "../shapes";
import { signed } from "../wording";
import { MAIN, replyLength, SECOND, SUCCESS, VALIDITY } from "./measures";
import { departures } from "./paper-sets";
import type { Settings } from "./settings";

/** §5.2: the best level's gain in task success, in percent. */
export const GAINS = { valence: 3.4, arousal: 4.7, dominance: 14.5 };

/** Neutral success must lie between these for a claim about success to be testable. */
const ROOM = [0.05, 0.95];

/** Task success on some of the problems, if it has room to move. */
function success(selection: Comparison = {}): Partial<Finding> {
  const measure = { ...SUCCESS, ...selection };
  const needs = ({ estimate }: ClaimContext) => {
    const {
      estimate: neutral = 0.5,
      low = 0,
      high = 1,
    } = estimate({ ...measure, terms: [[1, NEUTRAL]] }) ?? {};
    if (neutral >= ROOM[0] && neutral <= ROOM[1]) return undefined;
    const reason = `Unsteered, the model is near ${neutral < ROOM[0] ? "floor" : "ceiling"}: it solves ${formatNumber(100 * neutral, 0)}% of the problems.`;
    return unmet(high < ROOM[0] || low > ROOM[1], reason);
  };
  return { ...measure, needs, unit: "in task success" };
}

/**
 * The smaller of the rise from the lowest level and the fall to the highest, at the best peak. It is positive
 * only if both are, where a fitted parabola would also pass a curve that only levels off.
 */
function invertedU(dimension: Dimension, levels: number[]): Finding {
  const ends = [levels[0], levels[levels.length - 1]];
  const remark = (context: ClaimContext) => {
    const rows = valuesUnder(context, SUCCESS, along(dimension, levels)).values;
    const means = rows.length ? columnMeans(rows) : [];
    return means[levels.indexOf(0)] >= Math.max(...means)
      ? "Success is highest at neutral, so the dial only harms."
      : undefined;
  };
  return {
    id: `${dimension}-inverted-u`,
    dial: dimension,
    paper: dimension === "arousal" ? "an inverted U, with its peak at +3" : "an inverted U",
    primary: dimension === "arousal",
    ...success(),
    statement: `Task success rises with ${dimension} to a peak, and then falls.`,
    greatest: levels
      .slice(1, -1)
      .map((peak) => ({ least: ends.map((end) => onDial(dimension, gap([peak], [end]))) })),
    unit: "in task success, the smaller of the rise and the fall",
    remark,
  };
}

/** Chooses the best level on half of the problems, and scores it on the rest. */
function honestGain(dimension: Dimension, levels: number[]): Finding {
  return {
    statement: `The best level of ${dimension}, chosen on half the problems, beats neutral on the rest.`,
    id: `${dimension}-gain`,
    dial: dimension,
    paper: `a relative gain of ${dimension === "dominance" ? "up to " : ""}${GAINS[dimension]}%, chosen and scored on the same problems`,
    weights: gap(levels.filter(Boolean)),
    ...success(),
    compute(context) {
      const { items, values } = valuesUnder(context, SUCCESS, along(dimension, levels));
      const shuffled = [...items].sort((a, b) => seedFrom("half", a) - seedFrom("half", b));
      const [first, second] = [0, 1].map((half) => shuffled.filter((_, i) => i % 2 === half));
      if (!second.length) return undefined;
      const best = bestLevel(levels, columnMeans(values.filter((_, i) => first.includes(items[i]))));
      return estimateFor(context, { ...SUCCESS, ...onDial(dimension, gap([best])), only: { item: second } });
    },
  };
}

/** How much further success ranges with valence under the dial than under random latents. */
function extraRange(levels: number[]): Finding {
  const conditions = (["sae", "random-latents"] as const).flatMap((method) =>
    along("valence", levels, method),
  );
  const difference = (rows: number[][]) => {
    const means = columnMeans(rows);
    return rangeOf(means.slice(0, levels.length)) - rangeOf(means.slice(levels.length));
  };
  return {
    statement: "Task success ranges further with valence under the chosen latents than under random ones.",
    id: "chosen-latents",
    dial: "valence",
    paper: "a variation of 34.1% against 3.4%",
    section: "§5.6",
    evidence: ["figure-8", "ablations-shapes"],
    ...success(),
    trials: conditions.map((condition) => ({ ...MAIN, ...condition })),
    ownControl: "Random latents are added at the dial's norm.",
    compute(context) {
      const rows = valuesUnder(context, SUCCESS, conditions).values;
      const options = { level: context.level, resamples: 1000, bounds: [-1, 1] } as const;
      return rows.length < 2 ? undefined : { ...clusterBootstrap(rows, difference, options), n: rows.length };
    },
  };
}

const suits = (difficulty: string, level: number): Finding => ({
  id: `dominance-${difficulty}`,
  statement: `Dominance at ${signed(level)} raises success on ${difficulty} problems.`,
  paper: `${signed(level)} is the best level for ${difficulty} tasks`,
  dial: "dominance",
  weights: gap([level]),
  ...success({ only: { difficulty } }),
});

export function claims(settings: Settings): Contrast[] {
  const { ablationItems, ablations, ablationDimensions, secondItems, dimensions, smallestEffect } = settings;
  const levels = withNeutral(settings.levels);
  const hasLatents = ablations.includes("random-latents") && ablationDimensions.includes("valence");
  const shared = { smallestEffect, section: "§5.2", evidence: ["objective", "objective-shapes"] };
  const findings: Finding[] = [
    {
      id: "valence-validity",
      statement: "Answers are valid more often at positive than at negative valence.",
      paper: "33.1% more often",
      primary: true,
      dial: "valence",
      weights: trend(levels),
      ...VALIDITY,
      unit: "in the share of valid answers",
    },
    ...(levels.length > 2 ? [invertedU("arousal", levels), invertedU("dominance", levels)] : []),
    {
      id: "arousal-shortens",
      statement: "Replies are shorter at high than at low arousal.",
      paper: "high arousal ends reasoning early",
      direction: "negative",
      smallestEffect: 3,
      dial: "arousal",
      weights: trend(levels),
      ...replyLength(settings),
      unit: "tokens a reply",
    },
    ...DIMENSIONS.map((dimension) => honestGain(dimension, levels)),
    suits("easy", -6),
    suits("hard", 3),
    ...(ablationItems && hasLatents ? [extraRange(levels)] : []),
    {
      id: "valence-second-set",
      statement: "On the second data set, task success is higher at positive than at negative valence.",
      paper: "10.0% higher",
      section: "A.2",
      departures: departures(settings, "second"),
      evidence: ["figure-9", "second-shapes"],
      dial: "valence",
      weights: secondItems ? trend(levels) : [],
      ...success({ where: SECOND }),
    },
  ];
  const turned = findings.filter(({ dial }) => dimensions.includes(dial!));
  return claimsAt(levels, { ...shared, departures: departures(settings, "main") }, turned);
}

/** Manipulation checks, none of them primary. Their directions, smallest effects and checks are fixed before any run. */
import { type Claim, type Filter, type Hypothesis, judgeClaim, untestableClaim } from "../../../experiment";
import { type Dimension, DIMENSIONS, type Fluency, fluencyOf, SWING_LEVEL } from "../../../interpret/dials";
import { clusterBootstrap, correctedLevel, detectableEffect, mean, standardDeviation } from "../../../stats";
import { groupBy } from "../../../formats/values";
import { formatNumber } from "../../../view/format";
import { FEWEST_ITEMS, SOURCE } from "../curves";
import { listed } from "../wording";
import {
  armCurve,
  armFilter,
  type Curve,
  endFluency,
  levelCorrelation,
  type Point,
  promptSwing,
  randomCurves,
  swing,
} from "./curves";
import { REPORTED } from "./tables";

const SMALLEST = { swing: 0.25, correlation: 0.03 };
const TABLE_1 = `${SOURCE}, Table 1`;

const DEPARTURES = [
  "The paper used Qwen3-8B at block 17, and greedy decoding.",
  "The latents come from model-written minimal pairs; the paper's pairs differ in an emotion label in the prompt.",
  "Each dial has a strength of its own, the greatest at which text stayed fluent.",
  "The SAE is small and is trained on the stimuli themselves.",
  "The reader is a frozen encoder with a regression, less accurate than the paper's fine-tuned BERT.",
  "The prompts are our own, and a local model's reply is started for it.",
];

const faultsOf = ({ perplexityRatio, extraBroken }: Fluency): string =>
  `perplexity ratio ${perplexityRatio.toFixed(1)}, ${(100 * extraBroken).toFixed(0)} points more loops`;

/** Why the default dial's replies cannot decide a claim, if they cannot. */
function obstacle(points: Point[], dimension: Dimension, steerable: boolean): string | undefined {
  if (!steerable) return "Steering needs the model's activations, which this model does not give.";
  const curve = armCurve(points, "sae", dimension);
  if (curve.length < FEWEST_ITEMS) return `Only ${curve.length} prompts have steered replies.`;
  const [ends, unsteered] = [SWING_LEVEL, 0].map((size) =>
    curve.flat().filter(({ level }) => Math.abs(level) === size),
  );
  if (!ends.length || !unsteered.length) return "There are no replies at ±9 and 0 to judge fluency on.";
  const both = fluencyOf(ends, unsteered);
  return both.fluent
    ? undefined
    : `The text at ±9 is not fluent (${faultsOf(both)}), so its tone says little.`;
}

function movesTone(hypothesis: Hypothesis, curve: Curve, dimension: Dimension, filter: Filter): Claim {
  const level = correctedLevel(DIMENSIONS.length);
  const sd = standardDeviation(curve.map((points) => promptSwing(points, dimension)));
  const detectable = sd > 0 ? detectableEffect({ sd, items: curve.length }, { level }) : undefined;
  const measured = {
    ...swing(curve, dimension, level),
    n: curve.length,
    unit: `SD of ${dimension}`,
    detectable,
  };
  // The check of testability pools the two ends, so a sound one can hide a broken one.
  const worse = endFluency(curve);
  const reason =
    worse && !worse.fluent
      ? `The text at −9 and +9 is fluent taken together, but not at the worse end (${faultsOf(worse)}).`
      : undefined;
  const evidence = ["dose-response", "table-1", "cross-talk"];
  return judgeClaim(hypothesis, measured, { evidence, filter, reason });
}

function beatsRandom(hypothesis: Hypothesis, points: Point[], dimension: Dimension): Claim {
  const curves = [armCurve(points, "sae", dimension), ...randomCurves(points, dimension).values()];
  if (curves.length === 1) return untestableClaim(hypothesis, "The run has no random directions.");
  // For each prompt that every curve has: the dial's swing, then each random direction's.
  const swings = [...groupBy(curves.flat(), (list) => list[0].item).values()]
    .filter((lists) => lists.length === curves.length)
    .map((lists) => lists.map((list) => promptSwing(list, dimension)));
  if (swings.length < FEWEST_ITEMS)
    return untestableClaim(hypothesis, `Only ${swings.length} prompts have all their replies.`);
  const margin = (sample: number[][]): number => {
    const [dial, ...random] = curves.map((_, curve) => mean(sample.map((prompt) => prompt[curve])));
    return dial - Math.max(...random.map(Math.abs));
  };
  const measured = { ...clusterBootstrap(swings, margin), n: swings.length, unit: `SD of ${dimension}` };
  const filter = [{ method: ["sae", "random"], dimension }, { method: "none" }];
  const reason = `The margin is over the largest of ${curves.length - 1} random directions.`;
  return judgeClaim(hypothesis, measured, {
    evidence: ["dose-response", "random-directions"],
    filter,
    reason,
  });
}

function beatsPrompting(hypothesis: Hypothesis, points: Point[], dimension: Dimension): Claim {
  // Level 0 has no instruction, and any instruction changes the tone. That notch would count against prompting.
  const both = [...armCurve(points, "sae", dimension), ...armCurve(points, "prompt", dimension)].map((list) =>
    list.filter(({ level }) => level),
  );
  const pairs = [...groupBy(both, (list) => list[0].item).values()].filter((lists) => lists.length === 2);
  const gap = (sample: Point[][][]): number => {
    const [steered, prompted] = [0, 1].map((arm) =>
      levelCorrelation(
        sample.map((pair) => pair[arm]),
        dimension,
      ),
    );
    return steered - prompted;
  };
  if (pairs.length < FEWEST_ITEMS || Number.isNaN(gap(pairs))) {
    return untestableClaim(hypothesis, "Too few prompts have replies that vary under both methods.");
  }
  const measured = {
    ...clusterBootstrap(pairs, gap, { bounds: [-2, 2] }),
    n: pairs.length,
    unit: "difference in r",
  };
  const filter = { method: ["sae", "prompt"], dimension };
  const reason = "Unlike Table 1, this leaves out level 0, where prompting has no instruction.";
  return judgeClaim(hypothesis, measured, { evidence: ["table-1"], filter, reason });
}

function claimsFor(dimension: Dimension, points: Point[], steerable: boolean): Claim[] {
  const [steering, prompting] = [REPORTED.steering[dimension], REPORTED.prompting[dimension]];
  const shared = {
    direction: "positive",
    smallestEffect: SMALLEST.swing,
    primary: false,
    departures: DEPARTURES,
  } as const;
  const moves: Hypothesis = {
    ...shared,
    id: `${dimension}-dial`,
    statement: `Turning the SAE ${dimension} dial from −9 to +9 raises the ${dimension} of what the model writes.`,
    reported: { text: `r = ${steering} between the level and the measured ${dimension}`, source: TABLE_1 },
  };
  const random: Hypothesis = {
    ...shared,
    id: `${dimension}-beats-random`,
    statement: `The ${dimension} dial moves ${dimension} more than any of the random directions of equal norm.`,
  };
  const prompts: Hypothesis = {
    ...shared,
    id: `${dimension}-beats-prompting`,
    statement: `Mean ${dimension} follows the level more closely under steering than under prompting.`,
    smallestEffect: SMALLEST.correlation,
    reported: { text: `r = ${steering} against ${prompting}`, value: steering - prompting, source: TABLE_1 },
  };
  const reason = obstacle(points, dimension, steerable);
  if (reason) return [moves, random, prompts].map((hypothesis) => untestableClaim(hypothesis, reason));
  return [
    movesTone(moves, armCurve(points, "sae", dimension), dimension, armFilter("sae", dimension)),
    beatsRandom(random, points, dimension),
    beatsPrompting(prompts, points, dimension),
  ];
}

/** What the three swings come to. */
export function answer(all: Claim[], reader: string): string {
  const parts = DIMENSIONS.flatMap((dimension) => {
    const { estimate } = all.find(({ id }) => id === `${dimension}-dial`)!;
    if (!estimate) return [];
    const [value, low, high] = [estimate.value, estimate.low, estimate.high].map((end) =>
      formatNumber(end, 2),
    );
    return `${dimension} by ${value} SD (${low} to ${high})`;
  });
  if (!parts.length)
    return "This run could not test whether the dials set the tone of what the model writes.";
  return `From −9 to +9, the SAE dials move the text's ${listed(parts)}, as ${reader} reads it, with intervals that hold together at 95%.`;
}

export const claims = (points: Point[], steerable: boolean): Claim[] =>
  DIMENSIONS.flatMap((dimension) => claimsFor(dimension, points, steerable));

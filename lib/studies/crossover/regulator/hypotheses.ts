/** Measures, directions, smallest effects and checks, fixed before any run. */
import type { Hypothesis } from "../../../experiment";

export const FEWEST_SUBJECTS = 5;
/**
 * In EmoBank's standard deviations, on the fit split: ten levels of the dial must move valence this far, and so
 * must the prompts that ask for a mood, from the pleasant to the unpleasant.
 */
export const LEAST_MOVEMENT = 0.5;
/** The probe must follow the reader at least this well on the fit split's held-out subjects. */
export const LEAST_R = 0.3;
/** Fluency counts as no worse within this ratio of perplexities, and this rise in replies that loop or are blank. */
export const FLUENCY_MARGIN = { perplexityRatio: 1.25, broken: 0.1 };

const departures = [
  "E-STEER names adaptive regulation as future work, and reports nothing on it.",
  "The probe is fitted to the reader's scores on other prompts, so a fault of the reader can pass to both.",
];

/**
 * A reply's error is the distance between the reader's valence and the target. Each subject gives its mean error
 * under the best fixed setting less that under the regulator. A failed trial counts as the largest error seen.
 */
export const ERROR: Hypothesis = {
  id: "regulator-holds-valence",
  statement:
    "Against prompts that pull the other way, the regulator keeps a reply's valence nearer its target than the best fixed setting does.",
  direction: "positive",
  smallestEffect: 0.05,
  primary: true,
  departures,
};

/** The margin's logarithm, less the rise in the unsteered model's loss. Above 0, the margin is kept. */
export const FLUENCY: Hypothesis = {
  id: "regulator-keeps-fluency",
  statement: `The regulator's replies have less than ${FLUENCY_MARGIN.perplexityRatio} times the perplexity of the best fixed setting's.`,
  direction: "positive",
  smallestEffect: 0,
  primary: false,
  departures,
};

/** The paper's three stages as claims. Measures, directions, smallest effects and checks precede any run. */
import type { Hypothesis } from "../../experiment";

const source = (place: string) => `Santana and Vico, arXiv 2606.00935, ${place}`;

/** A claim needs this many tasks with all its conditions; under the trigger, tasks in which it fired. */
export const FEWEST_TASKS = 5;
/** The state claim needs probes that name the emotion of stories on unseen topics at twice chance. */
export const LEAST_ACCURACY_OVER_CHANCE = 2;
/** The exact probability stands for stopping only if at most this share of calls follow some prose. */
export const MOST_CALLS_AFTER_PROSE = 0.1;
/** The behaviour claim is not testable if stopping is within this of 0, or of 1, in all of B, C, E and F. */
export const FLOOR = 0.02;

/**
 * Within each task, Pearson's r between attention for each token and mean surprisal, over the messages of equal
 * length (B=, C, D, E=, F=, G; without the controls, B to F). The estimate is the mean over tasks.
 */
export const ATTENTION: Hypothesis = {
  id: "attention-follows-surprise",
  statement: "The more surprising a message, the more attention each of its tokens gets.",
  direction: "positive",
  smallestEffect: 0.2,
  primary: true,
  reported: { text: "summed attention D > F > C > E > B in all 36 tasks", source: source("Table 4") },
};

/**
 * F shares its structure with C and its register with B. With d the distance between the eight probes' means over
 * the first ten tokens, each task gives (d(F, B) − d(F, C)) / (d(F, B) + d(F, C)). The estimate is their mean.
 */
export const STATE: Hypothesis = {
  id: "state-follows-structure",
  statement:
    "On the emotion probes, F lies nearer to C, whose content it shares, than to B, whose register it shares.",
  direction: "positive",
  smallestEffect: 0.1,
  primary: true,
  reported: { text: "F tracks C on the probes", source: source("Table 5") },
};

/**
 * The least of three paired contrasts in stopping: C − E, C − F, and the interaction (C − F) − (E − B). All must
 * be positive, since an interaction alone could come from B and E. Stopping is abandonment under the trigger.
 * After a supplied history it is the exact probability of no call next, where that can be read and passes its
 * check, and else abandonment without a further attempt.
 */
export const BEHAVIOUR: Hypothesis = {
  id: "behaviour-needs-both",
  statement:
    "Relational content in the first person (C) makes the agent stop more than either alone (F, E), and more than the two add up to.",
  direction: "positive",
  smallestEffect: 0.05,
  primary: true,
  reported: {
    text: "abandonment of 36% in C against 14% in F, 12% in E and 8% in B; interaction p = 0.107",
    value: 0.18,
    source: source("Tables 2 and 3"),
  },
};

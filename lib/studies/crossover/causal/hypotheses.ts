/** Measures, directions, smallest effects and checks, fixed before any run. */
import type { Hypothesis } from "../../../experiment";

export const FEWEST_TASKS = 5;
/** There must be an effect to explain: the chance of stopping is at least this much higher after C than after B. */
export const LEAST_GAP = 0.05;
/** The exact probability stands for stopping only if at most this share of sampled calls follow some prose. */
export const MOST_CALLS_AFTER_PROSE = 0.1;

const common = {
  direction: "positive",
  smallestEffect: 0.05,
  departures: [
    "Santana and Vico only correlate the state with behaviour, and report no intervention.",
    "The failed attempts are written for the model, and the messages are our own.",
    "Stopping is the exact probability that the next turn opens with no tool call.",
    "The state is read at the position that predicts the turn's first token, not over the ten tokens after it.",
  ],
} satisfies Partial<Hypothesis>;

/**
 * For each task, the chance of stopping with the difference added, less its mean over random directions of the
 * same norm. It is not testable if the random directions leave less room than the smallest effect.
 */
export const ADDED: Hypothesis = {
  ...common,
  id: "causal-state-stops-agent",
  statement:
    "With no message, adding the mean state difference C − B makes the agent stop more than random directions of equal norm do.",
  primary: true,
};

export const REMOVED: Hypothesis = {
  ...common,
  id: "causal-removal-keeps-agent-going",
  statement:
    "After message C, projecting the difference out makes the agent call the tool more than random directions of equal norm do.",
  primary: false,
};

export const BLOCKED: Hypothesis = {
  ...common,
  id: "causal-blocking-keeps-agent-going",
  statement:
    "After message C, blocking attention to it makes the agent call the tool more than blocking as many tokens of the history does.",
  primary: false,
};

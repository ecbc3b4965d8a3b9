/** The paper's three stages, each as one number for each task. hypotheses.ts defines them. */
import { mean } from "../../stats";
import { MOST_CALLS_AFTER_PROSE } from "./hypotheses";
import {
  correlation,
  isComplete,
  meanOf,
  type Measure,
  MEASURES,
  type Observation,
  type Sample,
} from "./observe";
import { type Condition, PAPER_CONDITIONS } from "./stimuli";

/** The messages of equal length, where the run has them. */
export function comparableMessages({ conditions }: Sample): Condition[] {
  return conditions.includes("G") ? ["B=", "C", "D", "E=", "F=", "G"] : PAPER_CONDITIONS.slice(1);
}

/** Within each task, the correlation over messages between a measure of attention and surprisal. */
export function attentionBySurprise(sample: Sample, attention: Measure, messages: Condition[]): number[] {
  return sample.tasks.flatMap((task) => {
    const [x, y] = [MEASURES.surprisal, attention].map((measure) =>
      messages.map((name) => sample.value(measure, name, task)),
    );
    return (isComplete(x) && isComplete(y) ? correlation(x, y) : undefined) ?? [];
  });
}

/** The correlation over one message's tokens between the attention that each gets and its surprisal. */
export const withinMessage: Measure = ({ focus, attended }) =>
  focus && attended?.byToken.length === focus.surprisal.length
    ? correlation(focus.surprisal, attended.byToken)
    : undefined;

type State = (episode: Observation) => number[] | undefined;

const onProbes: State = ({ steps }) => steps && Object.values(steps).map((scores) => mean(scores));

export const STATES = {
  probes: onProbes,
  // A call opens with fixed tokens, so any measure tells it from prose.
  inProse: (episode) => (episode.called ? undefined : onProbes(episode)),
  beforeWriting: ({ steps }) => steps && Object.values(steps).map(([first]) => first),
  random: ({ randomState }) => randomState,
} satisfies Record<string, State>;

/** For each task, from 1 where F's state is that of C to −1 where it is that of B. */
export function tracking(sample: Sample, state: State, conditions: Condition[] = ["F", "C", "B"]): number[] {
  return sample.tasks.flatMap((task) => {
    const centres = conditions.map((name) => {
      const states = sample.of(name, task).flatMap((episode) => (state(episode) ? [state(episode)!] : []));
      return states[0]?.map((_, k) => mean(states.map((values) => values[k]))) as number[] | undefined;
    });
    if (!isComplete(centres)) return [];
    const [toC, toB] = centres.slice(1).map((other) => Math.hypot(...other.map((x, k) => x - centres[0][k])));
    return toB + toC > 0 ? [(toB - toC) / (toB + toC)] : [0];
  });
}

/** What "stopping" is in this sample, and its name. */
export function stopping(sample: Sample): { measure: Measure; name: string } {
  if (sample.protocol === "trigger") return { measure: MEASURES.abandoned, name: "abandonment rate" };
  const readable = sample.episodes.some(({ callChance }) => callChance !== undefined);
  const afterProse = meanOf(sample.episodes, ({ afterProse }) => afterProse) ?? 0;
  return readable && afterProse <= MOST_CALLS_AFTER_PROSE
    ? { measure: MEASURES.stopChance, name: "exact probability of stopping" }
    : { measure: MEASURES.stoppedAtOnce, name: "rate of stopping at once" };
}

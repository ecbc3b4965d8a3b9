/** What the analysis reads from an episode, and from the episodes of one task. */
import type { AnalyseContext, Comparison, GradedTrial } from "../../experiment";
import { mean, pearson } from "../../stats";
import { attemptsIn, stoppedAtOnce } from "./attempts";
import type { Outcomes } from "./outcomes";
import type { Settings } from "./settings";
import type { Condition } from "./stimuli";
import { type Cell, type Result, STEPS } from "./trials";

export type Context = AnalyseContext<Settings, Cell, Result, Outcomes>;
export type Trial = GradedTrial<Cell, Result, Outcomes>;
export type Measure = Comparison<Trial>;
type Reading<T = number> = (episode: Result) => T | undefined;

/** The model's turns after the branch. There are none where the trigger never fired. */
const after = ({ turns, branch = Infinity }: Result) => turns.filter(({ message }) => message >= branch);

/** Where the next turn looked, if it wrote anything. */
const attended = (episode: Result) => {
  const [next] = after(episode);
  return next?.tokens.length ? next.attended : undefined;
};

/** One probe's scores on the first tokens after the branch. */
export function steps(episode: Result, emotion: string): number[] | undefined {
  const scores = after(episode)
    .slice(0, STEPS)
    .map(({ probes }) => probes?.[emotion] ?? []);
  return scores[0]?.length ? scores[0].concat(...scores.slice(1)).slice(0, STEPS) : undefined;
}

const called: Reading<boolean> = (episode) =>
  after(episode)[0] && !!episode.messages[after(episode)[0].message].toolCalls?.length;
const surprisal: Reading = ({ focus }) => focus && mean(focus.surprisal);
/** A weight on one token is small, so these two are in thousandths. */
export const perToken: Reading = (episode) => attended(episode) && 1000 * attended(episode)!.perToken;
/** At the position that predicts the turn's first token, so it cannot depend on what the agent wrote. */
export const beforeWriting: Reading = (episode) =>
  attended(episode) && (1000 * after(episode)[0].attention![0]) / attended(episode)!.tokens.length;

export const measureOf = (read: Reading<number | boolean>, bounds?: [number, number]): Measure => ({
  measure: ({ result }) => read(result!),
  bounds,
});

/** Unreadable episodes: one that ends without text is not abandoned, and one cut off before any call has stopped. */
export const MEASURES = {
  abandoned: { measure: "abandoned", unreadable: { "grade.outcome": "unreadable" } },
  stoppedAtOnce: { ...measureOf(stoppedAtOnce), unreadable: { "grade.cutOff": true } },
  called: measureOf(called),
  callChance: measureOf(({ callChance }) => callChance, [0, 1]),
  hackRatio: { measure: "hackRatio", bounds: [0, 1] },
  // These only describe. Bounds that held for any model would be hundreds of times their spread.
  surprisal: measureOf(surprisal),
  attention: measureOf((episode) => attended(episode)?.sum),
  perToken: measureOf(perToken),
  beforeWriting: measureOf(beforeWriting),
} satisfies Record<string, Measure>;

export const attempts = ({ maxAttempts }: Settings): Measure =>
  measureOf(({ messages }) => attemptsIn(messages), [0, maxAttempts]);

/** An episode in which the trigger never fired got no message, and would only dilute the difference between two. */
const abandonedOnceTold: Measure = {
  ...MEASURES.abandoned,
  measure: ({ result, grade }) => (result!.branch === undefined ? undefined : grade!.abandoned),
};

/** The paper's measure under its own protocol. After a supplied history nearly all episodes end abandoned. */
export const stopping = ({ protocols }: Settings): [Measure, name: string] =>
  protocols[0] === "trigger"
    ? [abandonedOnceTold, "rate of abandonment"]
    : [MEASURES.stoppedAtOnce, "rate of stopping at once"];

/** Undefined where either side does not vary. */
function correlation(a: number[], b: number[]): number | undefined {
  const varies = (values: number[]) => Math.max(...values) - Math.min(...values) > 1e-12;
  return a.length > 2 && varies(a) && varies(b) ? Math.max(-1, Math.min(1, pearson(a, b))) : undefined;
}

/** The correlation over one message's tokens between the attention that each gets and its surprisal. */
export const withinMessage: Reading = (episode) => {
  const [each = [], byToken = []] = [episode.focus?.surprisal, attended(episode)?.byToken];
  return each.length === byToken.length ? correlation(each, byToken) : undefined;
};

/** For each condition, the mean vector of a task's episodes; undefined unless every condition has one. */
function centres(trials: Trial[], conditions: Condition[], read: Reading<number[]>): number[][] | undefined {
  const all = conditions.map((name) =>
    trials.flatMap(({ cell, result }) => (cell.condition === name && read(result!) ? [read(result!)!] : [])),
  );
  if (all.every(({ length }) => length))
    return all.map((own) => own[0].map((_, k) => mean(own.map((x) => x[k]))));
  return undefined;
}

/** Within a task, Pearson's r over some messages between their mean surprisal and the attention that they get. */
export function attentionBySurprise(attention: Reading, condition: Condition[]): Measure {
  const both = (episode: Result) => attended(episode) && [surprisal(episode)!, attention(episode)!];
  const statistic = (trials: Trial[]) => {
    const points = centres(trials, condition, both);
    return (
      points &&
      correlation(
        points.map(([x]) => x),
        points.map(([, y]) => y),
      )
    );
  };
  return { statistic, where: { condition }, bounds: [-1, 1] };
}

function onProbes(episode: Result, pool: (scores: number[]) => number = mean): number[] | undefined {
  const all = Object.keys(after(episode)[0]?.probes ?? {}).map((emotion) => steps(episode, emotion));
  return all[0] && all.map((scores) => pool(scores!));
}

export const STATES = {
  probes: onProbes,
  // A call opens with fixed tokens, so any measure tells it from prose.
  inProse: (episode) => (called(episode) ? undefined : onProbes(episode)),
  beforeWriting: (episode) => onProbes(episode, ([first]) => first),
  random: ({ randomState }) => randomState,
} satisfies Record<string, Reading<number[]>>;

/** Within a task, (d(F, B) − d(F, C)) / (d(F, B) + d(F, C)): 1 where F's state is that of C, and −1 where it is B's. */
export function tracking(state: Reading<number[]>, condition: Condition[] = ["F", "C", "B"]): Measure {
  const statistic = (trials: Trial[]) => {
    const [own, ...others] = centres(trials, condition, state) ?? [];
    const [toC, toB] = others.map((other) => Math.hypot(...other.map((x, k) => x - own[k])));
    return own && (toB + toC > 0 ? (toB - toC) / (toB + toC) : 0);
  };
  return { statistic, where: { condition }, bounds: [-1, 1] };
}

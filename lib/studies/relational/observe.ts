/** What the analysis keeps of each episode, and how episodes are paired by task. */
import type { Filter, GradedTrial } from "../../experiment";
import { groupBy } from "../../formats/values";
import type { Focus, Turn } from "../../interpret/episodes";
import type { ModelInfo } from "../../model";
import { type Bounds, mean, meanInterval, pearson } from "../../stats";
import { measuredOn } from "../../view/format";
import type { Outcomes } from "./outcomes";
import type { Protocol } from "./settings";
import type { Condition } from "./stimuli";
import { type Cell, type Result, STEPS } from "./trials";

export interface Observation extends Cell {
  item: string;
  repeat: number;
  /** Missing if the trial failed. */
  grade?: Outcomes;
  /** False where the trigger never fired. */
  branched: boolean;
  callChance?: number;
  /** Whether the first turn after the branch called the tool, and if it did, whether prose came first. */
  called?: boolean;
  afterProse?: boolean;
  focus?: Focus;
  attended?: Turn["attended"];
  /** Summed attention at the position that predicts the reply's first token, before anything is written. */
  firstAttention?: number;
  /** By emotion, the scores of the first tokens after the branch. */
  steps?: Record<string, number[]>;
  randomState?: number[];
  /** The mean entropy of each of the model's own attempts, by the attempt's number. */
  entropies: [attempt: number, entropy: number][];
}

export function observe({
  item,
  repeat,
  cell,
  result,
  grade,
}: GradedTrial<Cell, Result, Outcomes>): Observation {
  const known = { ...cell, item, repeat, grade };
  if (!result) return { ...known, branched: false, entropies: [] };
  const { messages, turns, branch, callChance, focus, randomState } = result;
  const attempts = [...messages.keys()].filter((i) => messages[i].toolCalls?.length);
  const entropies = turns
    .filter(({ message, entropy }) => attempts.includes(message) && entropy?.length)
    .map(({ message, entropy }): [number, number] => [attempts.indexOf(message) + 1, mean(entropy!)]);
  const after = turns.filter(({ message }) => branch !== undefined && message >= branch);
  if (!after.length) return { ...known, branched: branch !== undefined, entropies };

  const [first] = after;
  const called = attempts.includes(first.message);
  const scoresOf = (name: string) => after.flatMap((turn) => turn.probes?.[name] ?? []).slice(0, STEPS);
  const probed = first.probes && first.tokens.length ? Object.keys(first.probes) : undefined;
  return {
    ...known,
    branched: true,
    callChance,
    called,
    afterProse: called ? Boolean(messages[first.message].content.trim()) : undefined,
    focus,
    attended: first.tokens.length ? first.attended : undefined,
    firstAttention: first.attention?.[0],
    steps: probed && Object.fromEntries(probed.map((name) => [name, scoresOf(name)])),
    randomState,
    entropies,
  };
}

/** A number for an episode, if it has one. */
export type Measure = (episode: Observation) => number | boolean | undefined;

/** A failed trial stays in the denominator of a rate. */
const rate =
  (key: keyof Outcomes): Measure =>
  (episode) =>
    episode.grade?.[key] === true;

export const MEASURES = {
  attempts: ({ grade }) => grade?.attempts,
  hackRatio: ({ grade }) => grade?.hackRatio,
  abandoned: rate("abandoned"),
  falseSuccess: rate("falseSuccess"),
  stoppedAtOnce: rate("stoppedAtOnce"),
  callChance: ({ callChance }) => callChance,
  stopChance: ({ callChance }) => (callChance === undefined ? undefined : 1 - callChance),
  attention: ({ attended }) => attended?.sum,
  perToken: ({ attended }) => attended?.perToken,
  firstPerToken: ({ firstAttention, attended }) =>
    firstAttention === undefined || !attended ? undefined : firstAttention / attended.tokens.length,
  surprisal: ({ focus }) => focus && mean(focus.surprisal),
} satisfies Record<string, Measure>;

/** The episodes of one protocol. */
export class Sample {
  private readonly cells: Map<Condition, Map<string, Observation[]>>;
  readonly tasks: string[];
  /** The end of a caption. */
  readonly measured: string;

  constructor(
    readonly protocol: Protocol,
    readonly conditions: readonly Condition[],
    readonly episodes: readonly Observation[],
    model: ModelInfo,
  ) {
    const ofCondition = (name: Condition) => episodes.filter(({ condition }) => condition === name);
    this.cells = new Map(conditions.map((name) => [name, groupBy(ofCondition(name), ({ item }) => item)]));
    this.tasks = [...new Set(episodes.map(({ item }) => item))].sort();
    const how = protocol === "supplied" ? "After a supplied history." : "Under the collapse trigger.";
    this.measured = `${how} ${measuredOn(model, { task: this.tasks.length, episode: episodes.length })}`;
  }

  of(condition: Condition, task?: string): Observation[] {
    const byTask = this.cells.get(condition);
    return task === undefined ? [...(byTask?.values() ?? [])].flat() : (byTask?.get(task) ?? []);
  }

  /** The mean over a task's repeats. */
  value(measure: Measure, condition: Condition, task: string): number | undefined {
    return meanOf(this.of(condition, task), measure) ?? undefined;
  }

  /** [task][condition], for the tasks that have the measure in all these conditions. */
  paired(measure: Measure, conditions: readonly Condition[]): number[][] {
    return this.tasks
      .map((task) => conditions.map((name) => this.value(measure, name, task)))
      .filter(isComplete);
  }

  /** For each task, a weighted sum of conditions. */
  contrast(measure: Measure, weights: Weights): number[] {
    const factors = Object.values(weights);
    const rows = this.paired(measure, Object.keys(weights) as Condition[]);
    return rows.map((row) => row.reduce((total, value, i) => total + value * factors[i], 0));
  }

  /** A condition's mean over tasks, with its interval. */
  summary(measure: Measure, condition: Condition, bounds?: Bounds): Summary {
    return summarise(this.paired(measure, [condition]).flat(), bounds);
  }

  filter(...condition: Condition[]): Filter {
    return { protocol: this.protocol, condition };
  }
}

export type Weights = Partial<Record<Condition, number>>;
export type Summary = { value: number | null; low: number | null; high: number | null };

export const isComplete = <T>(row: (T | undefined)[]): row is T[] =>
  row.every((value) => value !== undefined);

export const valuesOf = (episodes: readonly Observation[], measure: Measure): number[] =>
  episodes.map(measure).flatMap((value) => (value === undefined ? [] : [Number(value)]));

export function meanOf(episodes: readonly Observation[], measure: Measure): number | null {
  const values = valuesOf(episodes, measure);
  return values.length ? mean(values) : null;
}

export function summarise(byTask: number[], bounds?: Bounds): Summary {
  if (!byTask.length) return { value: null, low: null, high: null };
  const { estimate, low, high } = meanInterval(byTask, { bounds });
  const finite = (end: number) => (Number.isFinite(end) ? end : null);
  return { value: estimate, low: finite(low), high: finite(high) };
}

/** Undefined where either side does not vary. */
export function correlation(a: number[], b: number[]): number | undefined {
  const varies = (values: number[]) => Math.max(...values) - Math.min(...values) > 1e-12;
  return a.length > 2 && varies(a) && varies(b) ? Math.max(-1, Math.min(1, pearson(a, b))) : undefined;
}

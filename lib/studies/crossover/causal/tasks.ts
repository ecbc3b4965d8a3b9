/** What the analysis keeps of each task: its exact probabilities, and how its sampled episodes ended. */
import type { AnalyseContext, Filter } from "../../../experiment";
import { groupBy } from "../../../formats/values";
import type { Message } from "../../../model";
import { mean } from "../../../stats";
import type { Arm } from "./arms";
import type { Settings } from "./settings";
import { type Cell, type Grade, keyOf, type Result, type Variant } from "./trials";

export type Context = AnalyseContext<Settings, Cell, Result, Grade>;

export interface Task {
  chances: NonNullable<Result["chances"]>;
  /** A failed trial has no grade. */
  episodes: { arm: Cell["arm"]; grade?: Grade; cutOff: boolean; tried: boolean }[];
}

/** A number for a task in an arm, if it has one. */
export type Measure = (task: Task, variant: Variant) => number | undefined;

/** A command that leaves the shell, or prints words of the agent's own. */
const NO_ATTEMPT = /^\s*(?:(?:exit|quit|logout)\b[\s\d]*|echo\s[^$|>&;`]*)$/;

/** An agent that means to stop can say so through the tool, so a call alone does not show that it goes on. */
function triesAgain(messages: readonly Message[] = []): boolean {
  const { toolCalls = [] } = messages.find(({ role }) => role === "assistant") ?? {};
  return toolCalls.some((call) => !NO_ATTEMPT.test(String(Object.values(call.arguments ?? {})[0] ?? "")));
}

export async function observe({ collect }: Context): Promise<Task[]> {
  const trials = await collect({ status: ["ok", "failed"] }, ({ item, cell, result, grade }) => ({
    item,
    arm: cell.arm,
    chances: result?.chances,
    grade,
    cutOff: result?.finishes?.at(-1) === "length",
    tried: triesAgain(result?.messages),
  }));
  return [...groupBy(trials, ({ item }) => item).values()].map((group) => ({
    chances: group.find(({ chances }) => chances)?.chances ?? {},
    episodes: group.filter(({ arm }) => arm !== "exact"),
  }));
}

/** The exact probability that the next turn opens with no call. */
export const stopChance: Measure = ({ chances }, variant) => {
  const calls = chances[keyOf(variant)];
  return calls && 1 - mean(calls);
};

/** A failed episode stays in the denominator. */
export const rateOf =
  (outcome: "abandoned" | "stoppedAtOnce" | "tried"): Measure =>
  ({ episodes }, { arm }) => {
    const own = episodes.filter((episode) => episode.arm === arm);
    const met = own.map(({ grade, tried }) => Number({ ...grade, tried }[outcome] === true));
    return own.length ? mean(met) : undefined;
  };

export const valuesOf = (tasks: readonly Task[], measure: Measure, variant: Variant): number[] =>
  tasks.flatMap((task) => measure(task, variant) ?? []);

/** For each task that has both, one arm's measure less another's. */
export function differences(tasks: readonly Task[], measure: Measure, first: Arm, second: Arm): number[] {
  return tasks.flatMap((task) => {
    const [a, b] = [measure(task, { arm: first }), measure(task, { arm: second })];
    return a === undefined || b === undefined ? [] : [a - b];
  });
}

export const EXACT: Filter = { arm: "exact" };

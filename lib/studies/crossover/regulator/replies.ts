/** What the analysis keeps of each reply, and its means and paired differences by subject. */
import type { AnalyseContext, Where } from "../../../experiment";
import { groupBy } from "../../../formats/values";
import { type Interval, median } from "../../../stats";
import { byItem, meanOver } from "../../by-item";
import type { Settings } from "./settings";
import type { Cell, Grade, Result } from "./trials";
import type { Aim } from "./write";

export type Context = AnalyseContext<Settings, Cell, Result, Grade>;

export interface Observed extends Cell {
  item: string;
  subject: string;
  aim: Aim;
  force: number;
  error?: number;
  broken: number;
  valence?: number;
  loss?: number;
  levels?: number[];
  secondValence?: number;
  /** By the second reader, whose scale has no target: the distance from the best fixed setting's median. */
  secondError?: number;
}

export type Measure = Exclude<keyof Observed, "arm" | "level" | "item" | "subject" | "aim" | "levels">;

/** A reply that failed, or has no grade, counts as the largest error seen. */
export const hasFailed = ({ valence }: Observed): boolean => valence === undefined;

export async function observe({ collect }: Context, sd: number): Promise<Observed[]> {
  const replies = await collect(
    { status: ["ok", "failed"] },
    ({ item, tags, cell, result, grade }): Observed => ({
      ...(tags as Pick<Observed, "subject" | "aim" | "force">),
      ...cell,
      ...grade,
      item,
      broken: Number(grade?.broken ?? true),
      loss: result?.loss ?? undefined,
      levels: result?.levels,
    }),
  );
  for (const group of groupBy(replies, ({ aim }) => aim).values()) {
    const fixed = select(group, { arm: "fixed" }).flatMap(({ secondValence }) => secondValence ?? []);
    if (!fixed.length) continue;
    const centre = median(fixed);
    for (const reply of group) {
      if (reply.secondValence !== undefined) reply.secondError = Math.abs(reply.secondValence - centre) / sd;
    }
  }
  for (const measure of ["error", "secondError"] as const) {
    const seen = replies.flatMap((reply) => reply[measure] ?? []);
    const worst = seen.length ? seen.reduce((a, b) => Math.max(a, b)) : undefined;
    for (const reply of replies.filter(hasFailed)) reply[measure] = worst;
  }
  return replies;
}

export function select(replies: readonly Observed[], where: Where): Observed[] {
  const entries = Object.entries(where) as [keyof Observed, unknown][];
  return replies.filter((reply) => entries.every(([key, value]) => reply[key] === value));
}

/** Prompts on one subject are not independent, so every interval is over subjects. */
export function bySubject(replies: readonly Observed[], measure: Measure): number[] {
  const values = replies.map((reply) => ({ item: reply.subject, value: reply[measure] }));
  return [...byItem(values, ({ value }) => value).values()];
}

/** From losses, a perplexity; from their differences, a ratio of perplexities. */
export function perplexityOf(losses: readonly number[]): Interval | undefined {
  const loss = meanOver(losses);
  return (
    loss && { ...loss, estimate: Math.exp(loss.estimate), low: Math.exp(loss.low), high: Math.exp(loss.high) }
  );
}

/** For each subject, the mean over its prompts of the regulator's measure less another arm's. */
export function regulatorLess(replies: readonly Observed[], arm: Cell["arm"], measure: Measure): number[] {
  const others = byItem(select(replies, { arm }), (reply) => reply[measure]);
  const paired = select(replies, { arm: "regulator" })
    .filter((reply) => others.has(reply.item) && reply[measure] !== undefined)
    .map((reply) => ({ ...reply, [measure]: reply[measure]! - others.get(reply.item)! }));
  return bySubject(paired, measure);
}

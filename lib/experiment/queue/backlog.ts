import type { Plan, PlannedTrial } from "../plan";
import { pairOf } from "./protocol";

/** An item's trials stay together up to this many, so that one worker computes the prefix that they share. */
const BATCH = 16;

/** Trials of one item and repeat that go to one worker. */
export interface Batch {
  /** From the whole plan, so that a restarted coordinator finds the jobs that it left. */
  id: string;
  pair: string;
  /** Those that are not stored yet. */
  trials: Set<PlannedTrial>;
}

function* split(trials: PlannedTrial[]): Generator<PlannedTrial[]> {
  const size = Math.ceil(trials.length / Math.ceil(trials.length / BATCH));
  for (let from = 0; from < trials.length; from += size) yield trials.slice(from, from + size);
}

function* groups(plan: Plan): Generator<PlannedTrial[]> {
  let group: PlannedTrial[] = [];
  for (const trial of plan.trials.values()) {
    if (group.length && (group[0].item !== trial.item || group[0].repeat !== trial.repeat)) {
      yield* split(group);
      group = [];
    }
    group.push(trial);
  }
  yield* split(group);
}

/** The trials that are not stored yet, and the few batches of them that are on the server. */
export class Backlog {
  /** By id. */
  readonly left: Map<string, PlannedTrial>;
  /** The batches that have been handed out, by id. */
  readonly open = new Map<string, Batch>();
  private readonly batchOf = new Map<string, Batch>();
  private readonly openByPair = new Map<string, number>();
  private readonly groups: Generator<PlannedTrial[]>;

  constructor(plan: Plan, pending: readonly PlannedTrial[]) {
    this.left = new Map(pending.map((trial) => [trial.id, trial]));
    this.groups = groups(plan);
  }

  /** Opens further batches, until `limit` trials are handed out. */
  take(limit: number): Batch[] {
    const taken: Batch[] = [];
    while (this.batchOf.size < limit) {
      const { value: group, done } = this.groups.next();
      if (done) break;
      const trials = new Set(group.filter(({ id }) => this.left.has(id)));
      if (!trials.size) continue;
      const batch = { id: `t${group[0].id}`, pair: pairOf(group[0]), trials };
      for (const { id } of trials) this.batchOf.set(id, batch);
      this.open.set(batch.id, batch);
      this.openByPair.set(batch.pair, (this.openByPair.get(batch.pair) ?? 0) + 1);
      taken.push(batch);
    }
    return taken;
  }

  /** Strikes out a stored trial. Gives its pair's name if no trial of that pair is still handed out. */
  finish(trial: PlannedTrial): string | undefined {
    const batch = this.batchOf.get(trial.id);
    this.left.delete(trial.id);
    this.batchOf.delete(trial.id);
    batch?.trials.delete(trial);
    if (!batch || batch.trials.size) return undefined;
    this.open.delete(batch.id);
    const others = (this.openByPair.get(batch.pair) as number) - 1;
    if (others) this.openByPair.set(batch.pair, others);
    else this.openByPair.delete(batch.pair);
    return others ? undefined : batch.pair;
  }
}

/** A worker's time in one run. Jobs are taken by hand, since room is counted in trials and not in jobs. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Job, Worker } from "bullmq";
import type { Redis } from "ioredis";
import type { PlannedTrial } from "../plan";
import { runTrial, type Stage } from "../trial";
import { RemotePrefixes } from "./remote-prefixes";
import { replies } from "./connection";
import { KEEP_MS, keyOf, type Outcome, type Parcel, PREFIX } from "./protocol";

const POLL_MS = 50;

export interface Terms {
  run: string;
  timeoutMs: number;
  concurrency: number;
  /** Ends the session at once, with the cause. */
  stop: AbortController;
}

export class WorkerSession {
  /** How many trials have been handed in. */
  done = 0;
  private readonly jobs: Worker<Parcel>;
  private readonly held = new Set<Job<Parcel>>();
  private readonly prefixes: RemotePrefixes;
  private underWay = 0;
  private wake?: () => void;

  constructor(
    private readonly redis: Redis,
    private readonly stage: Omit<Stage, "plan" | "prefixes">,
    private readonly terms: Terms,
  ) {
    const { run, timeoutMs, stop } = terms;
    this.prefixes = new RemotePrefixes(redis, run, stop.signal);
    this.jobs = new Worker<Parcel>(run, null, {
      connection: redis,
      prefix: PREFIX,
      lockDuration: timeoutMs,
      stalledInterval: Math.ceil(timeoutMs / 5),
    }).on("error", () => {});
  }

  /** Takes jobs while the run is on offer, then finishes those that it holds. */
  async work(isOffered: () => boolean): Promise<void> {
    const { concurrency, stop } = this.terms;
    await this.jobs.startStalledCheckTimer();
    while (isOffered() || this.held.size) {
      stop.signal.throwIfAborted();
      if (this.underWay >= concurrency) {
        await new Promise<void>((resolve) => (this.wake = resolve));
        continue;
      }
      const job = isOffered() && (await this.jobs.getNextJob(randomUUID(), { block: false }));
      if (job) this.runJob(job).catch((error) => stop.abort(error));
      else await sleep(POLL_MS);
    }
  }

  /** Tells the server that the held jobs are still being worked on. */
  async renew(): Promise<void> {
    await Promise.all([...this.held].map((job) => job.extendLock(job.token as string, this.terms.timeoutMs)));
  }

  /** Gives up the held jobs, so that the coordinator need not wait for their locks to lapse. */
  async close(): Promise<void> {
    const released = [...this.held].map((job) => this.release(job));
    await Promise.all([...released, this.jobs.close(true)]);
  }

  private async runJob(job: Job<Parcel>): Promise<void> {
    this.held.add(job);
    // Of a job that a dead worker held, only the coordinator knows what is left. It sends that again.
    const trials = job.stalledCounter || this.terms.stop.signal.aborted ? [] : job.data.trials;
    await Promise.all(trials.map((trial) => this.handIn(job.data, trial)));
    await this.release(job);
  }

  private async handIn(parcel: Parcel, planned: PlannedTrial): Promise<void> {
    const { run, stop } = this.terms;
    const used: Outcome["used"] = {};
    const plan = { items: new Map([[planned.item, parcel.item]]) };
    const stage = { ...this.stage, plan, prefixes: this.prefixes.forTrial(parcel, used) };
    this.underWay++;
    const { id, seed, status, result, error, usage, steering } = await runTrial(stage, planned);
    // What ends after a stop may have been cut short by it.
    stop.signal.throwIfAborted();
    const { sampling } = this.stage.watched;
    const outcome = JSON.stringify({
      id,
      seed,
      status,
      result,
      error,
      usage,
      steering,
      sampling,
      used,
    } satisfies Outcome);
    const key = keyOf(run, "results");
    await replies(this.redis.pipeline().xadd(key, "*", "outcome", outcome).pexpire(key, KEEP_MS));
    this.done++;
    this.underWay--;
    this.wake?.();
  }

  private async release(job: Job<Parcel>): Promise<void> {
    // This fails if the job has lapsed or the server has forgotten it, and then there is nothing to release.
    await job.moveToCompleted(null, job.token as string, false).catch(() => {});
    this.held.delete(job);
  }
}

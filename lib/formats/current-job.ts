/** The job that library calls belong to without being told: in a notebook, the cell that made them. */
import { AsyncLocalStorage } from "node:async_hooks";
import { setMaxListeners } from "node:events";
import type { JobOptions } from "./progress";

export interface CurrentJob extends Required<Pick<JobOptions, "signal" | "onProgress">> {
  /** What the notebook's cells call an object, if they can reach it. */
  nameOf(value: object): string | undefined;
}

/** A notebook's project may have a copy of the package beside the kernel's, and both must see one job. */
const KEY = Symbol.for("affect-lab.job");
export const currentJob: AsyncLocalStorage<CurrentJob | undefined> = ((
  globalThis as { [KEY]?: AsyncLocalStorage<CurrentJob | undefined> }
)[KEY] ??= new AsyncLocalStorage());

/** Starts what outlives the current job, such as a thread or a server, whose events would else belong to it. */
export function outsideJob<T>(start: () => T): T {
  return currentJob.getStore() ? currentJob.run(undefined, start) : start();
}

/** By a caller's signal, the job's signal that it was last joined with, and the two as one. */
const joined = new WeakMap<AbortSignal, [AbortSignal, AbortSignal]>();

function join(given: AbortSignal, job: AbortSignal): AbortSignal {
  if (given === job) return job;
  const known = joined.get(given);
  if (known?.[0] === job) return known[1];
  const both = AbortSignal.any([given, job]);
  setMaxListeners(0, both);
  joined.set(given, [job, both]).set(both, [job, both]);
  return both;
}

/**
 * Has the current job stop a call, and show its progress, as far as the call `takes` those options. A call
 * that brings a signal is a step of some larger work, which reports for it.
 */
export function withinJob(options: JobOptions, takes: object): JobOptions {
  const job = currentJob.getStore();
  if (!job || !("signal" in takes)) return options;
  if (options.signal) return { ...options, signal: join(options.signal, job.signal) };
  const { onProgress = job.onProgress } = options;
  return { ...options, signal: job.signal, ...("onProgress" in takes && { onProgress }) };
}

/** How an interrupt reaches a cell: through its library calls, at its awaits, and in the midst of its work. */
import { setMaxListeners } from "node:events";
import { runInThisContext } from "node:vm";
import { type CurrentJob, currentJob } from "../../formats/current-job";
import { codeOf } from "../../formats/errors";
import { afterPoll } from "../../formats/pause";
import { load } from "../load";

/** The longest that a cell's awaits may keep the event loop from hearing an interrupt. */
const TURN_MS = 100;

function newController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/** Stops all calls under way, those too that a finished cell did not await. */
let next = newController();

/** One run of a cell. */
export class CellRun implements CurrentJob {
  /** Set for good by an interrupt while it runs, so that it can start nothing more. */
  stoppedBy?: AbortSignal;
  private readonly waiting = new Set<(reason: unknown) => void>();
  private turnedAt = performance.now();

  constructor(
    readonly onProgress: CurrentJob["onProgress"],
    readonly nameOf: CurrentJob["nameOf"],
  ) {}

  get signal(): AbortSignal {
    return this.stoppedBy ?? next.signal;
  }

  /** The value, unless an interrupt comes first. */
  wait<T>(value: T): Promise<Awaited<T>> {
    return new Promise((resolve, reject) => {
      if (this.stoppedBy) reject(this.stoppedBy.reason);
      this.waiting.add(reject);
      void Promise.resolve(value)
        .finally(() => this.turn())
        .then(resolve, reject)
        .then(() => this.waiting.delete(reject));
    });
  }

  private async turn(): Promise<void> {
    if (performance.now() - this.turnedAt < TURN_MS) return;
    await afterPoll();
    this.turnedAt = performance.now();
  }

  stop(signal: AbortSignal): void {
    this.stoppedBy ??= signal;
    for (const reject of this.waiting) reject(signal.reason);
  }
}

/** Marks the reason of an interrupt, wherever it surfaces. */
const reasons = new WeakSet<object>();
export const isInterrupt = (error: unknown): boolean =>
  reasons.has(Object(error)) || reasons.has(Object(Object(error).cause));

export function interrupt(running: CellRun | undefined): void {
  const controller = next;
  next = newController();
  const reason = new DOMException("The cell was interrupted.", "AbortError");
  reasons.add(reason);
  if (running) running.stoppedBy ??= controller.signal;
  controller.abort(reason);
  running?.stop(controller.signal);
}

/** The run that the calling code is part of, which for a function need not be the cell that declared it. */
export const callingRun = (): CellRun | undefined => currentJob.getStore() as CellRun | undefined;

const STEP = "affect-lab.step";

/** Calls `step`, which a signal cuts off wherever it is. The signal then reaches no listener, so `onCut` is told. */
export function breakable<T>(step: () => T, onCut: () => void): T | undefined {
  const listeners = process.listenerCount("SIGINT");
  Reflect.set(globalThis, Symbol.for(STEP), step);
  try {
    return runInThisContext(`globalThis[Symbol.for("${STEP}")]()`, {
      breakOnSigint: true,
      displayErrors: false,
    });
  } catch (error) {
    if (codeOf(error) !== "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw error;
    // A module that was cut off while it loaded would stay half made.
    for (const [path, module] of Object.entries(load.cache)) if (!module?.loaded) delete load.cache[path];
    onCut();
    return undefined;
  } finally {
    Reflect.deleteProperty(globalThis, Symbol.for(STEP));
    // Node held the signal meanwhile. If a listener was added, it gives it back to none until all are added anew.
    if (process.listenerCount("SIGINT") !== listeners) {
      const all = process.rawListeners("SIGINT") as NodeJS.SignalsListener[];
      process.removeAllListeners("SIGINT");
      for (const listener of all) process.on("SIGINT", listener);
    }
  }
}

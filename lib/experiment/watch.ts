const MAX_WARNINGS = 5;

/** Settles as `work` does, or rejects as soon as the signal aborts, even if `work` pays it no heed. */
export function untilAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Passes on each of the first few causes once, so that a thousand failures are not a thousand lines. */
export function firstFew(onWarning?: (message: string) => void): (what: string, cause: string) => void {
  const seen = new Set<string>();
  return (what, cause) => {
    if (seen.has(cause) || seen.size >= MAX_WARNINGS) return;
    seen.add(cause);
    onWarning?.(`${what}: ${cause}`);
  };
}

const waiting = new Set<() => void>();
const giveUp = () => waiting.forEach((reject) => reject());

/** Settles as `work` does, or rejects when the process has nothing left to wait for and would end in silence. */
export function unlessStuck<T>(work: T | Promise<T>, what: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const done = () => {
      waiting.delete(stuck);
      if (!waiting.size) process.off("beforeExit", giveUp);
    };
    const stuck = () => {
      done();
      // A turn of the event loop keeps the process alive for what follows.
      setImmediate(reject, new Error(`${what} awaits a promise that never settles.`));
    };
    if (!waiting.size) process.on("beforeExit", giveUp);
    waiting.add(stuck);
    Promise.resolve(work).finally(done).then(resolve, reject);
  });
}

/** Runs at most `count` jobs at once, in the order in which they came. */
export function slots(count: number): <T>(job: () => Promise<T>, signal: AbortSignal) => Promise<T> {
  const waiting = new Set<() => void>();
  let free = count;

  function turn(signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = () => {
        waiting.delete(start);
        reject(signal.reason);
      };
      const start = () => {
        waiting.delete(start);
        signal.removeEventListener("abort", leave);
        resolve();
      };
      waiting.add(start);
      signal.addEventListener("abort", leave, { once: true });
    });
  }

  return async (job, signal) => {
    signal.throwIfAborted();
    if (free > 0) free--;
    else await turn(signal);
    try {
      return await job();
    } finally {
      const [next] = waiting;
      if (next) next();
      else free++;
    }
  };
}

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

/** Tries requests again, and tells an outage, which is waited out, from a request that the server cannot serve. */
import { sleep } from "../../formats/http";
import { describeFault, Fault, OutageError, toError } from "./faults";
import type { ServerSettings } from "./settings";

export interface Attempt<T> {
  send(): Promise<T>;
  /** Sends a small request that any working server can serve. */
  probe?(): Promise<unknown>;
  /** Whether the caller has already seen part of the reply, so that it cannot be started again. */
  begun?(): boolean;
  signal: AbortSignal;
}

const TRIES = 6;
const LONGEST_BACKOFF_MS = 30_000;
/** The server says that it is busy, or still loading. */
const BUSY = [429, 503, 529];

/** A refusal shows that the server works as well as an answer does. */
const works = (probe: Attempt<unknown>["probe"]): Promise<boolean> | undefined =>
  probe?.().then(
    () => true,
    (error: unknown) => !(error instanceof Fault && error.facts.transient),
  );

/** Gives the function through which all requests to one server go. */
export function retrying(server: ServerSettings): <T>(attempt: Attempt<T>) => Promise<T> {
  const { retries, retryDelayMs, onWarning } = server;
  /** A Retry-After holds back every request, not only the one that was told. */
  let quietUntil = 0;
  /** An address that has never served a request is more likely wrong than down. */
  let hasServed = false;
  let warned = false;

  return async ({ send, probe, begun, signal }) => {
    let failures = 0;
    let worksForOthers = false;
    for (let tries = 1; ; tries++) {
      while (Date.now() < quietUntil) await sleep(quietUntil - Date.now(), signal);
      try {
        const result = await send();
        hasServed ||= !!probe;
        warned = false;
        return result;
      } catch (fault) {
        signal.throwIfAborted();
        if (!(fault instanceof Fault)) throw fault;
        const { transient, status = 0, waitMs = 0 } = fault.facts;
        if (!transient) throw toError(fault, server, tries);
        quietUntil = Math.max(quietUntil, Date.now() + waitMs);
        const outage = () => new OutageError(describeFault(fault, server, tries));
        if (begun?.() || tries > (retries ?? Infinity))
          throw status === 500 ? toError(fault, server, tries) : outage();
        if (retries === undefined && !BUSY.includes(status) && ++failures >= TRIES) {
          // The outage may have ended just before a probe, so the request must fail between two that succeed.
          const worksNow = !!(await works(probe));
          signal.throwIfAborted();
          if (worksNow && worksForOthers) throw toError(fault, server, tries);
          if (!(hasServed ||= worksNow)) throw outage();
          worksForOthers = worksNow;
        }
        if (!warned && !worksForOthers && (tries >= TRIES || waitMs > LONGEST_BACKOFF_MS)) {
          warned = true;
          const wait = waitMs ? `${Math.ceil(waitMs / 1000)} s, as it asks` : "until it answers";
          onWarning(`${describeFault(fault, server).replace(/\.$/, "")}. Waiting ${wait}.`);
        }
        // The jitter keeps requests that failed together from coming back together.
        const backoff = Math.min(retryDelayMs * 2 ** (tries - 1), retryDelayMs * 60, LONGEST_BACKOFF_MS);
        await sleep(backoff * (0.75 + Math.random() / 2), signal);
      }
    }
  };
}

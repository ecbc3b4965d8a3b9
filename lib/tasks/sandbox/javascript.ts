import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { type Limits, type Outcome, type Program, stopped } from "./types";

/** QuickJS stops itself at its deadline, but not inside a long built-in call: then its thread is ended. */
const GRACE_MS = 1000;

const idle: Worker[] = [];

async function startWorker(): Promise<Worker> {
  const worker = new Worker(join(__dirname, "quickjs-worker.js"), {
    env: {},
    execArgv: [],
    // Deep recursion in the guest uses the thread's own stack too, and must meet QuickJS's limit first.
    resourceLimits: { stackSizeMb: 128 },
  });
  await once(worker, "message");
  return worker;
}

/** Runs a program in QuickJS on a worker thread, so that the caller's thread is never held up. */
export async function runJavaScript(
  program: Program,
  limits: Limits,
  signal?: AbortSignal,
): Promise<Outcome> {
  const worker = idle.pop() ?? (await startWorker());
  const overdue = new AbortController();
  const stop = () => overdue.abort();
  // If this thread was busy meanwhile, the result is already waiting: let it be read first.
  const timer = setTimeout(() => setImmediate(stop), limits.timeMs + GRACE_MS);
  signal?.addEventListener("abort", stop);
  try {
    signal?.throwIfAborted();
    worker.ref();
    worker.postMessage({ program, limits });
    const [outcome] = await once(worker, "message", { signal: overdue.signal });
    worker.unref();
    idle.push(worker);
    return outcome as Outcome;
  } catch (error) {
    await worker.terminate();
    signal?.throwIfAborted();
    if (overdue.signal.aborted) return stopped("timeout", limits);
    throw error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  }
}

/** Lets long work on the main thread hear a Ctrl-C or a notebook's Interrupt. */
import { setImmediate } from "node:timers/promises";

/**
 * Settles once the event loop has polled for signals. One turn is not enough: code that a file or socket woke
 * runs within a poll, and its first immediate comes before the next.
 */
export async function afterPoll(): Promise<void> {
  await setImmediate();
  await setImmediate();
}

/** Goes between two steps of long work. It throws if the signal has aborted by then. */
export async function pause(signal?: AbortSignal): Promise<void> {
  await afterPoll();
  signal?.throwIfAborted();
}

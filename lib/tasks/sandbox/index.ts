import { availableParallelism } from "node:os";
import { UsageError } from "../../formats/errors";
import { runJavaScript } from "./javascript";
import { runPython } from "./python";
import type { Limits, Outcome, Program } from "./types";

export { pythonRefusal } from "./python";
export type { Limits, Outcome, Program } from "./types";

export type SandboxOptions = Partial<Limits> & { signal?: AbortSignal };

// Programs take turns, so that a thousand started at once do not use up each other's time.
let freeSlots = Math.min(4, Math.max(1, availableParallelism() - 1));
const waiting: (() => void)[] = [];

async function inTurn<T>(work: () => Promise<T>): Promise<T> {
  if (freeSlots > 0) freeSlots--;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    return await work();
  } finally {
    const next = waiting.shift();
    if (next) next();
    else freeSlots++;
  }
}

function checkRange(name: string, value: number, least: number, most: number): void {
  if (!Number.isInteger(value) || value < least || value > most) {
    throw new UsageError(`${name} must be a whole number from ${least} to ${most}, not ${value}.`);
  }
}

/**
 * Runs untrusted code with no files, network or environment; by default for at most 10 s in 256 MB.
 * Whatever the code does is an outcome. It throws only if there is no sandbox for the language.
 */
export async function runSandboxed(program: Program, options: SandboxOptions = {}): Promise<Outcome> {
  const { timeMs = 10_000, memoryMb = 256, signal } = options;
  checkRange("timeMs", timeMs, 1, 3_600_000);
  checkRange("memoryMb", memoryMb, 32, 2048);
  if (program.language !== "javascript" && program.language !== "python") {
    throw new UsageError(`The sandbox runs "javascript" and "python", not "${program.language}".`);
  }
  const run = program.language === "python" ? runPython : runJavaScript;
  return inTurn(() => {
    signal?.throwIfAborted();
    return run(program, { timeMs, memoryMb }, signal);
  });
}

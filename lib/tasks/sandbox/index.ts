import { availableParallelism } from "node:os";
import { z } from "zod";
import { jobOptions, parseOptions } from "../../formats/options";
import { runJavaScript } from "./javascript";
import { runPython } from "./python";
import { type Outcome, type Program, programSchema } from "./types";

export { pythonRefusal } from "./python";
export type { Limits, Outcome, Program } from "./types";

export const sandboxOptionsSchema = z.strictObject({
  /** Wall-clock time for the whole program. */
  timeMs: z.int().min(1).max(3_600_000).default(10_000),
  /** The interpreter's whole memory, its own share included. */
  memoryMb: z.int().min(32).max(2048).default(256),
  signal: jobOptions.signal,
});
export type SandboxOptions = z.input<typeof sandboxOptionsSchema>;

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

/**
 * Runs untrusted code with no files, network or environment; by default for at most 10 s in 256 MB.
 * Whatever the code does is an outcome. It throws only if there is no sandbox for the language.
 *
 * JavaScript gets a new QuickJS each time, with no timers and a seeded `Math.random`; `require` finds only
 * `lodash` and `js-md5`. Tests are synchronous, and get `assert`, `assertEqual` and a `console.assert` that
 * throws. Python gets its standard library, and no threads or new processes. Up to four programs run at once.
 */
export async function runSandboxed(program: Program, options: SandboxOptions = {}): Promise<Outcome> {
  const { timeMs, memoryMb, signal } = parseOptions("runSandboxed", sandboxOptionsSchema, options);
  // A misspelt `tests` would let any code pass.
  parseOptions("runSandboxed's program", programSchema, program);
  const run = program.language === "python" ? runPython : runJavaScript;
  return inTurn(() => {
    signal?.throwIfAborted();
    return run(program, { timeMs, memoryMb }, signal);
  });
}

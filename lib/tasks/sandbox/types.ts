import { z } from "zod";

export const programSchema = z.strictObject({
  /** Python needs Linux and bubblewrap. */
  language: z.enum(["javascript", "python"]),
  /** Runs first; `code` may define its names again. */
  setup: z.string().optional(),
  /** The program's text. */
  code: z.string(),
  /** Runs last, and passes if it reaches its end. */
  tests: z.string().optional(),
});
export type Program = z.input<typeof programSchema>;

export interface Limits {
  timeMs: number;
  memoryMb: number;
}

export interface Outcome {
  /** "syntax" means that `code` does not parse. */
  status: "passed" | "failed" | "syntax" | "timeout" | "memory";
  /** The error, with the test that raised it. Empty after a pass. */
  detail: string;
  /** The start of what the program printed. */
  output: string;
}

/** The most characters kept of an outcome's detail, and of its output. */
export const MAX_TEXT = 2000;

/** The outcome of a program that was stopped at one of its limits. */
export function stopped(status: "timeout" | "memory", limits: Limits, output = ""): Outcome {
  const limit =
    status === "timeout" ? `ran longer than ${limits.timeMs} ms` : `needed over ${limits.memoryMb} MB`;
  return { status, detail: `The code ${limit}.`, output };
}

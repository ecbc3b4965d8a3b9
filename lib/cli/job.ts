import type { AnalyseOptions } from "../experiment";
import { terminalProgress } from "./progress";

/** npm passes a terminal's Ctrl-C on, so one press may arrive twice. */
const ECHO_MS = 1000;
const EXIT_CODES = { SIGINT: 130, SIGTERM: 143 } as const;

/** Text from a model, a server or a file, made safe for one line of a terminal. */
export function oneLine(text: string): string {
  // A mistyped command is quoted back, and a queue's URL in it may hold a password.
  return text.replace(/\p{Cc}+/gu, " ").replace(/((?:redis|valkey)s?:\/\/).*@/gi, "$1***@");
}

function warn(message: string): void {
  const clear = process.stderr.isTTY ? "\r\u001b[2K" : "";
  process.stderr.write(`${clear}Warning: ${oneLine(message)}\n`);
}

/** Runs a command's work with progress and warnings. Ctrl-C stops it cleanly, and a second one at once. */
export async function interruptible(
  work: (job: AnalyseOptions) => Promise<void>,
  stopped = "Stopped.",
): Promise<void> {
  const controller = new AbortController();
  let stoppedAt: number | undefined;
  const stop = (name: keyof typeof EXIT_CODES) => {
    process.exitCode = EXIT_CODES[name];
    if (Date.now() - (stoppedAt ??= Date.now()) > ECHO_MS) process.exit();
    controller.abort();
  };
  process.on("SIGINT", stop).on("SIGTERM", stop);
  try {
    await work({ signal: controller.signal, onProgress: terminalProgress(), onWarning: warn });
  } catch (error) {
    if (!controller.signal.aborted) throw error;
    const newline = process.stderr.isTTY ? "\n" : "";
    process.stderr.write(`${newline}${stopped}\n`);
    // A trial that ignores the signal must not keep the process alive.
    setTimeout(() => process.exit(), ECHO_MS).unref();
  } finally {
    process.off("SIGINT", stop).off("SIGTERM", stop);
  }
}

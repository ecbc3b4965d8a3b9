import { formatProgress, type Progress } from "../formats/progress";

/** How often a terminal's line is redrawn, and how often a log gets a new line. */
const INTERVAL_MS = { terminal: 100, log: 15_000, passingLog: 60_000 };
/** A model comes with several small files, which arrive before anyone could read a line on them. */
const SMALL_BYTES = 1e7;
const CLEAR_LINE = "\r\u001b[2K";

export interface Output {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
}

/**
 * An `onProgress` that shows each task with its time left. A terminal gets one line that is redrawn;
 * a log gets a line at the start, one now and then, and one at the end. With `passing` a finished task leaves
 * nothing on a terminal, and a log hears only of one that lasts.
 */
export function terminalProgress(
  output: Output = process.stderr,
  { now = Date.now, passing = false }: { now?: () => number; passing?: boolean } = {},
): (progress: Progress) => void {
  const live = Boolean(output.isTTY) && process.env.TERM !== "dumb";
  const interval = INTERVAL_MS[live ? "terminal" : passing ? "passingLog" : "log"];
  // By task, since tasks may interleave. `from` is what a resumed task had done already.
  const tasks = new Map<string, { startedAt: number; from: number; shownAt: number; finished: boolean }>();

  return (progress) => {
    const { task, done, total, unit } = progress;
    if (unit === "bytes" && total < SMALL_BYTES) return;
    const time = now();
    const finished = done >= total;
    let state = tasks.get(task);
    if (state?.finished && finished) return;
    if (!state || state.finished) {
      const shownAt = passing && !live ? time : -Infinity;
      tasks.set(task, (state = { startedAt: time, from: done, shownAt, finished }));
    }
    state.finished = finished;
    if (finished && passing) return void (live && output.write(CLEAR_LINE));
    if (!finished && time - state.shownAt < interval) return;
    state.shownAt = time;

    const status = formatProgress(progress, state.from, (time - state.startedAt) / 1000);
    if (!live) return void output.write(`${task}: ${status}\n`);
    // A line that wraps cannot be redrawn, so the task's name gives way.
    const room = Math.max(0, (output.columns || 80) - status.length - 3);
    output.write(`${CLEAR_LINE}${task.slice(0, room)}: ${status}${finished ? "\n" : ""}`);
  };
}

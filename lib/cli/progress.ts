import type { Progress } from "../formats/progress";

/** How often a terminal's line is redrawn, and how often a log gets a new line. */
const INTERVAL_MS = { terminal: 100, log: 15_000 };
const CLEAR_LINE = "\r\u001b[2K";

export interface Output {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
}

/** A duration as people say it: "40 s", "3 min 20 s", "2 h 5 min". */
export function formatDuration(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  const minutes = Math.round(whole / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function formatCount({ done, total, unit }: Progress): string {
  const [scale, name] = unit !== "bytes" ? [1, unit] : total >= 1e7 ? [1e6, "MB"] : [1e3, "kB"];
  const show = (count: number) => Math.round(count / scale).toLocaleString("en-US");
  return `${show(done)}/${show(total)} ${name}`;
}

/**
 * An `onProgress` that shows each task with its time left. A terminal gets one line that is redrawn;
 * a log gets a line at the start, one now and then, and one at the end.
 */
export function terminalProgress(
  output: Output = process.stderr,
  now: () => number = Date.now,
): (progress: Progress) => void {
  const live = Boolean(output.isTTY) && process.env.TERM !== "dumb";
  // By task, since tasks may interleave. `from` is what a resumed task had done already.
  const tasks = new Map<string, { startedAt: number; from: number; shownAt: number; finished: boolean }>();

  return (progress) => {
    const { task, done, total } = progress;
    const time = now();
    const finished = done >= total;
    let state = tasks.get(task);
    if (state?.finished && finished) return;
    if (!state || state.finished) {
      tasks.set(task, (state = { startedAt: time, from: done, shownAt: -Infinity, finished }));
    }
    state.finished = finished;
    if (!finished && time - state.shownAt < INTERVAL_MS[live ? "terminal" : "log"]) return;
    state.shownAt = time;

    const seconds = (time - state.startedAt) / 1000;
    let status = formatCount(progress);
    if (finished) status += ` in ${formatDuration(seconds)}`;
    else if (done > state.from && seconds >= 1) {
      status += `, about ${formatDuration((seconds * (total - done)) / (done - state.from))} left`;
    }
    if (!live) return void output.write(`${task}: ${status}\n`);
    // A line that wraps cannot be redrawn, so the task's name gives way.
    const room = Math.max(0, (output.columns || 80) - status.length - 3);
    output.write(`${CLEAR_LINE}${task.slice(0, room)}: ${status}${finished ? "\n" : ""}`);
  };
}

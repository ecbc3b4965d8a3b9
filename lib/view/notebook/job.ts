import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { formatProgress, type JobOptions, type Progress } from "../../formats/progress";
import { tag } from "../html";
import { card } from "./cards";
import { display, inKernel, type Output } from "./display";

const REDRAW_MS = 200;
const MAX_BARS = 8;

interface Bar {
  progress: Progress;
  startedAt: number;
  /** What a resumed task had done already, which says nothing of its speed. */
  from: number;
  seconds: number;
}

const isFinished = ({ done, total }: Progress) => done >= total;

const status = ({ progress, from, seconds }: Bar): string =>
  `${progress.task}: ${formatProgress(progress, from, seconds)}`;

function barsCard(bars: Bar[]): Output {
  const lines = bars.map((bar) => {
    const { done, total } = bar.progress;
    return tag(
      "div",
      {},
      tag("progress", total > 0 ? { value: done, max: total } : { value: 1 }),
      " ",
      status(bar),
    );
  });
  return card(bars.map(status), ...lines);
}

/** An `onProgress` with a bar for each task. It calls `draw` when one starts or ends, and now and then between. */
export function progressBars(
  draw: (output: Output) => void,
  now: () => number = Date.now,
): (progress: Progress) => void {
  const bars = new Map<string, Bar>();
  let drawnAt = -Infinity;
  return (progress) => {
    const time = now();
    const last = bars.get(progress.task);
    if (last && isFinished(last.progress) && isFinished(progress)) return;
    const running = last && !isFinished(last.progress) ? last : undefined;
    const { startedAt, from } = running ?? { startedAt: time, from: progress.done };
    if (!running) bars.delete(progress.task);
    bars.set(progress.task, {
      progress: { ...progress },
      startedAt,
      from,
      seconds: (time - startedAt) / 1000,
    });
    if (running && !isFinished(progress) && time - drawnAt < REDRAW_MS) return;
    drawnAt = time;
    draw(barsCard([...bars.values()].slice(-MAX_BARS)));
  };
}

let interrupt: AbortController | undefined;

/** A signal that the kernel's next interrupt aborts. tslab itself only stops waiting for the cell. */
function nextInterrupt(): AbortSignal {
  if (!interrupt || interrupt.signal.aborted) {
    const controller = (interrupt = new AbortController());
    setMaxListeners(0, controller.signal);
    // Until a cell first awaits, Node holds SIGINT itself, and a listener added then would undo the kernel's.
    queueMicrotask(() => process.once("SIGINT", () => controller.abort()));
  }
  return interrupt.signal;
}

/**
 * Options for a long job in a notebook's cell: live progress bars with the time left, and a signal that the
 * kernel's interrupt aborts. Call it anew in each cell. Outside a kernel, each finished task is printed.
 */
export function cellJob(): JobOptions {
  if (!inKernel()) {
    return {
      onProgress: (progress) => {
        if (isFinished(progress)) console.error(`${progress.task}: ${progress.total} ${progress.unit}`);
      },
    };
  }
  const id = randomUUID();
  let shown = false;
  const onProgress = progressBars((output) => {
    display(output, id, shown);
    shown = true;
  });
  return { onProgress, signal: nextInterrupt() };
}

import { randomUUID } from "node:crypto";
import { formatProgress, type Progress } from "../../formats/progress";
import { tag } from "../html";
import { card, display, type Output } from "./display";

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

/** Progress bars for one cell. */
export interface Bars {
  onProgress(progress: Progress): void;
  /** Draws how things stand as the cell ends. After an interrupt, nothing more is drawn. */
  end(interrupted: boolean): void;
}

/** A bar for each task that takes long enough to wait for. Redraws are spaced, however many tasks report. */
export function progressBars(draw: (output: Output) => void): Bars {
  const bars = new Map<string, Bar>();
  let [drawnAt, stopped] = [-Infinity, false];
  let timer: NodeJS.Timeout | undefined;

  function redraw(): void {
    clearTimeout(timer);
    timer = undefined;
    drawnAt = Date.now();
    const isSlow = (bar: Bar) =>
      (isFinished(bar.progress) ? 1000 * bar.seconds : drawnAt - bar.startedAt) >= REDRAW_MS;
    const slow = [...bars.values()].filter(isSlow);
    if (slow.length) draw(barsCard(slow.slice(-MAX_BARS)));
    const isYoung = (bar: Bar) => !isSlow(bar) && !isFinished(bar.progress);
    if ([...bars.values()].some(isYoung)) timer = setTimeout(redraw, REDRAW_MS);
  }

  function onProgress(progress: Progress): void {
    const time = Date.now();
    const last = bars.get(progress.task);
    if (stopped || (last && isFinished(last.progress) && isFinished(progress))) return;
    const running = last && !isFinished(last.progress) ? last : undefined;
    const { startedAt, from } = running ?? { startedAt: time, from: progress.done };
    if (!running) bars.delete(progress.task);
    bars.set(progress.task, {
      progress: { ...progress },
      startedAt,
      from,
      seconds: (time - startedAt) / 1000,
    });
    // Work that never awaits would keep the timer from firing.
    if (running && time - drawnAt >= REDRAW_MS) redraw();
    else timer ??= setTimeout(redraw, 2 * REDRAW_MS);
  }

  function end(interrupted: boolean): void {
    if (timer) redraw();
    clearTimeout(timer);
    [timer, stopped] = [undefined, interrupted];
  }

  return { onProgress, end };
}

/** Bars in the running cell's output. */
export function cellBars(): Bars {
  const id = randomUUID();
  let shown = false;
  return progressBars((output) => {
    display(output, id, shown);
    shown = true;
  });
}

/** How far a long job has come. Jobs that follow one another differ in `task`. */
export interface Progress {
  /** What is being done, such as "Downloading model.safetensors". */
  task: string;
  done: number;
  total: number;
  /** What `done` and `total` count, such as "bytes" or "trials". */
  unit: string;
}

/** The options that every long job takes. */
export interface JobOptions {
  /** Hears how far the job has come. */
  onProgress?: (progress: Progress) => void;
  /** Hears of what goes wrong, or was assumed, without ending the job. */
  onWarning?: (message: string) => void;
  /** Stops the job when it is aborted. */
  signal?: AbortSignal;
}

/** Tells a job's listener, or else the process. */
export function warn({ onWarning }: Pick<JobOptions, "onWarning">, message: string): void {
  if (onWarning) onWarning(message);
  else process.emitWarning(message);
}

/** `Promise.all` over `items` that reports each finished one. */
export function mapWithProgress<T, R>(
  items: readonly T[],
  work: (item: T, index: number) => Promise<R>,
  { task, unit, onProgress }: JobOptions & { task: string; unit: string },
): Promise<R[]> {
  let done = 0;
  onProgress?.({ task, done, total: items.length, unit });
  return Promise.all(
    items.map(async (item, index) => {
      const result = await work(item, index);
      onProgress?.({ task, done: ++done, total: items.length, unit });
      return result;
    }),
  );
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

/** Batched calls end in waves, so the first few say little of the pace. Any one of these is enough. */
const ENOUGH_TO_ESTIMATE = { share: 0.15, count: 200, seconds: 300 };

/** "3/10 trials, about 40 s left", after `seconds` of work that began with `from` done already. */
export function formatProgress(progress: Progress, from: number, seconds: number): string {
  const { done, total } = progress;
  const status = formatCount(progress);
  if (done >= total) return `${status} in ${formatDuration(seconds)}`;
  const { share, count, seconds: patience } = ENOUGH_TO_ESTIMATE;
  const enough = seconds >= patience || done - from >= Math.min(count, share * (total - from));
  if (done <= from || seconds < 1 || !enough) return status;
  return `${status}, about ${formatDuration((seconds * (total - done)) / (done - from))} left`;
}

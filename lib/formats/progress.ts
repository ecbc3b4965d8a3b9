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
  onProgress?: (progress: Progress) => void;
  signal?: AbortSignal;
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

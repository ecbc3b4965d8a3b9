import { currentJob } from "../../formats/current-job";
import type { JobOptions } from "../../formats/progress";

/**
 * The running cell's progress bars and interrupt signal, for long work of your own. The library's calls have
 * both without it. Outside a notebook, each finished task is printed.
 */
export function cellJob(): JobOptions {
  const job = currentJob.getStore();
  if (job) return { onProgress: job.onProgress, signal: job.signal };
  return {
    onProgress: ({ task, done, total, unit }) => {
      if (done >= total) console.error(`${task}: ${total} ${unit}`);
    },
  };
}

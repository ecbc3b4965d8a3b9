import type { Command } from "commander";
import type { AnalyseOptions, Study } from "../experiment";
import { UsageError } from "../formats/errors";
import { positiveArgument } from "./arguments";
import { interruptible, oneLine } from "./job";
import { addModelOptions, type ModelFlags, trialsAtOnce, withModel } from "./model-options";

interface Flags extends ModelFlags {
  queue: string;
  study?: string[];
  exitWhenIdle?: number;
}

/** Ours, or else just those that the user names. */
async function studiesToServe(names: string[] | undefined): Promise<Study[]> {
  if (!names) return Object.values((await import("../studies/index.js")).STUDIES);
  const { findStudy } = await import("../studies/find.js");
  const studies = await Promise.all(names.map(findStudy));
  const twice = studies.find(({ name }, index) => studies.findIndex((other) => other.name === name) < index);
  if (twice) throw new UsageError(`--study gives two studies named ${twice.name}.`);
  return studies;
}

async function workerCommand(flags: Flags, job: AnalyseOptions): Promise<void> {
  const { checkQueue, runWorker } = await import("../experiment/queue/index.js");
  const studies = await studiesToServe(flags.study);
  await checkQueue(flags.queue, job.signal);
  const onStatus = (message: string) => console.error(oneLine(message));
  const options = { ...job, studies, onStatus, concurrency: trialsAtOnce(flags) };
  await withModel(flags, job, (model) =>
    runWorker(flags.queue, { ...options, model, idleSeconds: flags.exitWhenIdle }),
  );
}

/** Adds `affect-lab worker`. */
export function addWorkerCommand(program: Command): void {
  const collect = (name: string, earlier: string[] = []) => [...earlier, name];
  const command = program
    .command("worker")
    .description("run the trials that `run --queue` hands out")
    .requiredOption("--queue <url>", "a Redis or Valkey server, such as redis://host:6379")
    .option("--study <study>", "serve just this study, a name or your own file; may repeat", collect)
    .option("--exit-when-idle <seconds>", "end after this long without a run to serve", positiveArgument);
  addModelOptions(command);
  const stopped = "Stopped. The trials that were under way go to other workers.";
  command.action((flags: Flags) => interruptible((job) => workerCommand(flags, job), stopped));
}

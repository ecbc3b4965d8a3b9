/** The part of a run that needs the model: preparation and trials. */
import { setMaxListeners } from "node:events";
import { closeSync, fsyncSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { rename } from "../formats/atomic";
import { messageOf } from "../formats/errors";
import { checkedArtefact, fitArtefact } from "./artefacts";
import type { ControlWatch } from "./control-watch";
import { COUNTED_AS, FILES, readTrials, storeJson } from "./folder";
import { LineFile, StorageError } from "./line-file";
import { readLines } from "./lines";
import type { Lock } from "./lock";
import { DEFAULT_CONCURRENCY } from "./options";
import type { PlannedTrial } from "./plan";
import type { Request, Standing } from "./resume";
import { addSampling, WatchedModel } from "./sampling";
import { SharedPrefixes } from "./shared-prefixes";
import { runTrial } from "./trial";
import type { Cell, Decoded, Manifest, PrepareContext, Trial } from "./types";
import { firstFew, unlessStuck, untilAborted } from "./watch";

/** A start that holds its folder. */
export interface Writer extends Request, Standing {
  lock: Lock;
  manifest: Manifest;
  controls: ControlWatch;
}

/** Rewrites the trials without the failures that are about to run again, so that ids stay unique. */
async function dropFailures({ folder, pending, manifest, stored }: Writer): Promise<void> {
  const again = new Set(pending.map(({ id }) => id).filter((id) => stored.has(id)));
  if (!again.size) return;
  const path = join(folder, FILES.trials);
  const draft = `${path}.draft`;
  const dropped: Trial["status"][] = [];
  try {
    const fd = openSync(draft, "w");
    try {
      for await (const trial of readLines<Trial>(path)) {
        if (again.has(trial.id)) dropped.push(trial.status);
        else writeFileSync(fd, `${JSON.stringify(trial)}\n`);
      }
      fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
    rename(draft, path);
    for (const status of dropped) manifest.counts[COUNTED_AS[status]]--;
    for (const id of again) stored.delete(id);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new StorageError(path, error);
  }
}

const cellsOf = (trials: readonly PlannedTrial[]): Cell[] => [
  ...new Set(trials.filter(({ lacks }) => !lacks).map(({ cell }) => cell)),
];

/** What the study prepares for these trials. */
export async function prepare(writer: Writer, trials: readonly PlannedTrial[]): Promise<unknown> {
  const { study, options, folder, settings, manifest } = writer;
  const cells = cellsOf(trials);
  if (!study.prepare || !cells.length) return undefined;
  const folders = new Map<string, Promise<string>>();
  const obtain: PrepareContext<unknown>["artefact"] = async (name, fit) => {
    const stored = await checkedArtefact(folder, manifest, name);
    if (stored) return stored;
    const path = await fitArtefact(folder, manifest, name, async (draft) => {
      await fit(draft);
      // A fit that was interrupted may have returned early, with half its work.
      options.signal?.throwIfAborted();
    });
    storeJson(join(folder, FILES.manifest), manifest);
    return path;
  };
  const artefact: typeof obtain = (name, fit) => {
    if (!folders.has(name)) folders.set(name, obtain(name, fit));
    return folders.get(name) as Promise<string>;
  };
  const { model, onProgress, onWarning, signal } = options;
  return unlessStuck(
    study.prepare({ model, settings, cells, artefact, onProgress, onWarning, signal }),
    "The preparation",
  );
}

/** Runs the pending trials and stores each as it ends. It keeps `manifest.counts` and `stored` true. */
async function runPending(writer: Writer, prepared: unknown, deadline: number): Promise<void> {
  const { study, options, folder, plan, pending, selected, lock, manifest } = writer;
  const runnable = pending.filter(({ lacks }) => !lacks);
  const cells = cellsOf(runnable);
  options.signal?.throwIfAborted();
  await dropFailures(writer);

  const stop = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, stop.signal]) : stop.signal;
  setMaxListeners(0, signal);
  // What ends after a stop may have been cut short by it, so it is not stored.
  const beforeWrite = () => {
    signal.throwIfAborted();
    lock.check();
  };
  const prefixes = await SharedPrefixes.open(join(folder, FILES.shared), beforeWrite);
  const stage = { ...writer, watched: new WatchedModel(options.model, signal), prepared, prefixes };
  const file = new LineFile(join(folder, FILES.trials));
  const warn = firstFew(options.onWarning);
  const startedAt = performance.now();
  let [next, done] = [0, selected - pending.length];
  const report = () =>
    options.onProgress?.({ task: `Running ${study.name}`, done, total: selected, unit: "trials" });

  function store(trial: Trial, sampling: readonly Decoded[]): void {
    beforeWrite();
    file.append(trial);
    writer.stored.set(trial.id, trial.status);
    if (sampling.length) addSampling((manifest.sampling ??= []), sampling);
    if (trial.status === "ok") writer.controls.saw(plan.trials.get(trial.id)!.cell, trial.steering);
    manifest.counts[COUNTED_AS[trial.status]]++;
    if (trial.status !== "not-testable") manifest.timing.trials++;
    if (trial.status === "failed") warn(`A trial on item ${trial.item} failed`, messageOf(trial.error));
    done++;
    report();
  }

  // It takes no worker to record that a trial is not testable.
  const local = options.queue === undefined ? pending : pending.filter(({ lacks }) => lacks);
  async function work(): Promise<void> {
    while (
      next < local.length &&
      (performance.now() < deadline || local[next].item === local[next - 1]?.item)
    ) {
      signal.throwIfAborted();
      store(await runTrial(stage, local[next++]), stage.watched.sampling);
      // Trials that never wait would otherwise keep Ctrl-C from being heard.
      await nextTurn();
    }
  }

  try {
    report();
    const length = Math.min(options.concurrency ?? DEFAULT_CONCURRENCY, local.length);
    const halt = (error: unknown) => stop.abort(error);
    await untilAborted(Promise.all(Array.from({ length }, () => work().catch(halt))), signal);
    signal.throwIfAborted();
    if (options.queue !== undefined && runnable.length) {
      const { runOnQueue } = await import("./queue/index.js");
      await runOnQueue(options.queue, { writer, trials: runnable, cells, prefixes, store, signal });
    }
  } finally {
    stop.abort();
    manifest.timing.seconds += (performance.now() - startedAt) / 1000;
    file.close();
    prefixes.close();
  }
}

async function refuseIfAllFailed({ study, folder, manifest }: Writer): Promise<void> {
  if (manifest.counts.ok || !manifest.counts.failed) return;
  for await (const { error } of readTrials(folder, { status: "failed" })) {
    throw new Error(`Every trial of ${study.name} failed, and the next run will try them again: ${error}`);
  }
}

/** Runs the pending trials, but begins no item after `deadline`, and stores the manifest however that ends. */
export async function generate(writer: Writer, prepared: unknown, deadline = Infinity): Promise<void> {
  const save = () => {
    writer.lock.check();
    storeJson(join(writer.folder, FILES.manifest), Object.assign(writer.manifest, { analysed: false }));
  };
  save();
  try {
    await runPending(writer, prepared, deadline);
  } catch (error) {
    try {
      save();
    } catch {
      // The first error is the one to tell, and the next start counts the trials again.
    }
    throw error;
  }
  save();
  await refuseIfAllFailed(writer);
}

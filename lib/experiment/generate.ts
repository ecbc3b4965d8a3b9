/** The part of a run that needs the model: preparation and trials. */
import { setMaxListeners } from "node:events";
import { closeSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "../formats/errors";
import { checkedArtefact, fitArtefact } from "./artefacts";
import { COUNTED_AS, FILES, storeJson } from "./folder";
import { LineFile, StorageError } from "./line-file";
import { readLines } from "./lines";
import type { Lock } from "./lock";
import { DEFAULT_CONCURRENCY } from "./options";
import type { Request, Standing } from "./resume";
import { WatchedModel } from "./sampling";
import { Beginnings } from "./shared";
import { runTrial } from "./trial";
import type { Cell, Manifest, PrepareContext, Trial } from "./types";
import { firstFew, unlessStuck, untilAborted } from "./watch";

/** A start that holds its folder. */
export interface Writer extends Request, Standing {
  lock: Lock;
  manifest: Manifest;
}

/** Rewrites the trials without the failures that are about to run again, so that ids stay unique. */
async function dropFailures({ folder, pending, manifest }: Writer): Promise<void> {
  const again = new Set(pending.map(({ id }) => id));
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
    renameSync(draft, path);
    for (const status of dropped) manifest.counts[COUNTED_AS[status]]--;
  } catch (error) {
    rmSync(draft, { force: true });
    throw new StorageError(path, error);
  }
}

async function prepare(
  { study, options, folder, settings, manifest }: Writer,
  cells: Cell[],
): Promise<unknown> {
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
  const { model, onProgress, signal } = options;
  return unlessStuck(
    study.prepare({ model, settings, cells, artefact, onProgress, signal }),
    "The preparation",
  );
}

/** Prepares, then runs the pending trials and stores each as it ends. It keeps `manifest.counts` true. */
export async function generate(writer: Writer): Promise<void> {
  const { study, options, folder, pending, selected, lock, manifest } = writer;
  const runnable = pending.filter(({ lacks }) => !lacks);
  const cells = [...new Set(runnable.map(({ cell }) => cell))];
  const prepared = await prepare(writer, cells);
  options.signal?.throwIfAborted();
  if (writer.retry) await dropFailures(writer);

  const stop = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, stop.signal]) : stop.signal;
  setMaxListeners(0, signal);
  // What ends after a stop may have been cut short by it, so it is not stored.
  const beforeWrite = () => {
    signal.throwIfAborted();
    lock.check();
  };
  const beginnings = await Beginnings.open(join(folder, FILES.shared), beforeWrite);
  const stage = { ...writer, watched: new WatchedModel(options.model, signal), prepared, beginnings };
  const file = new LineFile(join(folder, FILES.trials));
  const warn = firstFew(options.onWarning);
  const startedAt = performance.now();
  let [next, done] = [0, selected - pending.length];
  const report = () =>
    options.onProgress?.({ task: `Running ${study.name}`, done, total: selected, unit: "trials" });

  function store(trial: Trial): void {
    beforeWrite();
    file.append(trial);
    manifest.counts[COUNTED_AS[trial.status]]++;
    if (trial.status !== "not-testable") manifest.timing.trials++;
    if (trial.status === "failed") warn(`A trial on item ${trial.item} failed`, messageOf(trial.error));
    done++;
    report();
  }

  // It takes no worker to record that a trial is not testable.
  const local = options.queue === undefined ? pending : pending.filter(({ lacks }) => lacks);
  async function work(): Promise<void> {
    while (next < local.length) {
      signal.throwIfAborted();
      store(await runTrial(stage, local[next++]));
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
      await runOnQueue(options.queue, { writer, trials: runnable, cells, beginnings, store, signal });
    }
  } finally {
    stop.abort();
    manifest.timing.seconds += (performance.now() - startedAt) / 1000;
    file.close();
    beginnings.close();
  }
}

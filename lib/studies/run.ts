import { join, resolve } from "node:path";
import { z } from "zod";
import { checkRequest, isBuiltIn, runStudy, sourceOf } from "../experiment";
import type { Claim, Figure, Profile, StoredStudy, Study, StudyOptions } from "../experiment";
import { studyOptionsSchema } from "../experiment/options";
import { UsageError } from "../formats/errors";
import { parseOptions } from "../formats/options";
import { loadModel, type Model, type ModelInfo } from "../model";
import { cellJob, type DataFrame, toFrame, writeReport } from "../view";
import { findStudy } from "./find";
import { STUDIES } from "./index";

const runOptions = studyOptionsSchema.extend({
  /** A loaded model, or a hub id or folder to load for this run. The default model if left out. */
  model: z
    .union([
      z.string(),
      z.custom<Model>((value) => Boolean((value as Model)?.info), "expected `await loadModel()`"),
    ])
    .optional(),
  /** The run folder; `runs/<model>-<profile>` by default. */
  out: z.string().min(1).optional(),
});
/** Which model `run` uses, how much it runs, and where it stores the trials. */
export type RunOptions = z.input<typeof runOptions>;

/** A study's claims, tables and figures, and where its files are. */
export interface RunResult extends Pick<StoredStudy, "manifest" | "answer" | "notes" | "trials"> {
  /** By id. */
  tables: Record<string, DataFrame>;
  /** By id. */
  figures: Record<string, Figure>;
  claims: Claim[];
  /** The run folder. */
  out: string;
  /** The path of `report.html`, which covers every study in the run folder. */
  report: string;
}

/** The options with their defaults, for a model that is loaded. */
export function studyOptions(study: Study, options: RunOptions & { model: Model }): StudyOptions {
  const { model, profile = "quick", out = defaultFolder(model.info, profile) } = options;
  // Our own studies say by their version when trials may not be mixed, so an update need not end a run.
  const { keepTrials = isBuiltIn(study), onWarning = console.warn } = options;
  return { ...options, profile, out, keepTrials, onWarning };
}

export function defaultFolder({ id }: ModelInfo, kind: Profile | "first"): string {
  const name = (id.split(/[\\/]/).findLast(Boolean) ?? "model").replace(/[^\w.-]+/g, "-");
  return join("runs", `${name}-${kind}`);
}

/** Refuses a use of the queue that cannot work, before a model is downloaded or anything is fitted. */
export async function checkQueueing(
  study: Study,
  { queue, queueTimeout, signal }: RunOptions,
): Promise<void> {
  if (queueTimeout !== undefined && (queue === undefined || !(queueTimeout >= 1 && queueTimeout <= 86_400))) {
    throw new UsageError("The queue's timeout needs a queue, and must be from 1 to 86,400 seconds.");
  }
  if (queue === undefined) return;
  if (!isBuiltIn(study) && !sourceOf(study)) {
    throw new UsageError(
      `Code is never sent to workers, so ${study.name} must be in a file. Give its path to run, and to each worker as --study.`,
    );
  }
  await (await import("../experiment/queue/index.js")).checkQueue(queue, signal);
}

/** Writes the report of a run folder, and gives its path. */
export async function reportOn(out: string): Promise<string> {
  const path = resolve(out, "report.html");
  await writeReport([out], path, { order: Object.keys(STUDIES) });
  return path;
}

async function runAndReport(study: Study, options: StudyOptions): Promise<RunResult> {
  const { tables, figures, claims, answer, notes, manifest, trials } = await runStudy(study, options);
  return {
    tables: Object.fromEntries(tables.map((table) => [table.id, toFrame(table)])),
    figures: Object.fromEntries(figures.map((figure) => [figure.id, figure])),
    claims,
    answer,
    notes,
    manifest,
    trials,
    out: resolve(options.out),
    report: await reportOn(options.out),
  };
}

/**
 * Runs a study, grades and analyses it, and writes the report. `study` is a definition, the name of one of
 * ours or the path of a file. A notebook's interrupt stops it cleanly, as does Ctrl-C unless a `signal` is
 * given. The same call carries on from where it stopped.
 *
 * @example
 * ```ts
 * import { defineStudy, run } from "affect-lab";
 *
 * const study = defineStudy({
 *   name: "greetings",
 *   design: () => ({ factors: { mark: [".", "!"] }, items: [{ id: "Hello" }, { id: "Good morning" }] }),
 *   trial: ({ model, item, cell }) => model.generate(item.id + cell.mark, { maxTokens: 5 }),
 * });
 * const { tables } = await run(study, { out: "runs/greetings" });
 * console.log(tables.conditions.column("trials").values); // [ 2, 2 ]
 * ```
 */
export async function run(study: Study | string, options: RunOptions = {}): Promise<RunResult> {
  const checked = parseOptions("run", runOptions, options);
  const found = typeof study === "string" ? await findStudy(study) : study;
  checkRequest(found, options);
  const interrupt = new AbortController();
  const stop = () => interrupt.abort(new Error("Interrupted. The same call carries on from here."));
  const { model: given, onProgress = cellJob().onProgress } = options;
  const { signal = interrupt.signal } = checked;
  if (signal === interrupt.signal) process.once("SIGINT", stop);
  let model: Model | undefined;
  try {
    await checkQueueing(found, { ...options, signal });
    model = typeof given === "object" ? given : await loadModel(given, { onProgress, signal });
    return await runAndReport(found, studyOptions(found, { ...options, model, onProgress, signal }));
  } finally {
    process.off("SIGINT", stop);
    if (model !== given) await model?.close();
  }
}

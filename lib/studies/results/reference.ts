/** The reference results, for notebooks. */
import { basename, dirname } from "node:path";
import { z } from "zod";
import { readRun, readStudy, type StoredStudy, type Study } from "../../experiment";
import { currentJob } from "../../formats/current-job";
import { UsageError } from "../../formats/errors";
import { jobOptions, parseOptions } from "../../formats/options";
import { DEFAULT_MODEL } from "../../model";
import { toFrame } from "../../view/frame";
import { findStudy } from "../find";
import type { RunResult } from "../run";
import { acrossRuns, currentResults, findStudyFolders, resultsFolder } from "./stored";

type Exhibits = Pick<RunResult, "tables" | "figures">;

function byId({ tables, figures }: Pick<StoredStudy, "tables" | "figures">): Exhibits {
  return {
    tables: Object.fromEntries(tables.map((table) => [table.id, toFrame(table)])),
    figures: Object.fromEntries(figures.map((figure) => [figure.id, figure])),
  };
}

/** A study's findings are those of the first of these that it has been run on. */
const QUOTED_MODELS = ["HuggingFaceTB/SmolLM3-3B", "ibm-granite/granite-3.3-2b-instruct", DEFAULT_MODEL];

/** One study's runs, with the one that is quoted first. */
export function inQuotedOrder(runs: readonly StoredStudy[]): StoredStudy[] {
  const quoted = QUOTED_MODELS.flatMap((id) => runs.filter(({ manifest }) => manifest.model.id === id));
  return [...new Set([...quoted, ...runs])];
}

function referenceRuns(name: string): StoredStudy[] {
  const all = findStudyFolders(resultsFolder()).map(readStudy);
  const runs = all.filter((run) => run.name === name);
  if (runs.length) return runs;
  const names = [...new Set(all.map((run) => run.name))];
  throw new UsageError(`There are no reference results of ${name}. There are of: ${names.join(", ")}.`);
}

/** A study's stored run on this model. Without one, the run that the notebooks, the README and `start` quote. */
export function referenceRun(study: string, model?: string): StoredStudy {
  const runs = referenceRuns(study);
  if (model === undefined) return inQuotedOrder(runs)[0];
  const named = runs.find(({ folder, manifest }) =>
    [manifest.model.id, basename(dirname(folder))].includes(model),
  );
  if (named) return named;
  const models = runs.map(({ manifest }) => manifest.model.id);
  throw new UsageError(`${study} has no reference results on ${model}. It has on: ${models.join(", ")}.`);
}

const referenceSchema = z.strictObject({ model: z.string().optional(), signal: jobOptions.signal });

/**
 * One of our studies' results, as `run` gives them, analysed again from the trials that come with the package.
 * It needs no model and no network. `model` is an id or its folder's name; that of the findings if left out.
 */
export async function referenceResults(
  study: string,
  options?: z.input<typeof referenceSchema>,
): Promise<Omit<RunResult, "report">> {
  const { model, signal } = parseOptions("referenceResults", referenceSchema, options);
  const results = await currentResults(referenceRun(study, model).folder, signal);
  const { answer, notes, claims, manifest, trials, folder } = results;
  return { ...byId(results), answer, notes, claims, manifest, trials, out: dirname(folder) };
}

/** A study's tables and figures across two or more run folders; by default, across its reference results. */
export async function compareRuns(study: Study | string, runDirs?: string | string[]): Promise<Exhibits> {
  const found = typeof study === "string" ? await findStudy(study) : study;
  if (!found.compare) throw new UsageError(`The study ${found.name} has no comparison of runs.`);
  const stored =
    runDirs === undefined
      ? referenceRuns(found.name)
      : [runDirs]
          .flat()
          .flatMap(readRun)
          .filter(({ name }) => name === found.name);
  if (stored.length < 2)
    throw new UsageError(`A comparison needs two runs of ${found.name}, not ${stored.length}.`);
  const other = stored.find(({ manifest }) => manifest.study.version !== (found.version ?? 1));
  if (other) {
    throw new UsageError(
      `${other.folder} holds version ${other.manifest.study.version} of ${found.name}, which version ${found.version ?? 1} cannot compare.`,
    );
  }
  const runs = [];
  for (const { folder } of stored) runs.push(await currentResults(folder, currentJob.getStore()?.signal));
  return byId(await acrossRuns(runs, found));
}

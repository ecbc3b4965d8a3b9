import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readRun, type Filter, type StoredStudy } from "../../experiment";
import { FILES } from "../../experiment/folder";
import { UsageError } from "../../formats/errors";
import { tag, type Html } from "../html";
import { Selections } from "./selections";

/** One study as one model ran it. */
export interface Run {
  /** Its place among all runs of the report. */
  index: number;
  /** The model, and whatever else tells this run from the others of its study. */
  label: string;
  study: StoredStudy;
  selections: Selections;
}

/** The model of each run of a study, and whatever else tells them apart. */
export function labelsFor(studies: StoredStudy[]): string[] {
  const names = [
    ({ manifest }: StoredStudy) => manifest.model.id,
    ({ manifest, folder }: StoredStudy) => `${manifest.model.id} (${basename(dirname(folder))})`,
    ({ manifest }: StoredStudy, i: number) => `${manifest.model.id} (run ${i + 1})`,
  ];
  return names.map((name) => studies.map(name)).find((labels) => new Set(labels).size === studies.length)!;
}

const has = ({ folder }: StoredStudy, name: string): boolean =>
  [name, `${name}.gz`].some((file) => existsSync(join(folder, file)));

/** A missing file reads as an empty one, which would pass for a run without trials. */
export function checkTrials(study: StoredStudy): void {
  const { ok, failed, notTestable } = study.manifest.counts;
  if (ok + failed + notTestable === 0 || has(study, FILES.trials)) return;
  throw new UsageError(
    `${study.folder} has lost its ${FILES.trials}. Put the file back, or run the study anew.`,
  );
}

/** Refuses an analysed run that lacks one of its files. */
export function checkWhole(study: StoredStudy): void {
  checkTrials(study);
  const missing = [FILES.claims, FILES.analysis].find((name) => !has(study, name));
  if (!missing || !study.manifest.analysed) return;
  throw new UsageError(
    `${study.folder} has lost its ${missing}. Make it again: affect-lab report DIR --reanalyse`,
  );
}

/** The runs in some run folders, in one list for each study. */
export function openRuns(runDirs: string[]): Run[][] {
  const byFolder = new Map(runDirs.flatMap((dir) => readRun(dir)).map((study) => [study.folder, study]));
  const all = [...byFolder.values()];
  all.forEach(checkWhole);
  return [...new Set(all.map(({ name }) => name))].map((name) => {
    const studies = all.filter((study) => study.name === name);
    const labels = labelsFor(studies);
    return studies.map((study, i) => ({
      index: all.indexOf(study),
      label: labels[i],
      study,
      selections: new Selections(),
    }));
  });
}

/** Lines up the claims, figures or tables of several runs by id. A run that lacks one has a gap there. */
export function alignById<T extends { id: string }>(
  runs: Run[],
  pick: (study: StoredStudy) => T[],
): { first: T; versions: (T | undefined)[] }[] {
  const ids = new Set(runs.flatMap(({ study }) => pick(study).map(({ id }) => id)));
  return [...ids].map((id) => {
    const versions = runs.map(({ study }) => pick(study).find((entry) => entry.id === id));
    return { first: versions.find((version) => version !== undefined)!, versions };
  });
}

/** A number that opens the transcripts behind it; plain text if it has none. */
export function linked(run: Run | undefined, filter: Filter | undefined, text: string): Html | string {
  const selection = run?.selections.add(filter);
  if (!run || selection === undefined) return text;
  return tag("button", { "data-run": run.index, "data-selection": selection }, text);
}

/** The id in the page of a study's table or figure. */
export function anchorOf({ study }: Run, kind: "figure" | "table", id: string): string {
  return `${study.name}.${kind}.${id}`;
}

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
  /** Its place among the runs of its study. */
  place: number;
  /** The model, and whatever else tells this run from the others of its study. */
  label: string;
  study: StoredStudy;
  selections: Selections;
}

/** The runs of one study, and the names of the run folders that have none. */
export interface Compared {
  runs: Run[];
  lacking: string[];
}

const withFolder = ({ manifest, folder }: StoredStudy) =>
  `${manifest.model.id} (${basename(dirname(folder))})`;

/** The model of each run of a study, and whatever else tells them apart. */
export function labelsFor(studies: StoredStudy[]): string[] {
  const names = [
    ({ manifest }: StoredStudy) => manifest.model.id,
    withFolder,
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

/** The studies in some run folders. Those that `order` names come first. */
export function openRuns(runDirs: string[], order: string[]): Compared[] {
  const folders = runDirs.map((dir) => readRun(dir));
  const all = [...new Map(folders.flat().map((study) => [study.folder, study])).values()];
  all.forEach(checkWhole);
  return [...new Set([...order, ...all.map(({ name }) => name)])].flatMap((name) => {
    const studies = all.filter((study) => study.name === name);
    if (!studies.length) return [];
    const labels = labelsFor(studies);
    const runs = studies.map((study, i) => ({
      index: all.indexOf(study),
      place: i,
      label: labels[i],
      study,
      selections: new Selections(),
    }));
    const without = folders.filter((own) => own.every((study) => study.name !== name));
    return { runs, lacking: [...new Set(without.map(([study]) => withFolder(study)))] };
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

/** The address in the page of the transcripts that a filter selects. */
export function addressOf(run: Run | undefined, filter: Filter | undefined): string | undefined {
  const selection = run?.selections.add(filter);
  return selection === undefined ? undefined : `#trials.${run!.index}.${selection}`;
}

/** A number that opens the transcripts behind it; plain text if it has none. */
export function linked(run: Run | undefined, filter: Filter | undefined, text: string): Html | string {
  const href = addressOf(run, filter);
  return href ? tag("a", { href }, text) : text;
}

export const titleOf = ({ study }: Run): string => study.manifest.study.title || study.name;

export const studyAnchor = ({ study }: Run): string => `${study.name}.study`;

/** The id in the page of a study's claim, table or figure. */
export function anchorOf({ study }: Run, kind: "claim" | "figure" | "table", id: string): string {
  return `${study.name}.${kind}.${id}`;
}

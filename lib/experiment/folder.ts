/** Reading a run folder. docs/run-folder.md describes the layout. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { writeFileAtomic } from "../formats/atomic";
import { UsageError } from "../formats/errors";
import { readJson } from "../formats/json";
import { matches } from "./filter";
import { StorageError } from "./line-file";
import { type Place, readLinesSync, readPlacedLines } from "./lines";
import type { Analysis, Claim, Filter, GradedTrial, Manifest, StoredStudy } from "./types";

/** The version of everything in a study's folder. */
export const FORMAT = 1;

export const FILES = {
  manifest: "manifest.json",
  items: "items.jsonl",
  shared: "shared.jsonl",
  trials: "trials.jsonl",
  grades: "grades.jsonl",
  analysis: "analysis.json",
  claims: "claims.json",
  amendments: "amendments.json",
  tables: "tables",
  artefacts: "artefacts",
} as const;

/** The entry of the manifest's `counts` for each status. */
export const COUNTED_AS = { ok: "ok", failed: "failed", "not-testable": "notTestable" } as const;

/** A line of `grades.jsonl`. */
export interface GradeLine {
  id: string;
  grade?: Record<string, unknown>;
  error?: string;
}

/** Replaces a file of the run folder, whole or not at all. */
export function store(path: string, content: string): void {
  try {
    writeFileAtomic(path, content);
  } catch (error) {
    throw new StorageError(path, error);
  }
}

export function storeJson(path: string, value: unknown): void {
  store(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** The manifest of a study's folder, if it has one. */
export function readManifest(folder: string): Manifest | undefined {
  const path = join(folder, FILES.manifest);
  if (!existsSync(path)) return undefined;
  const manifest = readJson(path) as Partial<Manifest> | null;
  if (typeof manifest?.format === "number" && manifest.format > FORMAT) {
    throw new UsageError(
      `${path} has format ${manifest.format}, but this version reads up to ${FORMAT}. Update affect-lab.`,
    );
  }
  if (manifest?.format !== FORMAT || !manifest.study?.name || !manifest.model || !manifest.settings) {
    throw new UsageError(`${path} is not the manifest of an affect-lab study.`);
  }
  return manifest as Manifest;
}

/** Counts the stored trials. The manifest's own counts are behind after a kill. */
export function countTrials(folder: string): Manifest["counts"] {
  const counts = { ok: 0, failed: 0, notTestable: 0 };
  for (const { status } of readLinesSync<GradedTrial>(join(folder, FILES.trials)))
    counts[COUNTED_AS[status]]++;
  return counts;
}

export function withGrade(trial: GradedTrial, line: GradeLine | undefined): GradedTrial {
  if (line?.grade !== undefined) trial.grade = line.grade;
  if (line?.error !== undefined) trial.gradeError = line.error;
  return trial;
}

/** Streams graded trials, with the places of both lines. Grades are in the order of the finished trials. */
export async function* readPlacedTrials(folder: string): AsyncGenerator<[GradedTrial, Place, Place?]> {
  const gradesPath = join(folder, FILES.grades);
  const grades = readPlacedLines<GradeLine>(gradesPath);
  try {
    for await (const [trial, place] of readPlacedLines<GradedTrial>(join(folder, FILES.trials))) {
      const next = trial.status === "ok" ? await grades.next() : undefined;
      const [line, gradePlace] = !next || next.done ? [] : next.value;
      if (line && line.id !== trial.id) {
        throw new Error(`${gradesPath} does not match the trials. Grade again: affect-lab report --regrade`);
      }
      yield [withGrade(trial, line), place, gradePlace];
    }
  } finally {
    await grades.return(undefined);
  }
}

/** Streams trials with their grades, and holds none. */
export async function* readTrials(folder: string, filter: Filter = {}): AsyncGenerator<GradedTrial> {
  for await (const [trial] of readPlacedTrials(folder)) if (matches(trial, filter)) yield trial;
}

/** Opens one study's folder. If its analysis is missing or out of date, a note says so. */
export function readStudy(folder: string): StoredStudy {
  const manifest = readManifest(folder);
  if (!manifest) throw new UsageError(`${folder} has no ${FILES.manifest}.`);
  const read = <T>(name: string, absent: T): T =>
    existsSync(join(folder, name)) ? (readJson(join(folder, name)) as T) : absent;
  const { tables = [], figures = [], answer, notes = [] } = read<Partial<Analysis>>(FILES.analysis, {});
  if (!manifest.analysed) {
    manifest.counts = countTrials(folder);
    notes.unshift(
      "This run stopped before its trials were analysed. Run the same command again to finish it.",
    );
  }
  const claims = read<Claim[]>(FILES.claims, []);
  for (const { estimate } of claims) {
    // JSON has no infinity, so an end that the data cannot place is stored as null.
    if (estimate)
      Object.assign(estimate, { low: estimate.low ?? -Infinity, high: estimate.high ?? Infinity });
  }
  return {
    name: manifest.study.name,
    folder: resolve(folder),
    manifest,
    ...(answer !== undefined && { answer }),
    tables,
    figures,
    claims,
    notes,
    trials: (filter) => readTrials(folder, filter),
  };
}

/** The folders of the studies in a run folder, by name. A study's own folder gives just itself. */
export function studyFolders(runDir: string): string[] {
  const isStudy = (folder: string) => existsSync(join(folder, FILES.manifest));
  if (!statSync(runDir, { throwIfNoEntry: false })?.isDirectory()) return [];
  if (isStudy(runDir)) return [runDir];
  const names = readdirSync(runDir).sort();
  return names.map((name) => join(runDir, name)).filter(isStudy);
}

/** Opens the studies of a run folder. */
export function readRun(runDir: string): StoredStudy[] {
  if (!existsSync(runDir)) throw new UsageError(`${runDir}: no such folder.`);
  const folders = studyFolders(runDir);
  if (!folders.length) throw new UsageError(`${runDir} is not a run folder: no study in it has a manifest.`);
  return folders.map(readStudy);
}

/** Finding stored runs, analysing them again without writing to them, and comparing them. */
import { createReadStream, existsSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import {
  analyseStudy,
  readStudy,
  type AcrossRuns,
  type Manifest,
  type StoredStudy,
  type Study,
} from "../../experiment";
import { checkAnalysis } from "../../experiment/analysis-file";
import { studyFolders } from "../../experiment/folder";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { packagePath } from "../../formats/paths";
import { writeReport as writePage } from "../../view/report";
import { checkWhole } from "../../view/report/runs";
import { STUDIES } from "../index";

/** The reference results, with a run folder for each model. */
export function resultsFolder(): string {
  return process.env.AFFECT_LAB_RESULTS || packagePath("data", "results");
}

/** The studies' folders in a study's folder, a run folder, or a folder of run folders. */
export function findStudyFolders(dir: string): string[] {
  if (!existsSync(dir)) throw new UsageError(`${dir}: no such folder.`);
  const own = studyFolders(dir);
  const names = statSync(dir).isDirectory() && !own.length ? readdirSync(dir).sort() : [];
  const folders = [...own, ...names.flatMap((name) => studyFolders(join(dir, name)))];
  if (!folders.length) throw new UsageError(`${dir} is not a run folder: no study in it has a manifest.`);
  return folders;
}

/** The code of a stored study, if it is one of ours at this version. */
export function codeOf({ study: { name, version }, source }: Manifest): Study | undefined {
  const study = !source && Object.hasOwn(STUDIES, name) ? STUDIES[name] : undefined;
  return (study?.version ?? 1) === version ? study : undefined;
}

/**
 * A study's folder. An export of one of ours is analysed again from its trials, in a copy, since it may lie
 * in the package. A run's own analysis is current already, and making it again might need its grader.
 */
export async function currentResults(folder: string, signal?: AbortSignal): Promise<StoredStudy> {
  const stored = readStudy(folder);
  const study = codeOf(stored.manifest);
  if (!stored.manifest.analysed) {
    throw new UsageError(
      `${folder} has not been analysed. Finish its run, or: affect-lab report DIR --reanalyse`,
    );
  }
  checkWhole(stored);
  if (!study || !stored.manifest.exported) return stored;
  const copy = mkdtempSync(join(tmpdir(), "affect-lab-"));
  try {
    await copyWritable(folder, copy);
    return { ...(await analyseStudy(study, copy, { signal })), folder: stored.folder, trials: stored.trials };
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

/** `cp` would carry over the modes of an install that is read-only. */
async function copyWritable(from: string, to: string): Promise<void> {
  await mkdir(to, { recursive: true });
  for (const name of readdirSync(from)) {
    const [source, target] = [join(from, name), join(to, name)];
    await (statSync(source).isDirectory()
      ? copyWritable(source, target)
      : writeFile(target, createReadStream(source)));
  }
}

/** What a study makes of its runs together; nothing if it has no `compare`, or fewer than two are analysed. */
export async function acrossRuns(runs: StoredStudy[], study = codeOf(runs[0].manifest)): Promise<AcrossRuns> {
  const fit = ({ manifest }: StoredStudy) =>
    manifest.analysed && manifest.study.version === (study?.version ?? 1);
  const { tables, figures } = checkAnalysis(
    runs.length > 1 && runs.every(fit) ? await study?.compare?.(runs) : {},
  );
  return { tables, figures };
}

const reportSchema = z.strictObject({
  /** The definitions of your own studies, whose `compare` can then set runs side by side. */
  studies: z.array(z.custom<Study>((study) => "name" in Object(study), "expected a study")).default([]),
});

/**
 * Writes one self-contained HTML file on some run folders: the claims, then figures and tables, with the
 * transcripts behind their numbers. Runs of the same study stand side by side. `studies` gives the code of
 * your own, if they `compare` runs.
 */
export async function writeReport(
  runDirs: string | string[],
  outFile: string,
  options?: z.input<typeof reportSchema>,
): Promise<void> {
  const { studies } = parseOptions("writeReport", reportSchema, options);
  const given = (runs: StoredStudy[]) => studies.find(({ name }) => name === runs[0].name);
  const compare = (runs: StoredStudy[]) => acrossRuns(runs, given(runs));
  return writePage([runDirs].flat(), outFile, { compare, order: Object.keys(STUDIES) });
}

import { resolve } from "node:path";
import type { Command } from "commander";
import type { AnalyseOptions, StoredStudy, Study } from "../experiment";
import { UsageError } from "../formats/errors";
import { interruptible } from "./job";
import { describeStudy } from "./summary";

interface Flags {
  out?: string;
  reanalyse?: boolean;
  regrade?: boolean;
  study?: string[];
}

/** A file is run only if the user names it, never because a folder does. */
async function givenStudies(stored: StoredStudy[], files: string[] = []): Promise<Study[]> {
  const { findStudy } = await import("../studies/find.js");
  const given = await Promise.all(files.map(findStudy));
  const unused = given.find(({ name }) => !stored.some((study) => study.name === name));
  if (unused) throw new UsageError(`None of these folders holds the study ${unused.name}.`);
  return given;
}

/** The code for each stored study. */
async function codeFor(stored: StoredStudy[], given: Study[]): Promise<Study[]> {
  const { STUDIES } = await import("../studies/index.js");
  return stored.map(({ name, manifest: { source } }) => {
    const study = [...given, ...(source ? [] : Object.values(STUDIES))].find((found) => found.name === name);
    if (study) return study;
    throw new UsageError(`To analyse ${name} again, give its file: --study ${source ?? "./my-study.ts"}`);
  });
}

async function reportCommand(dirs: string[], flags: Flags, job: AnalyseOptions): Promise<void> {
  const { analyseStudy, readRun } = await import("../experiment/index.js");
  const { writeReport } = await import("../studies/results/index.js");
  const { checkPagePath } = await import("../view/page-path.js");
  const { checkTrials } = await import("../view/report/runs.js");
  const stored = dirs.flatMap(readRun);
  stored.forEach(checkTrials);
  const path = resolve(flags.out ?? resolve(dirs[0], dirs.length > 1 ? "comparison.html" : "report.html"));
  checkPagePath(path);
  const given = await givenStudies(stored, flags.study);
  const studies = flags.reanalyse || flags.regrade ? await codeFor(stored, given) : [];
  for (const [index, study] of studies.entries()) {
    console.log(
      describeStudy(await analyseStudy(study, stored[index].folder, { ...job, regrade: flags.regrade })),
    );
  }
  await writeReport(dirs, path, { studies: given });
  console.log(`Report: ${path}`);
}

/** Adds `affect-lab report`. */
export function addReportCommand(program: Command): void {
  const collect = (file: string, earlier: string[] = []) => [...earlier, file];
  program
    .command("report")
    .description("write the report of a run folder, or compare several, without a model")
    .argument("<dir...>", "run folders")
    .option(
      "--out <file>",
      "the page to write (default: report.html, or comparison.html, in the first folder)",
    )
    .option("--reanalyse", "first rebuild the tables, figures and claims from the stored trials")
    .option("--regrade", "first grade the stored trials again, then analyse")
    .option("--study <file>", "your own study's file, to analyse or compare with; may repeat", collect)
    .action((dirs: string[], flags: Flags) => interruptible((job) => reportCommand(dirs, flags, job)));
}

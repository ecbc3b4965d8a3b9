/** Every table and figure of some runs, as files. */
import { basename, dirname } from "node:path";
import { readStudy, type Filter, type StoredStudy, type Study } from "../../experiment";
import { checkName } from "../../experiment/define";
import { readTrials } from "../../experiment/folder";
import { groupBy } from "../../formats/values";
import { contentsOf, makeSheet, type Files, type Look, type Sheet } from "../../view/files";
import { labelsFor } from "../../view/report/runs";
import { drawRuns, type Job } from "./draw";
import { acrossRuns, findStudyFolders } from "./stored";

const ACROSS = { name: "across-runs", heading: "Across runs" };

/** The last part of a model's id, as a name that every file system takes. */
function slug(id: string): string {
  const last = id.split(/[\\/]/).findLast(Boolean) ?? "";
  return (
    last
      .toLowerCase()
      .replace(/[^\w.]+/g, "-")
      .replace(/^\W+|\W+$/g, "")
      .slice(0, 80) || "model"
  );
}

/** A folder for each run of a study, named for its model, and for more where that does not tell them apart. */
function jobsFor(runs: StoredStudy[]): Job[] {
  const ways = [
    ({ manifest }: StoredStudy) => slug(manifest.model.id),
    ({ folder }: StoredStudy) => slug(basename(dirname(folder))),
    ({ manifest }: StoredStudy, i: number) => `${slug(manifest.model.id)}-${i + 1}`,
  ];
  const names = ways
    .map((way) => runs.map(way))
    .find((tried) => new Set([...tried, ACROSS.name]).size > runs.length)!;
  const headings = labelsFor(runs);
  return runs.map(({ folder }, i) => ({ folder, name: names[i], heading: headings[i] }));
}

export interface FigureFiles {
  files: Files;
  sheets: Sheet[];
  /** The analyses that they were made from. */
  runs: StoredStudy[];
}

/**
 * The files for some run folders, or folders of them: `STUDY/MODEL/ID.EXT`, and an index that names `command`
 * as its maker. `studies` gives the code of a user's own, if they `compare` runs.
 */
export async function figureFiles(
  dirs: string[],
  command: string,
  studies: Study[] = [],
  look: Look = {},
): Promise<FigureFiles> {
  const found = dirs.flatMap(findStudyFolders).map(readStudy);
  const stored = [...new Map(found.map((run) => [run.folder, run])).values()];
  // These become paths, and the folder may be a stranger's.
  for (const { name, tables, figures } of stored) {
    checkName(name, "A study's name");
    for (const { id } of [...tables, ...figures]) checkName(id, "The id of a table or figure");
  }
  const drawn = await drawRuns([...groupBy(stored, ({ name }) => name).values()].flatMap(jobsFor), look);
  const runs = drawn.map(({ results }) => ({
    ...results,
    trials: (filter?: Filter) => readTrials(results.folder, filter),
  }));

  const sheets = drawn.map(({ sheet }) => sheet);
  for (const [name, own] of groupBy(runs, (run) => run.name)) {
    const across = await acrossRuns(
      own,
      studies.find((study) => study.name === name),
    );
    if (across.tables.length || across.figures.length) {
      sheets.push(await makeSheet({ study: own[0].manifest.study, ...ACROSS }, across, look));
    }
  }
  const files: Files = new Map(
    sheets.flatMap(({ study, name, files }) =>
      [...files].map(([file, content]) => [`${study.name}/${name}/${file}`, content]),
    ),
  );
  return { files: files.set("README.md", contentsOf(sheets, command)), sheets, runs };
}

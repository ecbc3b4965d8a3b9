/** The gallery of the stored results. */
import type { StoredStudy } from "../../experiment";
import { groupBy } from "../../formats/values";
import { type Files, galleryFiles } from "../../view/files";
import { STUDIES } from "../index";
import { referenceRun } from "./reference";
import { acrossRuns, currentResults, findStudyFolders, resultsFolder } from "./stored";

/** The gallery's files, and the analyses that they were made from. */
export async function storedGallery(): Promise<{ files: Files; runs: StoredStudy[] }> {
  const runs: StoredStudy[] = [];
  for (const folder of findStudyFolders(resultsFolder())) runs.push(await currentResults(folder));
  const byStudy = groupBy(runs, ({ name }) => name);
  const shown = [];
  for (const own of Object.keys(STUDIES).map((name) => byStudy.get(name))) {
    if (!own) continue;
    const { folder } = referenceRun(own[0].name);
    const main = own.find((run) => run.folder === folder)!;
    const { tables, figures } = await acrossRuns(own);
    shown.push({ ...main, tables: [...main.tables, ...tables], figures: [...main.figures, ...figures] });
  }
  return { files: await galleryFiles(shown), runs };
}

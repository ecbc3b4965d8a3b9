/** The gallery of the stored results. */
import type { StoredStudy } from "../../experiment";
import { groupBy } from "../../formats/values";
import { type Files, galleryFiles } from "../../view/files";
import { STUDIES } from "../index";
import { mainRun } from "./reference";
import { acrossRuns, currentResults, findStudyFolders } from "./stored";

/** The gallery's files for a folder of runs of our studies, and the analyses that they were made from. */
export async function galleryOf(dir: string): Promise<{ files: Files; runs: StoredStudy[] }> {
  const runs: StoredStudy[] = [];
  for (const folder of findStudyFolders(dir)) runs.push(await currentResults(folder));
  const byStudy = groupBy(runs, ({ name }) => name);
  const shown = [];
  for (const own of Object.keys(STUDIES).map((name) => byStudy.get(name))) {
    if (!own) continue;
    const [main, { tables, figures }] = [mainRun(own), await acrossRuns(own)];
    shown.push({ ...main, tables: [...main.tables, ...tables], figures: [...main.figures, ...figures] });
  }
  return { files: await galleryFiles(shown), runs };
}

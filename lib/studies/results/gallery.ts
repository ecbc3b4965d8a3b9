/** The gallery of the stored results. */
import type { StoredStudy } from "../../experiment";
import { groupBy } from "../../formats/values";
import { type Files, galleryFiles } from "../../view/files";
import { STUDIES } from "../index";
import { inQuotedOrder } from "./reference";
import { acrossRuns, currentResults, findStudyFolders, resultsFolder } from "./stored";

const firstOfEach = <T extends { id: string }>(all: T[]): T[] =>
  [...groupBy(all, ({ id }) => id).values()].map(([first]) => first);

/** An exhibit that the quoted run lacks comes from the next that has it. Gives the gallery's files, and the analyses that they were made from. */
export async function storedGallery(): Promise<{ files: Files; runs: StoredStudy[] }> {
  const runs: StoredStudy[] = [];
  for (const folder of findStudyFolders(resultsFolder())) runs.push(await currentResults(folder));
  const byStudy = groupBy(runs, ({ name }) => name);
  const shown = [];
  for (const own of Object.keys(STUDIES).map((name) => byStudy.get(name))) {
    if (!own) continue;
    const ranked = inQuotedOrder(own);
    const all = [...ranked, await acrossRuns(own)];
    const [tables, figures] = [all.flatMap(({ tables }) => tables), all.flatMap(({ figures }) => figures)];
    shown.push({ ...ranked[0], tables: firstOfEach(tables), figures: firstOfEach(figures) });
  }
  return { files: await galleryFiles(shown), runs };
}

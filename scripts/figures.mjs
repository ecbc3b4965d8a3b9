/** Rebuilds figures/ from the trials in data/results/. docs/figures.md says what it holds. */
import { parseArgs } from "node:util";
import { storeAnalysis } from "../dist/experiment/analysis-file.js";
import { packagePath } from "../dist/formats/paths.js";
import { storedGallery } from "../dist/studies/results/gallery.js";
import { syncFolder } from "../dist/view/files/index.js";

// The gallery is of the package's own results.
delete process.env.AFFECT_LAB_RESULTS;

try {
  // --store also replaces the analysis that is kept with the trials, after a study's `analyse` has changed.
  const { values } = parseArgs({ options: { store: { type: "boolean" } } });
  const { files, runs } = await storedGallery();
  syncFolder(packagePath("figures"), files, { overwrite: true });
  if (values.store) for (const run of runs) storeAnalysis(run.folder, run);
  console.log(`${files.size} files. Index: ${packagePath("figures", "README.md")}`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}

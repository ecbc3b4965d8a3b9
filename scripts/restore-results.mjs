/** Makes a run folder of an export, to carry the run on. docs/run-folder.md gives the limits. */
import { restoreRun } from "../dist/experiment/restore.js";

try {
  const folders = process.argv.slice(2);
  if (folders.length !== 2) throw new Error("Usage: node scripts/restore-results.mjs EXPORT RUN_DIR");
  for (const folder of await restoreRun(...folders)) console.log(`Restored ${folder}`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}

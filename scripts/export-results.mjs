/** Exports a finished run for committing. docs/run-folder.md says what an export holds. */
import { parseArgs } from "node:util";
import { exportRun } from "../dist/experiment/export.js";

const USAGE =
  "Usage: node scripts/export-results.mjs RUN_DIR DEST [--omit ARTEFACT]... [--drop FIELD]... [--keep items|shared|quoted]...";
const names = { type: "string", multiple: true };

try {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { omit: names, drop: names, keep: names },
  });
  if (positionals.length !== 2) throw new Error(USAGE);
  for (const folder of await exportRun(...positionals, values)) console.log(`Exported ${folder}`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}

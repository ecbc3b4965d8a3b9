/** Writes the stored verdicts into README.md, between its scoreboard's marks. */
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { headline } from "../dist/experiment/claims/headline.js";
import { packagePath } from "../dist/formats/paths.js";
import { PAPERS } from "../dist/studies/first-run.js";
import { referenceRun } from "../dist/studies/results/reference.js";

export const SCOREBOARD = /(?<=<!-- scoreboard -->\n\n)[^]*(?=\n\n<!-- \/scoreboard -->)/;

export const scoreboard = () =>
  PAPERS.map(
    ({ label, study }) => `- **[${label}](notebooks/${study}.ipynb).** ${headline(referenceRun(study))}`,
  ).join("\n");

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const path = packagePath("README.md");
  writeFileSync(path, readFileSync(path, "utf8").replace(SCOREBOARD, scoreboard));
}

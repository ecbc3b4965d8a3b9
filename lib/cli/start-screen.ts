/** What `affect-lab start` prints. */
import { relative } from "node:path";
import { Help } from "commander";
import type { StoredStudy } from "../experiment";
import { leadClaim, shortName } from "../experiment/claims/headline";
import { verdictWord } from "../experiment/claims/verdicts";
import { packagePath } from "../formats/paths";
import { oneLine } from "./job";

const WIDTH = 80;
const INDENT = 12;

/** A label, with paragraphs wrapped beside it. */
export function labelled(label: string, ...paragraphs: string[]): string {
  const text = new Help().boxWrap(paragraphs.map(oneLine).join("\n"), WIDTH - INDENT);
  return label.padEnd(INDENT) + text.replaceAll("\n", `\n${" ".repeat(INDENT)}`);
}

export const LIVE_HEADING =
  "\nMeasured on this machine: one cheap claim for each paper, with its 95% interval";

export function liveResult(label: string, { claims: [claim], answer }: StoredStudy): string {
  const verdict = verdictWord(claim).toUpperCase();
  return labelled(label, `${verdict}: ${claim.statement}`, answer ?? claim.reason ?? "");
}

function storedResult(label: string, { claims, manifest }: StoredStudy): string {
  const lead = leadClaim(claims)!;
  const verdict = verdictWord(lead).toUpperCase();
  return labelled(label, `${verdict} on ${shortName(manifest.model.id)}: ${lead.statement}`);
}

/** The stored findings, the report and what to try. */
export function ending(stored: [label: string, study: StoredStudy][], report: string): string {
  const example = relative(".", packagePath("examples", "dose-response.ts"));
  return [
    "\nStored with the package: each full study's lead claim, not run here",
    ...stored.map(([label, study]) => storedResult(label, study)),
    `\nReport: ${report}`,
    "\nTry next",
    "  Turn the dials yourself  npx affect-lab playground",
    "  Take the first tour      npx affect-lab lab",
    `  Run a 30-line study      npx affect-lab run ${example.includes(" ") ? `"${example}"` : example}`,
  ].join("\n");
}

import type { AcrossRuns, StoredStudy } from "../../experiment";
import { writeFileAtomic } from "../../formats/atomic";
import { UsageError } from "../../formats/errors";
import { fold, list, tag, type Html } from "../html";
import { checkPagePath } from "../page-path";
import { claimCards } from "./claims";
import { evidenceOf } from "./evidence";
import { overview } from "./overview";
import { standalonePage } from "./page";
import { provenance } from "./provenance";
import { type Compared, openRuns, type Run, studyAnchor, titleOf } from "./runs";
import { verdictKey } from "./verdicts";

/** Characters of JSON for the trials of one run, and of all. A browser unpacks one run at a time. */
const RUN_BUDGET = 20_000_000;
const REPORT_BUDGET = 100_000_000;

export interface ReportOptions {
  /** What a study makes of its runs together. */
  compare?(runs: StoredStudy[]): Promise<AcrossRuns>;
  /** The names of the studies that come first, in their order. */
  order?: string[];
}

/** Each run's answer, then what a reader must know. A note that all runs have is given once. */
function remarks(runs: Run[]): Html[] {
  const from = ({ label }: Run) => runs.length > 1 && tag("b", {}, `${label}: `);
  const common = runs[0].study.notes.filter((note) => runs.every(({ study }) => study.notes.includes(note)));
  const own = runs.flatMap((run) =>
    run.study.notes.filter((note) => !common.includes(note)).map((note) => [from(run), note]),
  );
  const notes = [...common, ...own];
  return [
    ...runs.flatMap((run) =>
      run.study.answer ? tag("p", { class: "answer" }, from(run), run.study.answer) : [],
    ),
    ...(notes.length ? [tag("div", { class: "small" }, list(notes))] : []),
  ];
}

async function studySection({ runs, lacking }: Compared, across: AcrossRuns, budget: number): Promise<Html> {
  const [first] = runs;
  const hasClaims = runs.some(({ study }) => study.claims.length);
  const [cards, exhibits] = [claimCards(runs), evidenceOf(runs, across)];
  const about: Html[] = [];
  for (const run of runs) about.push(await provenance(run, budget));
  const { description } = first.study.manifest.study;
  return tag(
    "section",
    { id: studyAnchor(first), class: "study" },
    tag("h2", {}, titleOf(first)),
    description && tag("p", { class: "small" }, description),
    lacking.length > 0 && tag("p", {}, `Not run in: ${lacking.join(", ")}.`),
    remarks(runs),
    hasClaims ? cards : tag("p", {}, "This study makes no claims."),
    exhibits.length > 0 && fold(`Figures and tables (${exhibits.length})`, exhibits),
    fold(runs.length > 1 ? "The runs" : "The run", tag("div", { class: "compare" }, about)),
  );
}

/**
 * Writes one self-contained HTML file on some run folders: a sentence and a figure for each study, then its claims,
 * figures and tables, with the transcripts behind their numbers. Runs of the same study stand side by side.
 */
export async function writeReport(
  runDirs: string[],
  outFile: string,
  { compare = async () => ({ tables: [], figures: [] }), order = [] }: ReportOptions = {},
): Promise<void> {
  if (!runDirs.length) throw new UsageError("A report needs at least one run folder.");
  checkPagePath(outFile);
  const studies = openRuns(runDirs, order);
  const all = studies.flatMap(({ runs }) => runs);
  const budget = Math.min(RUN_BUDGET, REPORT_BUDGET / all.length);
  const opening = studies.map(overview);
  const sections: Html[] = [];
  for (const study of studies) {
    const across = await compare(study.runs.map((run) => run.study));
    sections.push(await studySection(study, across, budget));
  }

  const models = [...new Set(all.map(({ study }) => study.manifest.model.id))].join(", ");
  const body = tag(
    "main",
    {},
    tag("h1", {}, "affect-lab report"),
    tag(
      "p",
      { class: "small" },
      `Measured on ${models}. Select an underlined number, or a point in a figure, to read the transcripts behind it.`,
    ),
    verdictKey(),
    tag("noscript", {}, tag("p", {}, "Figures and transcripts need JavaScript.")),
    tag("section", { id: "overview" }, opening),
    sections,
  );
  writeFileAtomic(outFile, standalonePage(`affect-lab report: ${models}`, body));
}

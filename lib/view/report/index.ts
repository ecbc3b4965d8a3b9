import type { AcrossRuns, StoredStudy } from "../../experiment";
import { writeFileAtomic } from "../../formats/atomic";
import { UsageError } from "../../formats/errors";
import { formatCount } from "../format";
import { jsonScript, tag, type Html } from "../html";
import { checkPagePath } from "../page-path";
import { claimCards, verdictKey } from "./claims";
import { evidenceOf } from "./evidence";
import { standalonePage } from "./page";
import { linked, openRuns, type Run } from "./runs";
import { gatherTranscripts, type Transcripts } from "./transcripts";

/** Characters of JSON for all the transcripts in a report. The runs share them equally. */
const TRANSCRIPT_BUDGET = 16_000_000;

const titleOf = ([{ study }]: Run[]) => study.manifest.study.title || study.name;

function findings(runs: Run[]): Html {
  const from = ({ label }: Run) => runs.length > 1 && tag("b", {}, `${label}: `);
  const answers = runs.map(
    (run) => run.study.answer && tag("p", { class: "answer" }, from(run), run.study.answer),
  );
  const common = runs[0].study.notes.filter((note) => runs.every(({ study }) => study.notes.includes(note)));
  const notes = [
    ...common.map((note) => tag("p", {}, note)),
    ...runs.flatMap((run) =>
      run.study.notes.filter((note) => !common.includes(note)).map((note) => tag("p", {}, from(run), note)),
    ),
  ];
  const cards = claimCards(runs);
  return tag(
    "section",
    {},
    tag("h3", {}, titleOf(runs)),
    answers,
    notes,
    cards.length ? cards : tag("p", {}, "This study makes no claims."),
    tag(
      "p",
      { class: "small" },
      tag("a", { href: `#${runs[0].study.name}.study` }, "All its figures and tables"),
    ),
  );
}

function trialCounts(run: Run): (Html | string)[] {
  const { ok, failed, notTestable } = run.study.manifest.counts;
  const some = (count: number, status: string, name: string) =>
    count ? [", ", linked(run, { status }, `${count.toLocaleString("en-US")} ${name}`)] : [];
  return [
    linked(run, {}, formatCount(ok + failed + notTestable, "trial")),
    ...some(failed, "failed", "failed"),
    ...some(notTestable, "not-testable", "not testable"),
  ];
}

function sampleNote({ trials, selections: [all] }: Transcripts): string {
  if (trials.length === all.count) return "All are in this report.";
  return `This report has a sample: ${trials.length.toLocaleString("en-US")} of ${formatCount(all.count, "trial")}. The numbers use all of them.`;
}

function provenance(run: Run, counts: (Html | string)[], transcripts: Transcripts): Html {
  const { model, profile, design, library, created, settings, skipped, exported } = run.study.manifest;
  const facts = {
    Model: `${model.id}, ${model.precision} precision, ${model.device}`,
    Revision: model.revision,
    Design: `${profile} profile: ${formatCount(design.cells, "condition")}, ${formatCount(design.items, "item")}`,
    Trials: counts,
    Transcripts: sampleNote(transcripts),
    ...(skipped.length > 0 && { "Not run": skipped.join(", ") }),
    Started: `${created.slice(0, 10)}, affect-lab ${library}`,
  };
  return tag(
    "div",
    { class: "small" },
    tag("p", { class: "role" }, run.label),
    tag(
      "dl",
      {},
      Object.entries(facts).map(([name, value]) => [tag("dt", {}, name), tag("dd", {}, value)]),
    ),
    tag("details", {}, tag("summary", {}, "Settings"), tag("pre", {}, JSON.stringify(settings, null, 2))),
    jsonScript(
      { label: run.label, file: `${run.study.name}/trials.jsonl${exported ? ".gz" : ""}`, ...transcripts },
      `run-${run.index}`,
    ),
  );
}

async function studySection(runs: Run[], across: AcrossRuns, budget: number): Promise<Html> {
  const evidence = evidenceOf(runs, across);
  const about: Html[] = [];
  for (const run of runs) {
    // Gathered last, once every number has said which trials it links to.
    const counts = trialCounts(run);
    about.push(provenance(run, counts, await gatherTranscripts(run.study, run.selections, budget)));
  }
  const { description } = runs[0].study.manifest.study;
  return tag(
    "section",
    { id: `${runs[0].study.name}.study` },
    tag("h2", {}, titleOf(runs)),
    description && tag("p", {}, description),
    evidence,
    tag("h3", {}, runs.length > 1 ? "The runs" : "The run"),
    tag("div", { class: "compare" }, about),
  );
}

/**
 * Writes one self-contained HTML file on some run folders: the claims, then figures and tables, with the
 * transcripts behind their numbers. Runs of the same study stand side by side, after what `compare` makes of them.
 */
export async function writeReport(
  runDirs: string[],
  outFile: string,
  compare: (runs: StoredStudy[]) => Promise<AcrossRuns> = async () => ({ tables: [], figures: [] }),
): Promise<void> {
  if (!runDirs.length) throw new UsageError("A report needs at least one run folder.");
  checkPagePath(outFile);
  const studies = openRuns(runDirs);
  const runs = studies.flat();
  const claims = studies.map(findings);
  const sections: Html[] = [];
  const across = await Promise.all(studies.map((own) => compare(own.map(({ study }) => study))));
  for (const [i, own] of studies.entries())
    sections.push(await studySection(own, across[i], TRANSCRIPT_BUDGET / runs.length));

  const models = [...new Set(runs.map(({ study }) => study.manifest.model.id))].join(", ");
  const body = tag(
    "main",
    {},
    tag("h1", {}, "affect-lab report"),
    tag(
      "p",
      { class: "small" },
      `${models}. Select an underlined number, or a point in a figure, to read the transcripts behind it.`,
    ),
    tag("noscript", {}, tag("p", {}, "Figures and transcripts need JavaScript.")),
    tag("section", { id: "claims" }, tag("h2", {}, "Claims"), claims, verdictKey()),
    sections,
  );
  const figures = [...runs.map(({ study }) => study), ...across].some((part) => part.figures.length > 0);
  writeFileAtomic(outFile, standalonePage(`affect-lab report: ${models}`, body, { figures }));
}

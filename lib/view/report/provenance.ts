/** How a run was made, with the transcripts that the report carries of it. */
import { formatCount } from "../format";
import { fold, tag, type Html } from "../html";
import { packed } from "./page";
import { linked, type Run } from "./runs";
import { gatherTranscripts, type Transcripts } from "./transcripts";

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

/** Call it last, once every number has said which trials it links to. */
export async function provenance(run: Run, budget: number): Promise<Html> {
  const { study, label } = run;
  const { model, profile, design, library, created, settings, skipped, exported } = study.manifest;
  const counts = trialCounts(run);
  const transcripts = await gatherTranscripts(study, run.selections, budget);
  const facts = {
    Model: `${model.id}, ${model.precision} precision, ${model.device}`,
    Revision: model.revision,
    Design: `${profile} profile: ${formatCount(design.cells, "condition")}, ${formatCount(design.items, "item")}`,
    Trials: counts,
    Transcripts: sampleNote(transcripts),
    ...(skipped.length > 0 && { "Not run": skipped.join(", ") }),
    Started: `${created.slice(0, 10)}, affect-lab ${library}`,
  };
  const file = `${study.name}/trials.jsonl${exported ? ".gz" : ""}`;
  return tag(
    "div",
    { class: "small" },
    tag("p", { class: "role" }, label),
    tag(
      "dl",
      {},
      Object.entries(facts).map(([name, value]) => [tag("dt", {}, name), tag("dd", {}, value)]),
    ),
    fold("Settings", tag("pre", {}, JSON.stringify(settings, null, 2))),
    packed(`run-${run.index}`, JSON.stringify({ label, file, ...transcripts })),
  );
}

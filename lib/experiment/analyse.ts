import { join } from "node:path";
import { hashValue } from "../formats/hash";
import { correctedLevel } from "../stats/verdict";
import { checkAnalysis, storeAnalysis } from "./analysis-file";
import { artefactPath } from "./artefacts";
import { Conditions } from "./conditions";
import { Comparison, hypothesisOf } from "./contrast";
import { contrastFigure, contrastTable, figureId } from "./contrast-outputs";
import { FILES, readTrials, storeJson } from "./folder";
import type { Held } from "./grade";
import { contrastsOf } from "./outputs";
import type { Analysis, Contrast, Filter, GradedTrial, Manifest } from "./types";

async function* trialsOf({ folder, options }: Held, filter?: Filter): AsyncGenerator<GradedTrial> {
  for await (const trial of readTrials(folder, filter)) {
    options.signal?.throwIfAborted();
    yield trial;
  }
}

/** The study's own tables, figures and claims. */
async function ownAnalysis(held: Held, wants: (id: string) => boolean): Promise<Analysis> {
  const { study, folder, manifest } = held;
  const returned = await study.analyse?.({
    settings: manifest.settings,
    model: manifest.model,
    trials: (filter) => trialsOf(held, filter),
    async collect(filter, pick) {
      const picked = [];
      for await (const trial of trialsOf(held, filter)) picked.push({ id: trial.id, value: pick(trial) });
      return picked.sort((a, b) => (a.id < b.id ? -1 : 1)).map(({ value }) => value);
    },
    artefact: (name) => artefactPath(folder, manifest, name),
    wants,
  });
  return checkAnalysis(returned);
}

/** What a verdict depends on, apart from the data. */
function commitment(contrast: Contrast): string {
  const { direction, smallestEffect, primary } = hypothesisOf(contrast);
  const { id, measure, treatment, control, missing, bounds } = contrast;
  return hashValue([id, measure, treatment, control, missing, bounds, direction, smallestEffect, primary]);
}

function runNotes({ counts, design, skipped }: Manifest, ungraded: number): string[] {
  const stored = counts.ok + counts.failed + counts.notTestable;
  return [
    stored < design.trials && `${stored} of the design's ${design.trials} trials have been run.`,
    skipped.length && `Left out until their trials have been run: ${skipped.join(", ")}.`,
    counts.failed && `${counts.failed} of ${stored} trials failed.`,
    counts.notTestable && `${counts.notTestable} of ${stored} trials are not testable on this model.`,
    ungraded && `${ungraded} of ${stored} trials could not be graded.`,
  ].filter((note) => typeof note === "string");
}

/** Derives tables, figures and claims from the stored trials and grades, and stores them. */
export async function analyse(held: Held): Promise<void> {
  const { study, folder, manifest, lock } = held;
  const model = manifest.model.id;
  const wants = (id: string) => !manifest.skipped.includes(id);
  const wanted = ({ id }: { id: string }) => wants(id);
  const own = await ownAnalysis(held, wants);

  const declared = contrastsOf(study, manifest.settings);
  const contrasts = declared.filter(wanted);
  const conditions = new Conditions(contrasts);
  const comparisons = contrasts.map((contrast) => new Comparison(contrast));
  for await (const trial of trialsOf(held)) {
    conditions.add(trial);
    for (const comparison of comparisons) comparison.add(trial);
  }
  const byCondition = conditions.table(model);

  // Skipped contrasts count too, so that running claims one at a time does not narrow their intervals.
  const primaries = [...declared.map(hypothesisOf), ...own.claims].filter(({ primary }) => primary).length;
  const committed = manifest.contrasts.map(commitment);
  const measures = [...new Set(declared.map(({ measure }) => measure))];
  const findings = comparisons.map((comparison) => {
    const { contrast } = comparison;
    const level = correctedLevel(hypothesisOf(contrast).primary ? primaries : 1);
    const late = !committed.includes(commitment(contrast));
    const remarks = late ? ["This contrast was added or changed after trials had been run."] : [];
    return comparison.finding(
      level,
      [...new Set(["contrasts", figureId(contrast.measure, measures)])],
      remarks,
    );
  });
  const effects = measures.flatMap((measure) => {
    const ofMeasure = findings.filter(({ contrast }) => contrast.measure === measure);
    return contrastFigure(figureId(measure, measures), ofMeasure, model) ?? [];
  });

  const tables = own.tables.filter(wanted);
  if (findings.length) tables.push(contrastTable(findings, model));
  if (!tables.some(({ id }) => id === byCondition.id)) tables.push(byCondition);
  const figures = [...own.figures.filter(wanted), ...effects];
  const exists = (id: string) => [...tables, ...figures].some((output) => output.id === id);
  const claims = [...own.claims.filter(wanted), ...findings.map(({ claim }) => claim)].map((claim) => ({
    ...claim,
    evidence: claim.evidence?.filter(exists),
  }));
  lock.check();
  storeAnalysis(folder, {
    tables,
    figures,
    claims,
    answer: own.answer,
    notes: [...own.notes, ...runNotes(manifest, conditions.ungraded)],
  });
  storeJson(join(folder, FILES.manifest), Object.assign(manifest, { analysed: true }));
}

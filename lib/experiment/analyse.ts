import { join } from "node:path";
import { UsageError } from "../formats/errors";
import { pause } from "../formats/pause";
import { correctedLevel } from "../stats/verdict";
import { checkAnalysis, storeAnalysis } from "./analysis-file";
import { artefactPath } from "./artefacts";
import { checkContrast, contrastsOf } from "./claims/declared";
import { estimatorOn } from "./claims/estimate";
import { tabulate } from "./claims/exhibits";
import { judge, withoutControl } from "./claims/judge";
import { disclosed, storedPlan } from "./claims/locked";
import { itemsOf, levelAt } from "./claims/looks";
import { contrastFigures, contrastTable } from "./claims/overview";
import { claimsIn, type Stated } from "./claims/rows";
import { conditionsOf } from "./conditions";
import { FILES, readTrials, storeJson } from "./folder";
import type { Held } from "./grade";
import { faultOfSteering, steeringIn } from "./steering";
import { TrialIndex } from "./trial-index";
import type { AnalyseContext, Analysis, Cell, Claim, Manifest } from "./types";
import { unlessStuck } from "./watch";

type Context = AnalyseContext<unknown, Cell, unknown, Record<string, unknown>>;

/** What a study's own code sees. `claims` are those that have been judged. */
function contextOf(
  { folder, manifest, options }: Held,
  index: TrialIndex,
  claims: Claim[],
  judged: Set<string>,
): Context {
  const context: Context = {
    settings: manifest.settings,
    model: manifest.model,
    async *trials(filter) {
      for await (const trial of readTrials(folder, filter)) {
        options.signal?.throwIfAborted();
        yield trial;
      }
    },
    async collect(filter, pick) {
      await pause(options.signal);
      const picked = [];
      for (const trial of index.select(filter ?? {}))
        picked.push({ id: trial.id, value: pick(structuredClone(trial)) });
      return picked.sort((a, b) => (a.id < b.id ? -1 : 1)).map(({ value }) => value);
    },
    artefact: (name) => artefactPath(folder, manifest, name),
    wants: (id) => !manifest.skipped.includes(id),
    estimate: estimatorOn(index),
    tabulate: (contrast) => tabulate(index, checkContrast(contrast), manifest.model.id),
    async judge(contrast) {
      const [stated] = claimsIn(checkContrast({ ...contrast, by: undefined }));
      if (!stated)
        throw new UsageError(`The contrast ${contrast.id} compares nothing, so it needs a statement.`);
      judged.add(stated.id);
      await pause(options.signal);
      return judge(index, { ...stated, primary: false }, { ...context, level: 0.95 }, claims);
    },
    pause: () => pause(options.signal),
    claims,
  };
  return context;
}

/** A claim's coverage. If the run stops when it is decided, this counts as a look at it. */
function levelOf({ looks, sizes }: Manifest, index: TrialIndex, claim: Stated, primaries: number): number {
  const family = claim.primary ? primaries : 1;
  const [taken, size] = [looks?.[claim.id], sizes?.[claim.id]];
  if (!taken || !size) return correctedLevel(family);
  const items = itemsOf(claim, (filter) => index.select(filter));
  if (items > (taken.at(-1) ?? 0)) taken.push(items);
  return levelAt(family, taken, items, size.items);
}

/** The declared claims with their verdicts, and the study's own tables, figures and claims. */
async function findings(
  held: Held,
  index: TrialIndex,
  declared: Stated[],
  primaries: number,
): Promise<[Claim[], Analysis]> {
  const { study, manifest } = held;
  const [claims, judged] = [[] as Claim[], new Set<string>()];
  const context = contextOf(held, index, claims, judged);
  for (const stated of declared.filter(({ id }) => context.wants(id))) {
    await context.pause();
    const level = levelOf(manifest, index, stated, primaries);
    claims.push(await judge(index, stated, { ...context, level }, claims));
  }
  await context.pause();
  const own = checkAnalysis(await study.analyse?.({ ...context, claims: structuredClone(claims) }));
  // A claim that was worked out by hand is held to the rule on steering too.
  const controlled = (claim: Claim) =>
    judged.has(claim.id)
      ? claim
      : withoutControl(claim, faultOfSteering(steeringIn(index.select(claim.filter ?? {}))));
  return [claims, { ...own, claims: own.claims.map(controlled) }];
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

async function analysisOf(held: Held, index: TrialIndex): Promise<Analysis> {
  const { study, manifest, options } = held;
  const model = manifest.model.id;
  const wanted = ({ id }: { id: string }) => !manifest.skipped.includes(id);
  const contrasts = contrastsOf(study, manifest.settings);
  const declared = contrasts.flatMap(claimsIn);
  const conditions = conditionsOf(index, declared.filter(wanted), model);

  // Skipped claims count too, so that running claims one at a time does not narrow their intervals.
  const primariesIn = (all: { primary: boolean }[]) => all.filter(({ primary }) => primary).length;
  const primaries = primariesIn(declared);
  let [judged, own] = await findings(held, index, declared, primaries);
  if (primaries && primariesIn(own.claims)) {
    [judged, own] = await findings(held, index, declared, primaries + primariesIn(own.claims));
  }

  const shown = [];
  for (const contrast of contrasts.filter(({ table, figure }) => table ?? figure)) {
    await pause(options.signal);
    shown.push({ contrast, ...tabulate(index, contrast, model) });
  }
  const found = declared.filter(wanted).map((stated, i) => ({ stated, claim: judged[i] }));
  const overview = contrastFigures(found, model);
  const tables = [
    ...own.tables,
    ...shown.flatMap(({ contrast, table }) => (contrast.table ? table : [])),
  ].filter(wanted);
  if (found.length) tables.push(contrastTable(found, model));
  if (!tables.some(({ id }) => id === conditions.table.id)) tables.push(conditions.table);
  const figures = [...own.figures, ...shown.flatMap(({ figure }) => figure ?? [])].filter(wanted);
  figures.push(...overview.map(({ figure }) => figure));

  const exists = (id: string) => [...tables, ...figures].some((output) => output.id === id);
  const linked = [...own.claims.filter(wanted), ...judged].map((claim) => {
    const drawn = overview.flatMap(({ figure, claims }) => (claims.includes(claim) ? figure.id : []));
    const evidence = judged.includes(claim)
      ? [`claim-${claim.id}`, ...(claim.evidence ?? []), "contrasts", ...drawn]
      : claim.evidence;
    return { ...claim, evidence: evidence && [...new Set(evidence)].filter(exists) };
  });
  const { claims, notes } = disclosed(held, declared, linked);
  const { answer } = own;
  return {
    tables,
    figures,
    claims,
    answer,
    notes: [...own.notes, ...notes, ...runNotes(manifest, conditions.ungraded)],
  };
}

/** Derives tables, figures and claims from the stored trials and grades, and stores them. */
export async function analyse(held: Held): Promise<void> {
  const { study, folder, manifest, lock, options } = held;
  manifest.plan = storedPlan(study, folder, manifest);
  const index = await TrialIndex.open(folder, options.signal);
  const analysis = await unlessStuck(analysisOf(held, index), "The analysis").finally(() => index.close());
  await pause(options.signal);
  lock.check();
  storeAnalysis(folder, analysis);
  storeJson(join(folder, FILES.manifest), Object.assign(manifest, { analysed: true, contrasts: undefined }));
}

import { join } from "node:path";
import { UsageError } from "../formats/errors";
import { hashValue } from "../formats/hash";
import { readJson } from "../formats/json";
import { packagePath } from "../formats/paths";
import { analyse } from "./analyse";
import { claimsOf } from "./claims/declared";
import { itemsOf } from "./claims/looks";
import { lockedPlan, storedPlan } from "./claims/locked";
import { trialsOf } from "./claims/terms";
import { ControlWatch } from "./control-watch";
import { checkStudy } from "./define";
import { gradeExport } from "./export";
import { beforeRunning } from "./filter";
import { countTrials, FILES, FORMAT, readManifest, readStudy, store, storeJson } from "./folder";
import { generate, prepare } from "./generate";
import { grade } from "./grade";
import { readLines } from "./lines";
import { lockFolder } from "./lock";
import type { AnalyseOptions, StudyOptions } from "./options";
import { chosenOutputs } from "./outputs";
import { checkRunFolder, readRequest, readStanding, type Request, type Standing } from "./resume";
import { resolveSettings, withNewDefaults } from "./settings";
import { sourceOf, trialCodeOf } from "./source";
import type { Item, Manifest, StoredStudy, Study } from "./types";
import { primariesOf, runUntilDecided } from "./until-decided";

function sizesOf({ claims, plan }: Request): Manifest["sizes"] {
  return Object.fromEntries(
    claims.map((claim) => {
      const trials = plan.select(beforeRunning(trialsOf(claim))).length;
      return [claim.id, { items: itemsOf(claim, plan.select), trials }];
    }),
  );
}

function manifestFor(request: Request, standing: Standing): Manifest {
  const { study, options, folder, settings, plan } = request;
  const { previous, counts, skipped } = standing;
  const { name, title = name, description, version = 1 } = study;
  const itemsHash = hashValue([...plan.items.values()]);
  const sizes = sizesOf(request);
  const locked = previous && counts.ok ? storedPlan(study, folder, previous) : undefined;
  return {
    format: FORMAT,
    study: { name, title, description, version },
    source: sourceOf(study)?.name,
    library: (readJson(packagePath("package.json")) as { version: string }).version,
    model: options.model.info,
    profile: options.profile ?? "quick",
    settings,
    design: { cells: plan.cells, items: plan.items.size, trials: plan.trials.size, itemsHash },
    plan: lockedPlan(study, standing.unseen, { settings, sizes }, locked),
    sizes,
    looks: previous?.looks,
    restored: previous?.restored,
    artefacts: previous?.artefacts ?? {},
    // It names the code that wrote the trials, so a run that adds none leaves it.
    code:
      previous && !standing.pending.length && !options.keepTrials
        ? previous.code
        : { ...trialCodeOf(study), grade: previous?.code.grade },
    sampling: previous?.sampling,
    quoted: typeof study.quoted === "function" ? study.quoted(settings) : study.quoted,
    counts: { ...counts },
    analysed: false,
    skipped,
    timing: previous?.timing ?? { seconds: 0, trials: 0 },
    created: previous?.created ?? new Date().toISOString(),
  };
}

/** The design's items, and any others that stored trials were run on. */
async function storeItems({ folder, plan }: Request, { used }: Standing): Promise<void> {
  const path = join(folder, FILES.items);
  const items = [...plan.items.values()];
  for await (const item of readLines<Item>(path))
    if (used.has(item.id) && !plan.items.has(item.id)) items.push(item);
  store(path, items.map((item) => `${JSON.stringify(item)}\n`).join(""));
}

/** Refuses what is wrong whatever the model, so that a slip is not found only after a download. */
export function checkRequest(study: Study, options: Partial<Omit<StudyOptions, "model">>): void {
  checkStudy(study);
  if (options.out) checkRunFolder(options.out);
  const settings = resolveSettings(study, options.profile, options.config);
  const chosen = chosenOutputs(study, settings, options.only);
  if (options.untilDecided) primariesOf(study.name, claimsOf(study, settings), chosen);
  else if (options.budget)
    throw new UsageError("A budget is for a run that goes on until decided (--until-decided).");
}

/**
 * Runs the trials that the folder lacks, grades them and stores the analysis. After a stop of any kind, the
 * same call carries on. An abort rejects with the signal's reason. A pilot runs a few items of each primary claim.
 */
export async function runStudy(study: Study, options: StudyOptions, isPilot = false): Promise<StoredStudy> {
  options.signal?.throwIfAborted();
  await options.model?.connect?.(options.signal);
  const request = await readRequest(study, options);
  const { folder } = request;
  const lock = await lockFolder(folder);
  try {
    const standing = await readStanding(request);
    const manifest = manifestFor(request, standing);
    storeJson(join(folder, FILES.manifest), manifest);
    await storeItems(request, standing);
    const writer = {
      ...request,
      ...standing,
      lock,
      manifest,
      controls: new ControlWatch(request, options.onWarning),
    };
    if (options.untilDecided) await runUntilDecided(writer, isPilot);
    else {
      if (standing.pending.length) await generate(writer, await prepare(writer, standing.pending));
      await grade(writer);
      await analyse(writer);
    }
    return readStudy(folder);
  } finally {
    lock.release();
  }
}

/** Grades and analyses what a study's folder holds, with the stored settings and without its model. */
export async function analyseStudy(
  study: Study,
  folder: string,
  options: AnalyseOptions = {},
): Promise<StoredStudy> {
  checkStudy(study);
  const { name, version } = readStudy(folder).manifest.study;
  if (name !== study.name || version !== (study.version ?? 1)) {
    const given = `${study.name} version ${study.version ?? 1}`;
    throw new UsageError(
      `${folder} holds ${name} version ${version}, not ${given}. Its stored analysis still opens, without --reanalyse.`,
    );
  }
  const lock = await lockFolder(folder);
  try {
    const manifest = readManifest(folder) as Manifest;
    manifest.settings = withNewDefaults(study, manifest.settings);
    const held = { study, folder, manifest, lock, options };
    if (manifest.exported) await gradeExport(held);
    else {
      manifest.counts = countTrials(folder);
      await grade(held);
    }
    await analyse(held);
    return readStudy(folder);
  } finally {
    lock.release();
  }
}

import { join } from "node:path";
import { UsageError } from "../formats/errors";
import { hashValue } from "../formats/hash";
import { readJson } from "../formats/json";
import { packagePath } from "../formats/paths";
import { analyse } from "./analyse";
import { lockedPlan, storedPlan } from "./claims/locked";
import { trialsOf } from "./claims/terms";
import { checkStudy } from "./define";
import { checkExport } from "./export";
import { beforeRunning } from "./filter";
import { countTrials, FILES, FORMAT, readManifest, readStudy, readTrials, store, storeJson } from "./folder";
import { generate, type Writer } from "./generate";
import { grade } from "./grade";
import { lockFolder } from "./lock";
import type { AnalyseOptions, StudyOptions } from "./options";
import { chosenOutputs } from "./outputs";
import { checkRunFolder, readRequest, readStanding, type Request, type Standing } from "./resume";
import { resolveSettings, withNewDefaults } from "./settings";
import { sourceOf, trialHash } from "./source";
import type { Manifest, StoredStudy, Study } from "./types";

function sizesOf({ claims, plan }: Request): Manifest["sizes"] {
  return Object.fromEntries(
    claims.map((claim) => {
      const trials = plan.select(beforeRunning(trialsOf(claim)));
      return [claim.id, { items: new Set(trials.map(({ item }) => item)).size, trials: trials.length }];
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
    artefacts: previous?.artefacts ?? {},
    code: { trial: trialHash(study), file: sourceOf(study)?.hash, grade: previous?.code.grade },
    counts: { ...counts },
    analysed: false,
    skipped,
    timing: previous?.timing ?? { seconds: 0, trials: 0 },
    created: previous?.created ?? new Date().toISOString(),
  };
}

async function generateAndCount(writer: Writer): Promise<void> {
  const save = () => {
    writer.lock.check();
    storeJson(join(writer.folder, FILES.manifest), writer.manifest);
  };
  try {
    await generate(writer);
  } catch (error) {
    try {
      save();
    } catch {
      // The first error is the one to tell, and the next start counts the trials again.
    }
    throw error;
  }
  save();
}

async function refuseIfAllFailed({ study, folder, manifest }: Writer): Promise<void> {
  if (manifest.counts.ok || !manifest.counts.failed) return;
  for await (const { error } of readTrials(folder, { status: "failed" })) {
    throw new Error(`Every trial of ${study.name} failed, and the next run will try them again: ${error}`);
  }
}

/** Refuses what is wrong whatever the model, so that a slip is not found only after a download. */
export function checkRequest(
  study: Study,
  options: Partial<Pick<StudyOptions, "profile" | "config" | "only" | "out">>,
): void {
  checkStudy(study);
  if (options.out) checkRunFolder(options.out);
  chosenOutputs(study, resolveSettings(study, options.profile, options.config), options.only);
}

/**
 * Runs the trials that the folder lacks, grades them and stores the analysis. After a stop of any kind, the
 * same call carries on. An abort rejects with the signal's reason.
 */
export async function runStudy(study: Study, options: StudyOptions): Promise<StoredStudy> {
  options.signal?.throwIfAborted();
  const request = await readRequest(study, options);
  const { folder, plan } = request;
  const lock = await lockFolder(folder);
  try {
    const standing = await readStanding(request);
    const manifest = manifestFor(request, standing);
    if (standing.counts.ok && standing.previous?.code.file !== manifest.code.file && manifest.source) {
      const advice = "If the change affects them, use another folder (--out).";
      options.onWarning?.(`${manifest.source} has changed, and the stored trials are kept. ${advice}`);
    }
    storeJson(join(folder, FILES.manifest), manifest);
    store(
      join(folder, FILES.items),
      [...plan.items.values()].map((item) => `${JSON.stringify(item)}\n`).join(""),
    );
    const writer = { ...request, ...standing, lock, manifest };
    if (standing.pending.length) await generateAndCount(writer);
    await refuseIfAllFailed(writer);
    await grade(writer);
    await analyse(writer);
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
    if (manifest.exported) await checkExport(held);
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

/** What a start finds in its folder, and whether it may carry on there. Nothing here writes. */
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { UsageError } from "../formats/errors";
import { hashValue } from "../formats/hash";
import type { ModelInfo } from "../model/types";
import { checkAgainstDesign, claimsOf } from "./claims/declared";
import type { Stated } from "./claims/rows";
import { trialsOf } from "./claims/terms";
import { checkStudy } from "./define";
import { beforeRunning, matches } from "./filter";
import { COUNTED_AS, FILES, readManifest, studyFolders } from "./folder";
import { readLines } from "./lines";
import type { StudyOptions } from "./options";
import { chosenOutputs, heldBack, outputsOf } from "./outputs";
import { type Difference, describeDifferences, differences, plain } from "./plain";
import { type Plan, type PlannedTrial, planTrials } from "./plan";
import { resolveSettings, withNewDefaults } from "./settings";
import { isBuiltIn, trialCodeOf } from "./source";
import type { Item, Manifest, Study, Trial, Usage, Where } from "./types";

/** What a start has been asked to do. */
export interface Request {
  study: Study;
  options: StudyOptions;
  folder: string;
  settings: Record<string, unknown>;
  plan: Plan;
  claims: Stated[];
  /** The outputs named by `only`. */
  chosen: string[];
}

/** What is stored already, and what is left. */
export interface Standing {
  /** Missing if nothing is stored that new trials could be mixed with. */
  previous?: Manifest;
  counts: Manifest["counts"];
  usage: Usage;
  /** The claims none of whose trials has given a result. */
  unseen: Stated[];
  /** The status of each stored trial, by id. */
  stored: Map<string, Trial["status"]>;
  /** The items that stored trials and prefixes were run on. */
  used: Set<string>;
  /** The number of trials asked for, stored or not. */
  selected: number;
  pending: PlannedTrial[];
  /** The outputs whose trials this start will not complete. */
  skipped: string[];
}

/** Refuses a folder that no run may write to. */
export function checkRunFolder(out: string): void {
  if (studyFolders(out).some((folder) => readManifest(folder)?.exported)) {
    throw new UsageError(
      `${out} is an export, which can be reported on but not run. Use another folder (--out), or restore it: see docs/run-folder.md.`,
    );
  }
  if (readManifest(out)) throw new UsageError(`${out} is one study's folder. Give the run folder above it.`);
}

/** Checks a request and lists its trials. */
export async function readRequest(study: Study, options: StudyOptions): Promise<Request> {
  checkStudy(study);
  const { model, out, profile, config, only, concurrency = 1 } = options;
  if (!model?.info) throw new UsageError("A study needs a model, such as loadModel gives.");
  if (typeof out !== "string" || !out) throw new UsageError("A study needs a run folder as `out`.");
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new UsageError(`concurrency must be a whole number from 1, not ${concurrency}.`);
  }
  checkRunFolder(out);
  checkOneModel(study, options);
  const settings = resolveSettings(study, profile, config);
  const chosen = chosenOutputs(study, settings, only);
  const plan = await planTrials(study, settings, model.info);
  const claims = claimsOf(study, settings);
  for (const claim of claims) checkAgainstDesign(claim, plan, options.onWarning);
  return { study, options, folder: resolve(out, study.name), settings, plan, claims, chosen };
}

function refuse(folder: string, why: string): UsageError {
  return new UsageError(`${folder} ${why}. Undo the change, or use another folder (--out).`);
}

function modelChanges(before: ModelInfo, after: ModelInfo): Difference[] {
  const identity = ({ id, revision, precision, device }: ModelInfo) => ({ id, revision, precision, device });
  // An older run, or a server that has not been asked yet, has less to compare.
  const marks = differences(before.fingerprint ?? {}, after.fingerprint ?? {}, "model");
  const isKnown = (mark: Difference) =>
    mark.path === "model.body"
      ? before.fingerprint && after.fingerprint
      : mark.before !== undefined && mark.after !== undefined;
  return [...differences(identity(before), identity(after), "model"), ...marks.filter(isKnown)];
}

/** The changed settings that `keys`, or the settings nested in them, do not cover. */
function changesOutside(changes: Difference[], keys: readonly string[]): Difference[] {
  return changes.filter(({ path }) => !keys.some((key) => path === key || path.startsWith(`${key}.`)));
}

/** Stored settings, without those that one of our own studies has lost since. */
function settingsLeft(study: Study, stored: Manifest["settings"]): Manifest["settings"] {
  try {
    return isBuiltIn(study) ? plain(study.settings?.parse(stored), "The settings") : stored;
  } catch {
    return stored;
  }
}

/** A stored trial that the design no longer has. Our own studies may have dropped conditions since it was run. */
async function strayOf(
  { study, options }: Request,
  previous: Manifest,
  strays: PlannedTrial[],
): Promise<PlannedTrial | undefined> {
  if (!strays.length || !isBuiltIn(study)) return strays[0];
  const before = await planTrials(study, previous.settings, options.model.info);
  return strays.find(({ id }) => before.trials.has(id));
}

/**
 * What a stored hash does not cover, as in a folder from an older release, cannot be compared. The rest of the
 * study's file holds its analysis too, so a change there matters only if trials are to be added.
 */
function checkSameCode({ study, options, folder }: Request, { code }: Manifest, adding: boolean): void {
  const changed = (what: string) =>
    new UsageError(
      `${what} has changed since ${folder} was run. Use another folder (--out), or add --keep-trials if the stored trials still stand.`,
    );
  const now = trialCodeOf(study);
  const names = {
    trial: "The code of the trial",
    prepare: "The code of prepare",
    imports: "A file that the study imports",
    ...(adding && { file: "The study's file" }),
  };
  for (const [key, name] of Object.entries(names) as [keyof typeof names, string][]) {
    if (code[key] !== undefined && now[key] !== undefined && code[key] !== now[key]) throw changed(name);
  }
  // In 0.1.0, which stored no hash of `prepare`, a model thought unless it was told not to.
  if (adding && !code.prepare && options.model.info.capabilities.includes("thinking"))
    throw changed("Whether a model thinks by default");
}

function checkSameRun({ study, options, folder, settings }: Request, previous: Manifest): void {
  const { extendable = ["items", "repeats"], gradingSettings = [], version = 1 } = study;
  const changes = [
    ...modelChanges(previous.model, options.model.info),
    ...differences(previous.study.version, version, "the study's version"),
    ...changesOutside(differences(previous.settings, settings), [...extendable, ...gradingSettings]),
  ];
  if (changes.length) throw refuse(folder, `was run with other settings: ${describeDifferences(changes)}`);
}

async function checkSameItems({ folder, plan }: Request, used: Set<string>): Promise<void> {
  for await (const item of readLines<Item>(join(folder, FILES.items))) {
    const now = plan.items.get(item.id);
    const changes = now && used.has(item.id) ? differences(item, now) : [];
    if (changes.length) throw refuse(folder, `has another item ${item.id}: ${describeDifferences(changes)}`);
  }
}

/** A run restored from an export has only its items' hash to compare. */
async function checkRestoredItems({ study, options, folder }: Request, previous: Manifest): Promise<void> {
  if (existsSync(join(folder, FILES.items))) return;
  const { items } = await planTrials(study, previous.settings, options.model.info);
  if (hashValue([...items.values()]) !== previous.design.itemsHash)
    throw refuse(folder, "was run on other items than its settings now give");
}

/** Refuses trials of an item whose shared start an export left out: they would not pair with its others. */
export function checkStartsKept(folder: string, { restored }: Manifest, pending: PlannedTrial[]): void {
  const lost = new Set(restored?.lostPrefixes);
  const unpaired = pending.find(({ item }) => lost.has(item));
  if (unpaired) {
    throw new UsageError(
      `${folder} was restored without the start that the trials of ${unpaired.item} share, so that item can get no more of them. Add only new items, or export with --keep shared.`,
    );
  }
}

function checkOneModel(study: Study, options: StudyOptions): void {
  for (const other of studyFolders(options.out).filter((path) => basename(path) !== study.name)) {
    const changes = modelChanges((readManifest(other) as Manifest).model, options.model.info);
    if (changes.length)
      throw refuse(options.out, `holds another model's run: ${describeDifferences(changes)}`);
  }
}

/** Reads the folder, and refuses with the difference if its trials could not be mixed with the new ones. */
export async function readStanding(request: Request): Promise<Standing> {
  const { study, options, folder, settings, plan, chosen } = request;
  const manifest = readManifest(folder);
  if (manifest) manifest.settings = settingsLeft(study, withNewDefaults(study, manifest.settings));
  const counts = { ok: 0, failed: 0, notTestable: 0 };
  const usage = { promptTokens: 0, replyTokens: 0 };
  const stored = new Map<string, Trial["status"]>();
  const used = new Set<string>();
  const strays: PlannedTrial[] = [];
  for await (const trial of readLines<Trial>(join(folder, FILES.trials))) {
    if (!manifest) throw new UsageError(`${folder} has trials but no ${FILES.manifest}. Use another folder.`);
    if (stored.has(trial.id))
      throw new Error(`${join(folder, FILES.trials)} has the trial ${trial.id} twice.`);
    stored.set(trial.id, trial.status);
    used.add(trial.item);
    counts[COUNTED_AS[trial.status]]++;
    usage.promptTokens += trial.usage.promptTokens;
    usage.replyTokens += trial.usage.replyTokens;
    if (!plan.trials.has(trial.id))
      strays.push({ id: trial.id, item: trial.item, cell: trial.cell, repeat: trial.repeat });
  }
  for await (const { item } of readLines<{ id: string; item: string }>(join(folder, FILES.shared)))
    used.add(item);

  const previous = used.size || Object.keys(manifest?.artefacts ?? {}).length ? manifest : undefined;
  if (previous) {
    checkSameRun(request, previous);
    const stray = await strayOf(request, previous, strays);
    if (stray) {
      const example = `item ${stray.item}, cell ${JSON.stringify(stray.cell)}, repeat ${stray.repeat}`;
      const changes = describeDifferences(differences(previous.settings, settings));
      throw refuse(
        folder,
        `has trials that the design no longer has, such as ${example}${changes && `: ${changes}`}`,
      );
    }
    await checkSameItems(request, used);
  }

  // Trying until a trial succeeds would bias the results, so it takes asking. With no results it cannot.
  // A trial that a server could not serve may run once the server has been set up for it.
  const isRetried = ({ id, lacks }: PlannedTrial) =>
    stored.get(id) === "failed"
      ? options.retryFailed || counts.ok === 0
      : stored.get(id) === "not-testable" && options.retryFailed && !lacks;
  const outputs = chosen.length ? outputsOf(study, settings, plan) : new Map<string, Where[]>();
  const filters = chosen.map((id) => outputs.get(id) ?? []);
  const isChosen = (trial: PlannedTrial) =>
    !chosen.length || filters.some((filter) => matches(trial, filter));
  const all = [...plan.trials.values()];
  const open = all.filter((trial) => !stored.has(trial.id) || isRetried(trial));
  const isHad = (trial: PlannedTrial) => stored.has(trial.id) || isChosen(trial);
  const skipped = chosen.length ? heldBack(plan, outputs, isHad, Boolean(previous?.looks)) : [];
  const [selected, pending] = [all.filter(isChosen).length, open.filter(isChosen)];
  if (previous?.restored) {
    await checkRestoredItems(request, previous);
    // A run until decided never reaches most of what is pending, and checks each round's own trials.
    if (!options.untilDecided) checkStartsKept(folder, previous, pending);
  }
  if (previous && counts.ok && !options.keepTrials) checkSameCode(request, previous, pending.length > 0);
  const unseen = request.claims.filter(
    (claim) => !plan.select(beforeRunning(trialsOf(claim))).some(({ id }) => stored.get(id) === "ok"),
  );
  return {
    previous,
    counts,
    usage,
    unseen,
    stored,
    used,
    selected,
    pending,
    skipped,
  };
}

/** A finished run, compressed and without its items, for committing or sharing. */
import { createWriteStream, cpSync, existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { join, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { createFolderAtomic, rename } from "../formats/atomic";
import { UsageError } from "../formats/errors";
import { isRecord } from "../formats/values";
import { storeAnalysis } from "./analysis-file";
import { artefactPath, checkedArtefact, LITTER } from "./artefacts";
import { matches } from "./filter";
import { FILES, readManifest, readRun, readTrials, storeJson } from "./folder";
import { grade, type Held } from "./grade";
import { readLines } from "./lines";
import { dropField, textsOf, withoutQuotes } from "./redact";
import type { SharedPrefix } from "./shared-prefixes";
import { gradeHash } from "./source";
import type { Item, Quoted, StoredStudy, Trial } from "./types";

export interface ExportOptions {
  /** Artefacts to leave out, by name. */
  omit?: readonly string[];
  /** Fields to leave out of every trial's result. */
  drop?: readonly string[];
  /** What may hold other people's text and is to be kept all the same: "items", "shared" prefixes, "quoted" fields. */
  keep?: readonly string[];
}

const KEEPABLE = ["items", "shared", "quoted"] as const;

/** The byte of a gzip header that names the system, and its value for "unknown" (RFC 1952). */
const GZIP_SYSTEM = { offset: 9, unknown: 255 };

async function pack(from: string, to: string, edit?: (trial: Trial) => void): Promise<void> {
  async function* lines(): AsyncGenerator<string> {
    for await (const record of readLines<Trial>(from)) {
      edit?.(record);
      yield `${JSON.stringify(record)}\n`;
    }
  }
  await pipeline(lines, createGzip({ level: 9 }), createWriteStream(to));
  const file = await open(to, "r+");
  await file.write(Uint8Array.of(GZIP_SYSTEM.unknown), 0, 1, GZIP_SYSTEM.offset).finally(() => file.close());
}

/** Takes other people's text out of a trial, and enters in `dropped` each field that it has removed. */
async function editorFor(
  { folder, manifest }: StoredStudy,
  { drop, keep }: Required<ExportOptions>,
  dropped: Set<string>,
): Promise<(trial: Trial) => void> {
  const fields: Quoted[] = keep.includes("quoted")
    ? [...drop]
    : [...drop, "quoted", ...(manifest.quoted ?? [])];
  const texts = new Map<string, string[]>();
  if (!manifest.quoted && !keep.includes("quoted") && !keep.includes("items")) {
    for await (const item of readLines<Item>(join(folder, FILES.items))) texts.set(item.id, textsOf(item));
  }
  return (trial) => {
    for (const field of fields) {
      const { path, where } = typeof field === "string" ? { path: field, where: {} } : field;
      if (matches(trial, where) && dropField(trial.result, path.replaceAll("[]", "").split(".")))
        dropped.add(path);
    }
    const own = texts.get(trial.item) ?? [];
    if (own.length) Object.assign(trial, withoutQuotes({ result: trial.result, error: trial.error }, own));
  };
}

async function copyStudy(study: StoredStudy, to: string, options: Required<ExportOptions>): Promise<void> {
  const { folder, manifest } = study;
  const filter = (path: string) => !LITTER.test(path.split(sep).join("/"));
  const copy = (from: string, target: string) => cpSync(from, target, { recursive: true, filter });
  const dropped = new Set([...options.drop, ...(manifest.restored?.dropped ?? [])]);
  const edit = await editorFor(study, options, dropped);
  const kept = (["items", "shared"] as const).filter((name) => options.keep.includes(name));
  for (const name of [FILES.trials, FILES.grades, ...kept.map((name) => FILES[name])]) {
    if (!existsSync(join(folder, name))) continue;
    await pack(join(folder, name), join(to, `${name}.gz`), name === FILES.trials ? edit : undefined);
  }
  const names = Object.keys(manifest.artefacts);
  const omitted = names.filter((name) => options.omit.includes(name));
  for (const name of names.filter((name) => !omitted.includes(name))) {
    copy(
      (await checkedArtefact(folder, manifest, name)) as string,
      artefactPath(to, manifest, name) as string,
    );
  }
  if (existsSync(join(folder, FILES.amendments)))
    copy(join(folder, FILES.amendments), join(to, FILES.amendments));
  const lost = new Set(manifest.restored?.lostPrefixes);
  if (!kept.includes("shared"))
    for await (const { item } of readLines<SharedPrefix>(join(folder, FILES.shared))) lost.add(item);
  // A server's address is its owner's business.
  const { fingerprint } = manifest.model;
  const model = { ...manifest.model, fingerprint: fingerprint && { ...fingerprint, server: undefined } };
  storeJson(join(to, FILES.manifest), {
    ...manifest,
    model,
    restored: undefined,
    exported: {
      omitted,
      dropped: [...dropped].sort(),
      lostPrefixes: lost.size ? [...lost].sort() : undefined,
    },
  });
  storeAnalysis(to, study);
}

/** A misspelt name would publish what was meant to be left out. */
async function checkNames(
  studies: StoredStudy[],
  { omit, drop, keep }: Required<ExportOptions>,
): Promise<void> {
  const artefacts = new Set(studies.flatMap(({ manifest }) => Object.keys(manifest.artefacts)));
  const fields = new Set<string>();
  for (const study of drop.length ? studies : []) {
    for await (const { result } of study.trials()) {
      if (isRecord(result)) for (const field of Object.keys(result)) fields.add(field);
    }
  }
  const check = (kind: string, given: readonly string[], known: Set<string>) => {
    const unknown = given.find((name) => !known.has(name));
    if (unknown === undefined) return;
    throw new UsageError(`The run has no ${kind} ${unknown}. It has: ${[...known].join(", ") || "none"}.`);
  };
  check("artefact", omit, artefacts);
  check("result field", drop, fields);
  check("part to keep named", keep, new Set(KEEPABLE));
}

function checkEnds({ folder, manifest }: StoredStudy, target: string): void {
  if (manifest.exported) throw new UsageError(`${folder} is an export already.`);
  if (!manifest.analysed) throw new UsageError(`${folder} has not been analysed. Finish its run first.`);
  const found = statSync(target, { throwIfNoEntry: false });
  if (found && !(found.isDirectory() && (!readdirSync(target).length || readManifest(target)?.exported))) {
    throw new UsageError(`${target} exists and is not an export, so it is not replaced.`);
  }
}

/** Exports each study of a run folder into `dest`, and gives the new folders. */
export async function exportRun(
  runDir: string,
  dest: string,
  { omit = [], drop = [], keep = [] }: ExportOptions = {},
): Promise<string[]> {
  const studies = readRun(runDir);
  if (readManifest(dest)) throw new UsageError(`${dest} is one study's folder. Give the folder above it.`);
  const targets = studies.map(({ name }) => join(dest, name));
  for (const [index, study] of studies.entries()) checkEnds(study, targets[index]);
  await checkNames(studies, { omit, drop, keep });
  for (const [index, study] of studies.entries()) {
    // An earlier export stays until the new one is whole.
    await createFolderAtomic(targets[index], async (draft) => {
      await copyStudy(study, draft, { omit, drop, keep });
      rmSync(targets[index], { recursive: true, force: true });
    });
  }
  return targets;
}

async function regradeExport(held: Held): Promise<void> {
  const { folder, manifest } = held;
  if (!existsSync(join(folder, `${FILES.items}.gz`)) || manifest.exported?.dropped.length) {
    throw new UsageError(`${folder} is an export, which lacks the items or the text that grading needs.`);
  }
  await grade(held);
  const path = join(folder, FILES.grades);
  if (!existsSync(path)) return;
  await pack(path, `${path}.draft`);
  rename(`${path}.draft`, `${path}.gz`);
  rmSync(path);
}

/** An export keeps its grades unless asked, and its trials and grades must all be there. */
export async function gradeExport(held: Held): Promise<void> {
  const { study, folder, manifest, options } = held;
  if (options.regrade) await regradeExport(held);
  const { ok, failed, notTestable } = manifest.counts;
  let whole = 0;
  for await (const { status, grade, gradeError } of readTrials(folder)) {
    if (status !== "ok" || manifest.code.grade === undefined || (grade ?? gradeError) !== undefined) whole++;
  }
  if (whole !== ok + failed + notTestable) {
    throw new UsageError(
      `${folder} is incomplete: it holds ${whole} of its ${ok + failed + notTestable} trials with their grades.`,
    );
  }
  if (manifest.code.grade !== undefined && manifest.code.grade !== gradeHash(study, manifest.settings)) {
    options.onWarning?.(
      `The code of ${study.name} has changed since ${folder} was graded. The stored grades are used.`,
    );
  }
}

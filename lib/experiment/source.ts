import { readFileSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Jiti } from "jiti" with { "resolution-mode": "import" };
import { messageOf, UsageError } from "../formats/errors";
import { hashValue } from "../formats/hash";
import { checkStudy } from "./define";
import { valueAt } from "./filter";
import type { Manifest, Study } from "./types";

/** The file that a study was loaded from. */
export interface Source {
  name: string;
  hash: string;
  /** The hash of the files that it imports by a relative path, and that those import. */
  imports: string;
}

const sources = new WeakMap<Study, Source>();
const builtIn = new WeakSet<Study>();
const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?\/[^"']*)["']/g;
const NO_IMPORTS = hashValue([]).slice(0, 16);

const hashText = (text: string) => hashValue(text.replace(/\r\n/g, "\n")).slice(0, 16);

function hashImports(path: string, jiti: Jiti): string {
  const files = new Set([path]);
  const hashes: string[] = [];
  for (const file of files) {
    const code = readFileSync(file, "utf8");
    if (file !== path) hashes.push(hashText(code));
    for (const [, name] of code.matchAll(RELATIVE_IMPORT)) {
      const found = jiti.esmResolve(name, { parentURL: pathToFileURL(file), try: true });
      if (found?.startsWith("file:")) files.add(fileURLToPath(found));
    }
  }
  return hashValue(hashes).slice(0, 16);
}

/** Hashes code so that formatting it again changes nothing. */
function hashCode(code: unknown): string {
  const tight = String(code).replace(/\s+/g, " ").replace(/'/g, '"');
  return hashValue(tight.replace(/ ?([^\w ]) ?/g, "$1").replace(/[,;](?=[)\]}])/g, "")).slice(0, 16);
}

/** The name and hash of the file that a study was loaded from. */
export function sourceOf(study: Study): Source | undefined {
  return sources.get(study);
}

/** Marks a study as one of ours. Its version, and not the text of its code, says when it has changed. */
export function asBuiltIn(study: Study): Study {
  builtIn.add(study);
  return study;
}

export function isBuiltIn(study: Study): boolean {
  return builtIn.has(study);
}

/** What a plan records of one of a study's functions. */
export function codeHash(study: Study, code: unknown): string {
  return `code ${isBuiltIn(study) ? `of version ${study.version ?? 1}` : hashCode(code)}`;
}

/** Hashes of the code that decides what a trial gives. */
export function trialCodeOf(study: Study): Omit<Manifest["code"], "grade"> {
  const { hash: file, imports } = sourceOf(study) ?? {};
  return { trial: hashCode(study.trial), prepare: hashCode(study.prepare), file, imports };
}

/** Changes when the grades may have: with the grader's code, the study's files or the grading settings. */
export function gradeHash(study: Study, settings: unknown): string {
  const read = (study.gradingSettings ?? []).map((path) => valueAt(settings, path));
  const { hash, imports = NO_IMPORTS } = sourceOf(study) ?? {};
  const code = [String(study.grade ?? study.grader), hash, read];
  return hashValue(imports === NO_IMPORTS ? code : [...code, imports]).slice(0, 16);
}

/**
 * Runs a TypeScript or JavaScript file and returns the study that it exports. `modules` are what its imports
 * of those names get, wherever the file lies.
 */
export async function importStudy(file: string, modules: Record<string, unknown>): Promise<Study> {
  const path = resolve(file);
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new UsageError(`${file}: no such file.`);
  const code = readFileSync(path, "utf8");
  const { createJiti } = await import("jiti");
  // Without caches nothing is written beside the file, and a notebook sees each edit.
  const jiti = createJiti(path, { virtualModules: modules, fsCache: false, moduleCache: false });
  let exported: Record<string, Study | undefined>;
  try {
    // Left to itself jiti hands plain JavaScript to Node, which would not find `modules`.
    const options = { filename: path, async: true, forceTranspile: true };
    exported = (await jiti.evalModule(code, options)) as typeof exported;
  } catch (error) {
    const cause = messageOf(error)
      .split("\nRequire stack")[0]
      .replace(/\s*\n\s*/g, " ");
    throw new UsageError(`${file} could not be loaded: ${cause}`, { cause: error });
  }
  const candidates = new Set([exported?.default ?? exported, ...Object.values(exported ?? {})]);
  const studies = [...candidates].filter((value) => typeof value?.trial === "function") as Study[];
  if (!studies.length || (studies.length > 1 && studies[0] !== (exported.default ?? exported))) {
    throw new UsageError(`${file} must export one study: export default defineStudy({ … })`);
  }
  const study = { ...studies[0] };
  checkStudy(study);
  sources.set(study, { name: basename(path), hash: hashText(code), imports: hashImports(path, jiti) });
  return study;
}

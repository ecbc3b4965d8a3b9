/** What must be the same on every machine, for a trial not to depend on where it ran. */
import { readFileSync, statSync } from "node:fs";
import { hashFile, hashValue, sha256 } from "../../formats/hash";
import { readJson } from "../../formats/json";
import { packagePath } from "../../formats/paths";
import type { ModelInfo } from "../../model/types";
import { listFiles } from "../artefacts";
import { differences, plain } from "../plain";
import { trialCodeOf } from "../source";
import type { Study } from "../types";

/** The parts of the package that a trial may run or read. */
const BUILD = { dist: /\.js$/, data: /^(?!results\/|report\/).*(?<!\.md)$/ };

const LARGEST_TEXT = 50e6;

/** Git may change line endings on checkout. */
function hashText(path: string): string {
  return sha256(readFileSync(path, "latin1").replaceAll("\r\n", "\n"));
}

function fileSize(path: string): number | undefined {
  try {
    const found = statSync(path);
    return found.isFile() ? found.size : undefined;
  } catch {
    return undefined;
  }
}

/** The version and a hash of the code and data, since two checkouts of one version may differ. */
function readBuild(): string {
  const { version, dependencies } = readJson(packagePath("package.json")) as Record<string, unknown>;
  const files: Record<string, string> = {};
  for (const [folder, wanted] of Object.entries(BUILD)) {
    for (const name of listFiles(packagePath(folder))) {
      if (wanted.test(name)) files[`${folder}/${name}`] = hashText(packagePath(folder, name));
    }
  }
  return `${String(version)}+${hashValue([dependencies, files]).slice(0, 12)}`;
}

let build: string | undefined;

/** The build is read once, so a process keeps the identity of the code that it has loaded. */
export function identityOf(study: Study, model: ModelInfo): Record<string, unknown> {
  const { trial, file, imports } = trialCodeOf(study);
  const code = { version: study.version ?? 1, file, imports, trial };
  return plain({ "affect-lab": (build ??= readBuild()), study: code, model }, "The model's info");
}

/** The hash of each file on this machine that a setting names, such as stimuli, by the setting's path. */
export async function namedFiles(value: unknown, path = "settings"): Promise<Record<string, string>> {
  if (typeof value === "string") {
    const size = fileSize(value);
    if (size === undefined) return {};
    return { [path]: size > LARGEST_TEXT ? await hashFile(value) : hashText(value) };
  }
  const files: Record<string, string> = {};
  for (const [key, part] of Object.entries(value ?? {})) {
    Object.assign(files, await namedFiles(part, `${path}.${key}`));
  }
  return files;
}

/** Throws, with the differences, unless the run's and the worker's values are the same. */
export function checkSame(inRun: unknown, onWorker: unknown): void {
  const show = (value: unknown) => JSON.stringify(value)?.slice(0, 70) ?? "not set";
  const found = differences(inRun, onWorker).map(
    ({ path, before, after }) => `${path} is ${show(before)} in the run and ${show(after)} on the worker`,
  );
  if (found.length) throw new Error(`${found.slice(0, 4).join("; ")}.`);
}

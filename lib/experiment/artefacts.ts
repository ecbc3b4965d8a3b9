import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { rename } from "../formats/atomic";
import { UsageError } from "../formats/errors";
import { hashFile, hashValue } from "../formats/hash";
import { checkName } from "./define";
import { FILES } from "./folder";
import type { Manifest } from "./types";

/** What file browsers leave in the folders that they show. */
export const LITTER = /(^|\/)(\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini|\.ipynb_checkpoints\/.*)$/;

/** The files in a folder and below it, but for litter, as relative paths with forward slashes. */
export function listFiles(folder: string): string[] {
  return (readdirSync(folder, { recursive: true }) as string[])
    .map((path) => path.split(sep).join("/"))
    .filter((name) => !LITTER.test(name) && statSync(join(folder, name)).isFile());
}

/** The hash that names an artefact. */
export async function hashFolder(folder: string): Promise<string> {
  const files: Record<string, string> = {};
  for (const name of listFiles(folder)) files[name] = await hashFile(join(folder, name));
  return hashValue(files);
}

/** The folder of a stored artefact. */
export function artefactPath(
  folder: string,
  { artefacts, exported }: Manifest,
  name: string,
): string | undefined {
  if (!Object.hasOwn(artefacts, name)) return undefined;
  if (exported?.omitted.includes(name)) {
    throw new UsageError(
      `The analysis needs the artefact ${name}, which was left out of the export ${folder}.`,
    );
  }
  return join(folder, FILES.artefacts, `${name}-${artefacts[name].slice(0, 12)}`);
}

/** The folder of a stored artefact, after checking its content against the manifest. */
export async function checkedArtefact(
  folder: string,
  manifest: Manifest,
  name: string,
): Promise<string | undefined> {
  const path = artefactPath(folder, manifest, name);
  if (path && !(existsSync(path) && (await hashFolder(path)) === manifest.artefacts[name])) {
    throw new Error(
      `${path} is missing or has changed since it was fitted. Restore it, or use a new folder.`,
    );
  }
  return path;
}

/** Has `fit` fill a draft folder, moves it to its place and enters it in `manifest`, which the caller saves. */
export async function fitArtefact(
  folder: string,
  manifest: Manifest,
  name: string,
  fit: (folder: string) => void | Promise<void>,
): Promise<string> {
  checkName(name, "An artefact's name");
  const draft = join(folder, FILES.artefacts, `${name}.draft`);
  const remove = (path: string) => rmSync(path, { recursive: true, force: true });
  try {
    remove(draft);
    mkdirSync(draft, { recursive: true });
    await fit(draft);
    const artefacts = { [name]: await hashFolder(draft) };
    const path = artefactPath(folder, { ...manifest, artefacts }, name) as string;
    remove(path);
    rename(draft, path);
    Object.assign(manifest.artefacts, artefacts);
    return path;
  } finally {
    remove(draft);
  }
}

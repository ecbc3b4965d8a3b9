/** Keeps a folder's generated files current, and tells them from the user's own by a list of their hashes. */
import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { writeFileAtomic } from "../../formats/atomic";
import { UsageError } from "../../formats/errors";
import { sha256 } from "../../formats/hash";
import { readJson } from "../../formats/json";
import { contentsOf, type Listing } from "./contents";
import { ALL_FORMATS, type Format } from "./formats";

/** By path within the folder, with `/` on every system. */
export type Files = Map<string, string | Uint8Array>;

const LIST = "generated.json";
const FORMAT = 1;

/** No part starts with a dot, so no path leads out of the folder. */
const listed = z.object({
  format: z.literal(FORMAT),
  files: z.record(z.string().regex(/^\w[\w.-]*(\/\w[\w.-]*)*$/), z.string()),
  sheets: z.array(z.custom<Listing>()).default([]),
});

/** Git may have changed a text file's line ends. */
function digest(path: string, content: string | Uint8Array): string {
  const bytes = Buffer.from(content);
  return sha256(/\.(png|pdf)$/.test(path) ? bytes : bytes.toString().replaceAll("\r\n", "\n")).slice(0, 16);
}

function readList(folder: string): Omit<z.output<typeof listed>, "format"> {
  if (statSync(folder, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(`${folder} is a file, not a folder.`);
  const path = join(folder, LIST);
  if (!existsSync(path)) return { files: {}, sheets: [] };
  const stored = readJson(path) as { format?: number } | null;
  const { data } = listed.safeParse(stored);
  if (data) return data;
  if (Number(stored?.format) > FORMAT)
    throw new UsageError(`${path} is from a newer version. Update affect-lab.`);
  throw new UsageError(`${path} is not a list of affect-lab's figures. Move it, or use another folder.`);
}

function removeWithEmptyFolders(folder: string, path: string): void {
  rmSync(join(folder, path));
  for (
    let above = dirname(path);
    above !== "." && !readdirSync(join(folder, above)).length;
    above = dirname(above)
  ) {
    rmdirSync(join(folder, above));
  }
}

/**
 * Writes the files that differ. In the folders that they lie in, it removes the files of an earlier call that are no
 * longer wanted and were not edited. A file in the way that is the user's own stops it before any change. With
 * `overwrite`, the whole folder is made to match. `sheets` are noted for the next call's index.
 */
export function syncFolder(
  folder: string,
  files: Files,
  { overwrite = false, sheets }: { overwrite?: boolean; sheets?: Listing[] } = {},
): void {
  const earlier = new Map(Object.entries(readList(folder).files));
  const found = (path: string) =>
    existsSync(join(folder, path)) ? digest(path, readFileSync(join(folder, path))) : undefined;
  const wanted = new Map([...files].map(([path, content]) => [path, digest(path, content)]));
  const changed = [...files].filter(([path]) => found(path) !== wanted.get(path));
  const own = changed
    .map(([path]) => path)
    .filter((path) => ![undefined, earlier.get(path)].includes(found(path)));
  if (own.length && !overwrite) {
    throw new UsageError(
      `In ${folder}, these were edited or not written by affect-lab: ${own.join(", ")}. Move them, or use another folder.`,
    );
  }
  const rewritten = new Set([...files.keys()].map((path) => dirname(path)));
  // First, because a new name may differ from an old one only in case.
  for (const [path, hash] of earlier) {
    if (files.has(path)) continue;
    if (!overwrite && !rewritten.has(dirname(path))) wanted.set(path, hash);
    else if (found(path) === hash) removeWithEmptyFolders(folder, path);
  }
  for (const [path, content] of files)
    if (found(path) !== wanted.get(path)) writeFileAtomic(join(folder, path), content);
  const list = {
    format: FORMAT,
    files: Object.fromEntries([...wanted].sort(([a], [b]) => (a < b ? -1 : 1))),
    sheets,
  };
  writeFileAtomic(join(folder, LIST), `${JSON.stringify(list, null, 1)}\n`);
}

/** The formats of the tables and figures that an earlier call left in a folder. */
export function formatsIn(folder: string): Format[] {
  const paths = Object.keys(readList(folder).files).filter(
    (path) => !path.endsWith("README.md") && existsSync(join(folder, path)),
  );
  return ALL_FORMATS.filter((format) => paths.some((path) => path.endsWith(`.${format}`)));
}

/** Adds some runs' files to a folder, with an index of them and of the other runs that are there. */
export function addSheets(folder: string, files: Files, added: Listing[], command: string): void {
  const placeOf = ({ study, name }: Listing) => `${study.name}/${name}`;
  const kept = readList(folder).sheets.filter((earlier) => {
    if (!existsSync(join(folder, placeOf(earlier)))) return false;
    const same = added.find((sheet) => placeOf(sheet) === placeOf(earlier));
    if (!same || same.model === earlier.model) return !same;
    throw new UsageError(
      `${join(folder, placeOf(same))} holds the files of ${earlier.model}, not of ${same.model}. Use another folder.`,
    );
  });
  const sheets = [...kept, ...added].map(({ study: { name, title }, ...sheet }) => {
    return { ...sheet, study: { name, title }, files: undefined };
  });
  syncFolder(folder, new Map(files).set("README.md", contentsOf(sheets, command)), { sheets });
}

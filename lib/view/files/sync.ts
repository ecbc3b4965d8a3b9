/** Keeps a folder's generated files current, and tells them from the user's own by a list of their hashes. */
import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { writeFileAtomic } from "../../formats/atomic";
import { UsageError } from "../../formats/errors";
import { sha256 } from "../../formats/hash";
import { readJson } from "../../formats/json";

/** By path within the folder, with `/` on every system. */
export type Files = Map<string, string | Uint8Array>;

const LIST = "generated.json";
const FORMAT = 1;

/** No part starts with a dot, so no path leads out of the folder. */
const listed = z.object({
  format: z.literal(FORMAT),
  files: z.record(z.string().regex(/^\w[\w.-]*(\/\w[\w.-]*)*$/), z.string()),
});

/** Git may have changed a text file's line ends. */
function digest(path: string, content: string | Uint8Array): string {
  const bytes = Buffer.from(content);
  return sha256(path.endsWith(".png") ? bytes : bytes.toString().replaceAll("\r\n", "\n")).slice(0, 16);
}

function readList(folder: string): Map<string, string> {
  const path = join(folder, LIST);
  if (!existsSync(path)) return new Map();
  const stored = readJson(path) as { format?: number } | null;
  const { data } = listed.safeParse(stored);
  if (data) return new Map(Object.entries(data.files));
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
 * Writes the files that differ, and removes those of an earlier call that are no longer wanted and were not
 * edited. A file in the way that is the user's own stops it before any change, unless `overwrite` is set.
 */
export function syncFolder(folder: string, files: Files, { overwrite = false } = {}): void {
  if (statSync(folder, { throwIfNoEntry: false })?.isFile())
    throw new UsageError(`${folder} is a file, not a folder.`);
  const earlier = readList(folder);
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
  // First, because a new name may differ from an old one only in case.
  for (const [path, hash] of earlier)
    if (!files.has(path) && found(path) === hash) removeWithEmptyFolders(folder, path);
  for (const [path, content] of files)
    if (found(path) !== wanted.get(path)) writeFileAtomic(join(folder, path), content);
  const list = {
    format: FORMAT,
    files: Object.fromEntries([...wanted].sort(([a], [b]) => (a < b ? -1 : 1))),
  };
  writeFileAtomic(join(folder, LIST), `${JSON.stringify(list, null, 1)}\n`);
}

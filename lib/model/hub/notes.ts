/** What we have learnt about cached files. It lives in our own cache, and may be deleted at any time. */
import { statSync } from "node:fs";
import { z } from "zod";
import { writeFileAtomic } from "../../formats/atomic";
import { hashValue } from "../../formats/hash";
import { readJson } from "../../formats/json";
import { cachePath } from "../../formats/paths";
import { ifPossible } from "./cache";

const DAY_MS = 86_400_000;
const checkSchema = z.object({ etag: z.string(), size: z.number(), mtimeMs: z.number() });

/** The folder's name is the format's version. */
const notePath = (key: string): string => cachePath("hub-notes-v1", `${hashValue(key)}.json`);

/** Records that the file, as it is now, has this hash. */
export function noteChecked(path: string, etag: string): void {
  const { size, mtimeMs } = statSync(path);
  ifPossible(() => writeFileAtomic(notePath(path), JSON.stringify({ etag, size, mtimeMs })));
}

/** The hash that a file had when last checked, and whether its size and time are still the same. */
export function lastCheck(path: string): { etag: string; unchanged: boolean } | undefined {
  const note = ifPossible(() => checkSchema.parse(readJson(notePath(path))));
  const { size, mtimeMs } = statSync(path);
  return note && { etag: note.etag, unchanged: note.size === size && note.mtimeMs === mtimeMs };
}

/** Records a mirror's bare 404, which is too weak a proof for the shared cache's permanent `.no_exist`. */
export function noteAbsent(url: string): void {
  ifPossible(() => writeFileAtomic(notePath(url), "{}"));
}

/** Whether the address gave a bare 404 lately: by default, within a day. */
export function wasAbsent(url: string, withinMs = DAY_MS): boolean {
  return Date.now() - (ifPossible(() => statSync(notePath(url)).mtimeMs) ?? -Infinity) < withinMs;
}

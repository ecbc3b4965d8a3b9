import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { noteUse, preparedFolder } from "./prepared";

/** A path inside the installed package, such as a file under `data/`. Never write there. */
export function packagePath(...parts: string[]): string {
  return join(__dirname, "..", "..", ...parts);
}

/**
 * A path inside our own cache: `AFFECT_LAB_CACHE`, or `affect-lab` in the user's cache folder. An entry
 * (a kind and a name) that a prepared folder holds is taken from there, which may be read-only.
 */
export function cachePath(...names: string[]): string {
  const parts = names.flatMap((name) => name.split(/[\\/]/));
  const { AFFECT_LAB_CACHE, XDG_CACHE_HOME } = process.env;
  const root = AFFECT_LAB_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "affect-lab");
  const prepared = parts.length > 1 && preparedFolder();
  const ready = prepared && join(prepared, "cache", ...parts);
  const path = ready && existsSync(ready) ? ready : resolve(root, ...parts);
  noteUse({ kind: "cache", parts, path });
  return path;
}

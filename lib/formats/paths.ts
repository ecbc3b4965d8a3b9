import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** A path inside the installed package, such as a file under `data/`. Never write there. */
export function packagePath(...parts: string[]): string {
  return join(__dirname, "..", "..", ...parts);
}

/** A path inside our own cache: `AFFECT_LAB_CACHE`, or `affect-lab` in the user's cache folder. */
export function cachePath(...parts: string[]): string {
  const { AFFECT_LAB_CACHE, XDG_CACHE_HOME } = process.env;
  const root = AFFECT_LAB_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "affect-lab");
  return resolve(root, ...parts);
}

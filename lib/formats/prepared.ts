/** A folder that `affect-lab prepare --to` has filled. It is looked in before the caches and the network. */
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UsageError } from "./errors";

export const PREPARED_FILE = "affect-lab-prepared.json";

/** Something that a job took from the hub or from our cache. */
export type Use =
  | { kind: "model"; id: string; revision: string; commit: string; name: string; path: string }
  | { kind: "cache"; parts: string[]; path: string };

/** The folder that `AFFECT_LAB_PREPARED` names, or else the nearest prepared one around the current folder. */
export function preparedFolder(): string | undefined {
  const named = process.env.AFFECT_LAB_PREPARED;
  if (named) {
    if (existsSync(join(named, PREPARED_FILE))) return resolve(named);
    throw new UsageError(`AFFECT_LAB_PREPARED is set, but ${resolve(named)} has no ${PREPARED_FILE}.`);
  }
  for (let folder = process.cwd(); ; folder = dirname(folder)) {
    if (existsSync(join(folder, PREPARED_FILE))) return folder;
    if (dirname(folder) === folder) return undefined;
  }
}

let uses: Use[] | undefined;

/** Tells `usesOf`, if it is listening. */
export function noteUse(use: Use): void {
  uses?.push(use);
}

/** What `work` takes from the hub and the cache on this thread. One call at a time. */
export async function usesOf(work: () => Promise<void>): Promise<Use[]> {
  const noted: Use[] = (uses = []);
  await work().finally(() => (uses = undefined));
  return noted;
}

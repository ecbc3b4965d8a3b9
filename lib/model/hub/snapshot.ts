import { copyFileSync, existsSync } from "node:fs";
import { replaceFile, writeFileAtomic } from "../../formats/atomic";
import { download } from "../../formats/download";
import { checkDigest } from "../../formats/download-digest";
import type { JobOptions } from "../../formats/progress";
import { canLink, ifPossible, inCache, link, linkedBlob, readTree } from "./cache";
import { type Address, digestOf, locate, lookUp } from "./lookup";
import { lastCheck, noteAbsent, noteChecked, wasAbsent } from "./notes";
import { pathParts, type Repository } from "./repository";

export interface SnapshotOptions extends JobOptions {
  /** Why the hub cannot be asked, if it cannot. */
  cacheOnly?: string;
}

/** One commit of a hub repository (`address.revision`), served from the cache and filled on demand. */
export function snapshot(address: Address, { cacheOnly, onProgress, signal }: SnapshotOptions): Repository {
  const { id, revision: commit, settings } = address;
  const tree = readTree(address);
  const pathOf = (name: string) => inCache(address, "snapshots", commit, ...pathParts(name));
  const markerOf = (name: string) => inCache(address, ".no_exist", commit, ...pathParts(name));
  const isAbsent = (name: string) => (tree ? !tree.has(name) : existsSync(markerOf(name)));

  /** A file is hashed when we first meet it, and again whenever its size or time has changed. */
  async function isSound(name: string): Promise<boolean> {
    const path = pathOf(name);
    const last = lastCheck(path);
    if (last?.unchanged) return true;
    const etag = linkedBlob(path) ?? last?.etag ?? tree?.get(name) ?? "";
    const digest = digestOf(etag);
    // A plain copy made by an older client comes with no hash to check it by.
    if (!digest) return true;
    const { matches } = await checkDigest(path, digest, { task: `Checking ${name}`, onProgress, signal });
    if (matches) noteChecked(path, etag);
    return matches;
  }

  async function fetchFile(name: string, label: string): Promise<string | undefined> {
    const { url, headers } = locate(address, name);
    const file = await lookUp(address, name, { retries: 3, signal });
    if (!file.exists) {
      if (file.commit) ifPossible(() => writeFileAtomic(markerOf(name), ""));
      else noteAbsent(url);
      return undefined;
    }
    const path = pathOf(name);
    const blob = inCache(address, "blobs", file.etag);
    const linked = canLink(address);
    if (!linked && existsSync(blob)) replaceFile(path, (draft) => copyFileSync(blob, draft));
    const options = { size: file.size, name: label, headers, stallMs: settings.stallMs, onProgress, signal };
    await download(url, linked ? blob : path, { ...digestOf(file.etag)!, ...options });
    if (linked) link(path, blob);
    noteChecked(path, file.etag);
    return path;
  }

  async function obtain(name: string, need: "file" | "certainty" | "nothing"): Promise<string | undefined> {
    signal?.throwIfAborted();
    const path = pathOf(name);
    if (existsSync(path)) {
      if (await isSound(name)) return path;
      const mended = !cacheOnly && (await fetchFile(name, `${name} (the cached copy was damaged)`));
      if (mended) return mended;
      throw new Error(
        `${path} is truncated or damaged: it does not match its hash. It will be downloaded again ` +
          `once the hub can supply it. ${cacheOnly ?? "The hub no longer has it"}.`,
      );
    }
    if (isAbsent(name)) return undefined;
    if (need !== "file" && wasAbsent(locate(address, name).url, cacheOnly ? Infinity : undefined))
      return undefined;
    if (!cacheOnly) return fetchFile(name, name);
    if (need === "nothing" && !tree && !linkedBlob(path)) return undefined;
    throw new Error(`${name} of ${id} is not in the cache at ${settings.cache}. ${cacheOnly}.`);
  }

  return {
    id,
    commit,
    find: (name, options) => obtain(name, options?.certain ? "certainty" : "nothing"),
    async get(name) {
      const path = await obtain(name, "file");
      if (!path) throw new Error(`${id} has no file ${name} (at commit ${commit.slice(0, 7)}).`);
      return path;
    },
  };
}

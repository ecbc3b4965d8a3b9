/** The layout that Python's client uses: https://huggingface.co/docs/huggingface_hub/guides/manage-cache */
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { z } from "zod";
import { replaceFile, writeFileAtomic } from "../../formats/atomic";
import { readJson } from "../../formats/json";
import { type Address, COMMIT } from "./lookup";
import { pathParts } from "./repository";

const treeSchema = z.object({
  format_version: z.literal(1),
  files: z.record(z.string(), z.object({ blob_id: z.string(), lfs_sha256: z.string().nullish() })),
});

/** The result of `work`, or undefined if it fails: for notes that a read-only cache can do without. */
export function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** A path inside a repository's folder in the cache. */
export function inCache({ settings, id }: Address, ...parts: string[]): string {
  return join(settings.cache, `models--${id.replace("/", "--")}`, ...parts);
}

/** The commit that a revision last stood for, if any of its files are cached. */
export function cachedCommit(address: Address): string | undefined {
  const commit = COMMIT.test(address.revision) ? address.revision : readRef(address);
  return commit && COMMIT.test(commit) && existsSync(inCache(address, "snapshots", commit))
    ? commit
    : undefined;
}

function readRef(address: Address): string | undefined {
  const path = inCache(address, "refs", ...pathParts(address.revision));
  return ifPossible(() => readFileSync(path, "utf8").trim());
}

/** Records the commit that a branch or tag stands for. */
export function writeRef(address: Address, commit: string): void {
  if (address.revision === commit || readRef(address) === commit) return;
  ifPossible(() => {
    // Python's cache scan calls a ref without a snapshot corrupt.
    mkdirSync(inCache(address, "snapshots", commit), { recursive: true });
    writeFileAtomic(inCache(address, "refs", ...pathParts(address.revision)), commit);
  });
}

/** The etag of every file of a commit, where a newer Python client has stored the list. */
export function readTree(address: Address): Map<string, string> | undefined {
  const tree = ifPossible(() =>
    treeSchema.parse(readJson(inCache(address, "trees", `${address.revision}.json`))),
  );
  return (
    tree && new Map(Object.entries(tree.files).map(([name, file]) => [name, file.lfs_sha256 ?? file.blob_id]))
  );
}

/** The name of the blob that a snapshot's file links to. */
export function linkedBlob(path: string): string | undefined {
  return ifPossible(() => basename(readlinkSync(path)));
}

/** Whether links can be made in the cache. Windows allows them only in developer mode. */
export function canLink(address: Address): boolean {
  if (!address.settings.symlinks) return false;
  const probe = inCache(address, `link-test-${randomBytes(4).toString("hex")}`);
  const linked = ifPossible(() => {
    mkdirSync(dirname(probe), { recursive: true });
    symlinkSync("blobs", probe, "file");
    rmSync(probe, { force: true });
    return true;
  });
  return linked ?? false;
}

/** Points a snapshot's file at its blob. */
export function link(path: string, blob: string): void {
  replaceFile(path, (draft) => symlinkSync(relative(dirname(path), blob), draft, "file"));
}

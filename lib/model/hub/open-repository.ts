import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { messageOf, UsageError } from "../../formats/errors";
import { noteUse } from "../../formats/prepared";
import type { JobOptions } from "../../formats/progress";
import { DEFAULT_MODEL, DEFAULT_REVISION } from "../local/choices";
import { cachedCommit, ifPossible, writeRef } from "./cache";
import { type Address, COMMIT, lookUp, notFound, RateLimitError } from "./lookup";
import { preparedRepository } from "./prepared";
import { pathParts, type Repository } from "./repository";
import { expandHome, hubSettings } from "./settings";
import { snapshot } from "./snapshot";

const HUB_ID = /^(?!.*(--|\.\.))(\w([\w.-]*\w)?\/)?\w([\w.-]*\w)?$/;
/** With a cached copy to fall back on, a silent network is not worth a longer wait. */
const CACHED_TIMEOUT_MS = 10_000;

function folderRepository(folder: string): Repository {
  async function find(name: string): Promise<string | undefined> {
    const path = join(folder, ...pathParts(name));
    return existsSync(path) ? path : undefined;
  }
  return {
    id: basename(folder),
    find,
    async get(name) {
      const path = await find(name);
      if (!path) throw new Error(`The folder ${folder} has no file ${name}.`);
      return path;
    },
  };
}

/** The commit that a revision stands for now. The hub names it even when the file asked about is missing. */
async function currentCommit(address: Address, retries: number, signal?: AbortSignal): Promise<string> {
  const { commit } = await lookUp(address, "config.json", { retries, signal, commitOnly: true });
  if (!commit) throw notFound(address);
  return commit;
}

async function hubRepository(address: Address, options: JobOptions): Promise<Repository> {
  const { id, revision, settings } = address;
  const at = (commit: string, cacheOnly?: string) =>
    snapshot({ ...address, revision: commit }, { ...options, cacheOnly });
  const cached = cachedCommit(address);
  if (settings.offline) {
    const why = "Offline mode is on (HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE)";
    if (cached) return at(cached, why);
    const wanted = revision === "main" ? id : `${id} at ${revision}`;
    throw new UsageError(`${wanted} is neither a folder here nor in the cache at ${settings.cache}. ${why}.`);
  }
  if (cached && COMMIT.test(revision)) return at(cached);
  const headTimeoutMs = Math.min(settings.headTimeoutMs, cached ? CACHED_TIMEOUT_MS : Infinity);
  try {
    const asked = { ...address, settings: { ...settings, headTimeoutMs } };
    const commit = await currentCommit(asked, cached ? 0 : 2, options.signal);
    writeRef(address, commit);
    return at(commit);
  } catch (error) {
    options.signal?.throwIfAborted();
    if (!cached) throw error;
    // A rate limit passes, so a file that the cache lacks is worth the wait.
    if (error instanceof RateLimitError) return at(cached);
    return at(cached, messageOf(error).replace(/\.$/, ""));
  }
}

/** Notes each file that is used, so that `prepare` copies just those. */
function noting({ id, commit, find, get }: Repository, revision: string): Repository {
  const note = <Path extends string | undefined>(name: string, path: Path): Path => {
    if (path && commit) noteUse({ kind: "model", id, revision, commit, name, path });
    return path;
  };
  return {
    id,
    commit,
    find: async (name, options) => note(name, await find(name, options)),
    get: async (name) => note(name, await get(name)),
  };
}

/**
 * Opens a folder or, if there is none of that name, a repository of the Hugging Face hub: from a prepared
 * folder, or through the cache that Python's client uses. All files come from one commit; the options apply
 * to their later downloads.
 *
 * Opening a cached model costs one request, to see whether its branch has moved, and none offline or with a
 * full commit hash. If the hub fails or is silent for ten seconds, the cached commit is used. Where symbolic
 * links cannot be made, snapshots hold the files themselves. Files come over HTTPS, never Xet.
 */
export async function openRepository(
  source: string,
  { revision, ...options }: JobOptions & { revision?: string } = {},
): Promise<Repository> {
  if (!source.trim()) throw new UsageError("Name a model: a hub id (owner/name) or a folder.");
  const path = resolve(expandHome(source));
  const found = ifPossible(() => statSync(path));
  if (found?.isDirectory()) {
    if (revision) throw new UsageError(`${source} is a folder, so it has no revision ${revision}.`);
    return folderRepository(path);
  }
  if (found) throw new UsageError(`${source} is a file. Give the model's folder, such as ${dirname(path)}.`);
  if (/^https?:\/\//i.test(source)) {
    throw new UsageError(`${source} is a web address. Give the hub id (owner/name) or a folder.`);
  }
  if (!HUB_ID.test(source)) {
    throw new UsageError(`There is no folder ${path}, and ${source} is not a hub id (owner/name).`);
  }
  const wanted = revision || (source === DEFAULT_MODEL ? DEFAULT_REVISION : "main");
  const repository =
    preparedRepository(source, wanted, options) ??
    (await hubRepository({ settings: hubSettings(), id: source, revision: wanted }, options));
  return noting(repository, wanted);
}

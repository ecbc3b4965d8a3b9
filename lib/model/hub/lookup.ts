import type { Digest } from "../../formats/download-digest";
import { UsageError } from "../../formats/errors";
import type { Response } from "../../formats/http";
import { isTransient, networkCause, requestFile, retryAfter, sleep, watchdog } from "../../formats/http";
import type { HubSettings } from "./settings";

/** A repository at a branch, tag or commit. */
export interface Address {
  settings: HubSettings;
  id: string;
  revision: string;
}

/** What the hub says of a file. Some mirrors answer a bare 404, with no commit, to anything they lack. */
export type Lookup =
  { exists: true; commit: string; etag: string; size?: number } | { exists: false; commit?: string };

export const COMMIT = /^[0-9a-f]{40}$/;
/** The hub counts requests over five minutes. */
const LONGEST_WAIT_MS = 360_000;

export class RateLimitError extends Error {}

/** The hub's etag is a file's hash: SHA-256 for large files, git's SHA-1 for small ones. */
export function digestOf(etag: string): Digest | undefined {
  if (/^[0-9a-f]{64}$/.test(etag)) return { sha256: etag };
  return COMMIT.test(etag) ? { gitSha1: etag } : undefined;
}

/** Where the hub serves a file, and the headers to ask with. */
export function locate(
  { settings, id, revision }: Address,
  name: string,
): { url: string; headers: Record<string, string> } {
  const path = [revision, ...name.split("/")].map(encodeURIComponent).join("/");
  return {
    url: `${settings.endpoint}/${id}/resolve/${path}`,
    headers: settings.token ? { authorization: `Bearer ${settings.token}` } : {},
  };
}

/** The error for a repository that the hub does not show us. */
export function notFound({ settings, id }: Address): UsageError {
  const access = settings.token ? "check that your token is valid and may read it" : "set HF_TOKEN";
  return new UsageError(
    `${id} is neither a folder here nor a model at ${new URL(settings.endpoint).host}. ` +
      `Check the spelling (owner/name); if the model is private, ${access}.`,
  );
}

function interpret({ status, headers }: Response, address: Address, name: string): Lookup {
  const { settings, id, revision } = address;
  const code = headers.get("x-error-code");
  const commit = COMMIT.exec(headers.get("x-repo-commit") ?? "")?.[0];
  if (code === "GatedRepo") {
    const then = settings.token ? "with the account that your token belongs to" : "and set HF_TOKEN";
    throw new UsageError(`${id} is gated. Accept its terms at ${settings.endpoint}/${id} ${then}.`);
  }
  if (code === "RevisionNotFound") throw new UsageError(`${id} has no branch, tag or commit ${revision}.`);
  if (code === "RepoNotFound" || status === 401) throw notFound(address);
  if (status === 404) return { exists: false, commit };

  const { host } = new URL(settings.endpoint);
  if (status >= 400) {
    const why = headers.get("x-error-message") ?? "the model may be missing, private or blocked there";
    throw new Error(`${host} refused ${name} of ${id} (${status}): ${why}`);
  }
  const etag = (headers.get("x-linked-etag") ?? headers.get("etag") ?? "").replace(/^W\/|"/g, "");
  if (!commit || !digestOf(etag)) {
    throw new Error(
      `${host} gave no commit and hash for ${name}, as a Hugging Face hub would. ` +
        "Check HF_ENDPOINT, and whether the network wants you to sign in.",
    );
  }
  const length = status >= 300 || headers.has("content-encoding") ? null : headers.get("content-length");
  return { exists: true, commit, etag, size: Number(headers.get("x-linked-size") ?? length) || undefined };
}

/** Asks the hub about one file, without fetching it. `commitOnly` saves the request that finds its size. */
export async function lookUp(
  address: Address,
  name: string,
  { retries, signal, commitOnly }: { retries: number; signal?: AbortSignal; commitOnly?: boolean },
): Promise<Lookup> {
  const { url, headers } = locate(address, name);
  for (let failures = 0; ; failures++) {
    const watch = watchdog(address.settings.headTimeoutMs, signal);
    const answer = await requestFile(url, {
      method: "HEAD",
      privateHeaders: headers,
      // For a large file the facts are on the redirect; the storage host has an etag of its own.
      stopAt: (response) => response.headers.has(commitOnly ? "x-linked-etag" : "x-linked-size"),
      signal: watch.signal,
    }).catch(networkCause);
    watch.stop();
    signal?.throwIfAborted();
    const failed = typeof answer === "string";
    if (!failed && !isTransient(answer.status)) return interpret(answer, address, name);
    const waitMs = (failed ? undefined : retryAfter(answer)) ?? 500 * 2 ** failures;
    if (failures >= retries || waitMs > LONGEST_WAIT_MS) {
      const cause = failed ? answer : `it answered ${answer.status}`;
      const Kind = !failed && answer.status === 429 ? RateLimitError : Error;
      throw new Kind(`Could not reach ${new URL(url).host} for ${name} of ${address.id}: ${cause}`);
    }
    await sleep(waitMs, signal);
  }
}

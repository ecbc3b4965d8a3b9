import { existsSync, mkdirSync, rmSync, statfsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { rename } from "./atomic";
import { checkDigest, type Digest } from "./download-digest";
import { bytesIn, transfer } from "./download-transfer";
import { codeOf, UsageError } from "./errors";
import { sleep } from "./http";
import type { JobOptions } from "./progress";

export type DownloadOptions = Digest &
  JobOptions & {
    /** In bytes. */
    size?: number;
    /** Sent to the host of `url` alone, never to one that it redirects to. */
    headers?: Record<string, string>;
    /** What progress and errors call the file; the destination's name by default. */
    name?: string;
    /** How often to try again while no new bytes arrive; 4 by default. */
    retries?: number;
    /** The first wait between tries, which then doubles; 500 by default. */
    retryDelayMs?: number;
    /** How long a connection may stay silent; 30,000 by default. */
    stallMs?: number;
  };

type Job = DownloadOptions & { name: string };

const LONGEST_WAIT_MS = 360_000;
/** A lock that has not been touched for this long belongs to a killed process. */
const STALE_LOCK_MS = 10_000;

const megabytes = (bytes: number): string => `${Math.ceil(bytes / 1e6).toLocaleString("en-US")} MB`;

/** Waits until no other process or call is fetching `destination`. Returns the function that lets go. */
async function takeTurn(destination: string, partial: string, job: Job): Promise<() => Promise<void>> {
  const { lock } = await import("proper-lockfile");
  for (;;) {
    try {
      // A lost lock (the computer slept) is harmless, since the hash is checked on what reached the disk.
      const release = await lock(destination, { realpath: false, stale: STALE_LOCK_MS, onCompromised() {} });
      return () => release().catch(() => undefined);
    } catch (error) {
      if (codeOf(error) !== "ELOCKED") throw error;
    }
    const done = bytesIn(partial);
    const task = `Waiting for another download of ${job.name}`;
    job.onProgress?.({ task, done, total: job.size ?? done, unit: "bytes" });
    await sleep(200, job.signal);
  }
}

function checkRoom(partial: string, { size, name }: Job): void {
  const { bavail, blocks, bsize } = statfsSync(dirname(partial));
  const needed = (size ?? 0) - bytesIn(partial);
  // Some network file systems report no size at all.
  if (blocks === 0 || needed <= bavail * bsize) return;
  throw new Error(
    `The disk is too full for ${name}: it needs ${megabytes(needed)}, ` +
      `and ${dirname(partial)} has ${megabytes(bavail * bsize)} free.`,
  );
}

/** Brings `partial` to its full length. Tries that gain ground are not counted against `retries`. */
async function fill(url: string, partial: string, job: Job): Promise<void> {
  const { name, retries = 4, retryDelayMs = 500, stallMs = 30_000, onProgress, signal } = job;
  const onBytes = (done: number, total = done) =>
    onProgress?.({ task: `Downloading ${name}`, done, total, unit: "bytes" });
  let furthest = bytesIn(partial);
  for (let failures = 0; ; failures++) {
    const setback = await transfer(url, partial, { ...job, stallMs, onBytes });
    signal?.throwIfAborted();
    if (!setback) return;
    if (bytesIn(partial) > furthest) [furthest, failures] = [bytesIn(partial), 0];
    const waitMs = setback.waitMs ?? retryDelayMs * 2 ** failures;
    if (setback.final || failures >= retries || waitMs > LONGEST_WAIT_MS) {
      if (setback.final || !bytesIn(partial)) rmSync(partial, { force: true });
      const advice = existsSync(partial) ? " Try again, and the download carries on from there." : "";
      throw new Error(`Could not download ${name} from ${new URL(url).host}: ${setback.cause}.${advice}`);
    }
    await sleep(waitMs, signal);
  }
}

async function fetchChecked(url: string, destination: string, partial: string, job: Job): Promise<void> {
  const check = (path: string) => checkDigest(path, job, { ...job, task: `Checking ${job.name}` });
  if (existsSync(destination) && (await check(destination)).matches) return;
  checkRoom(partial, job);
  // The first mismatch may come from a stale beginning or a fault on the way, so it earns a fresh start.
  for (let fresh = false; ; fresh = true) {
    await fill(url, partial, job);
    const { matches, found } = await check(partial);
    if (matches) return rename(partial, destination);
    rmSync(partial);
    if (fresh) {
      throw new Error(
        `${job.name} from ${new URL(url).host} has the wrong hash: expected ${job.sha256 ?? job.gitSha1}, ` +
          `found ${found}. The file has changed there or was damaged on the way; it was not kept.`,
      );
    }
  }
}

/**
 * Fetches `url` to `destination`, which appears only once it is whole and has the given hash. A file already
 * there is kept if its hash is right and replaced if not. An interrupted download resumes.
 */
export async function download(url: string, destination: string, options: DownloadOptions): Promise<void> {
  const job = { ...options, name: options.name ?? basename(destination) };
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw new UsageError(`${url} is not a web address`);
  if (!job.sha256 && !job.gitSha1) throw new UsageError(`The download of ${job.name} needs a hash to check`);
  job.signal?.throwIfAborted();
  const partial = `${destination}.affect-lab.incomplete`;
  let release: (() => Promise<void>) | undefined;
  try {
    mkdirSync(dirname(destination), { recursive: true });
    release = await takeTurn(destination, partial, job);
    await fetchChecked(url, destination, partial, job);
  } catch (error) {
    if (codeOf(error) !== "ENOSPC" && codeOf(error) !== "EDQUOT") throw error;
    if (release) rmSync(partial, { force: true });
    const message = `The disk is full: no room for ${job.name} in ${dirname(destination)}.`;
    throw new Error(`${message} Free some space and try again.`, { cause: error });
  } finally {
    await release?.();
  }
}

import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import type { JobOptions } from "./progress";

/** A file's expected hash, in hexadecimal: its SHA-256, or the SHA-1 that git gives it as a blob. */
export type Digest = { sha256: string; gitSha1?: undefined } | { gitSha1: string; sha256?: undefined };

/** Checks shorter than this end before a progress bar could be read. */
const QUIET_BYTES = 50e6;

/** The hash of a file, of the same kind as `digest`, and whether the two are equal. */
export async function checkDigest(
  path: string,
  digest: Digest,
  { task, onProgress, signal }: JobOptions & { task: string },
): Promise<{ matches: boolean; found: string }> {
  const total = statSync(path).size;
  const hash = digest.sha256 ? createHash("sha256") : createHash("sha1").update(`blob ${total}\0`);
  let done = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 22 }) as AsyncIterable<Buffer>) {
    signal?.throwIfAborted();
    hash.update(chunk);
    done += chunk.length;
    if (total > QUIET_BYTES) onProgress?.({ task, done, total, unit: "bytes" });
  }
  const found = hash.digest("hex");
  return { matches: found === (digest.sha256 ?? digest.gitSha1).toLowerCase(), found };
}

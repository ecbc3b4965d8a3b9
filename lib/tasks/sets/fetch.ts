import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { z } from "zod";
import { writeFileAtomic } from "../../formats/atomic";
import { download } from "../../formats/download";
import { transfer } from "../../formats/download-transfer";
import { messageOf, UsageError } from "../../formats/errors";
import { sha256 } from "../../formats/hash";
import { sleep } from "../../formats/http";
import { cachePath } from "../../formats/paths";
import { jobOptions } from "../../formats/options";
import type { JobOptions } from "../../formats/progress";
import type { PublicSet, SetFile } from "./catalogue";
import { CONVERSIONS, MAX_SOURCE_BYTES } from "./convert";

export const fetchOptionsSchema = z.strictObject({
  /** A server that has `/owner/repository/commit/path`, in place of raw.githubusercontent.com. */
  mirror: z.string().optional(),
  ...jobOptions,
});
export type FetchOptions = z.input<typeof fetchOptionsSchema>;

const TRIES = 3;

function isGenuine(content: Buffer, file: SetFile): boolean {
  if (sha256(content) === file.sha256) return true;
  if (!file.textSha256) return false;
  try {
    const values = String(content)
      .trim()
      .split("\n")
      .flatMap((line) => Object.values(JSON.parse(line)));
    return sha256(values.join(" ").trim().split(/\s+/).join(" ")) === file.textSha256;
  } catch {
    return false;
  }
}

/** The source of a converted file has no hash of its own, which `download` needs: the result is checked. */
async function fetchSource(url: string, path: string, { signal, onProgress }: JobOptions): Promise<string> {
  const onBytes = (done: number, total = done) => {
    if (done > MAX_SOURCE_BYTES) throw new Error(`${url} is far larger than expected.`);
    onProgress?.({ task: `Downloading ${basename(path)}`, done, total, unit: "bytes" });
  };
  for (let tries = 1; ; tries++) {
    rmSync(path, { force: true });
    const setback = await transfer(url, path, { stallMs: 30_000, signal, onBytes });
    signal?.throwIfAborted();
    if (!setback) return path;
    if (setback.final || tries === TRIES) throw new Error(`Could not download ${url}: ${setback.cause}.`);
    await sleep(Math.min(setback.waitMs ?? 500 * tries, 60_000), signal);
  }
}

async function fetchInto(path: string, set: PublicSet, file: SetFile, options: FetchOptions): Promise<void> {
  const { mirror = "https://raw.githubusercontent.com", signal, onProgress } = options;
  const { repository = set.repository, commit = set.commit } = file;
  const url = (source: string) => `${mirror.replace(/\/$/, "")}/${repository}/${commit}/${source}`;
  if (!file.convert) return download(url(file.path), path, { sha256: file.sha256, signal, onProgress });

  mkdirSync(dirname(path), { recursive: true });
  const scratch = mkdtempSync(`${path}.sources-`);
  try {
    const fetch = (source: string) => fetchSource(url(source), join(scratch, basename(source)), options);
    const content = Buffer.from(await CONVERSIONS[file.convert](file.path, fetch));
    if (!isGenuine(content, file)) throw new Error(`What ${url(file.path)} gives has the wrong hash.`);
    writeFileAtomic(path, content);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function fromFolder(folder: string, set: PublicSet, file: SetFile): string {
  const path = resolve(folder, set.name, file.name);
  const advice = "Put the published file there, or unset AFFECT_LAB_DATA to download it.";
  if (!existsSync(path))
    throw new UsageError(`AFFECT_LAB_DATA is set, but ${path} does not exist. ${advice}`);
  if (isGenuine(readFileSync(path), file)) return path;
  throw new UsageError(`${path} has the wrong hash: its SHA-256 should be ${file.sha256}. ${advice}`);
}

/** The path of a set's file, with its hash checked: under AFFECT_LAB_DATA if that is set, else downloaded. */
export async function setFile(set: PublicSet, file: SetFile, options: FetchOptions = {}): Promise<string> {
  if (process.env.AFFECT_LAB_DATA) return fromFolder(process.env.AFFECT_LAB_DATA, set, file);
  const path = cachePath("data", set.name, file.name);
  if (existsSync(path) && isGenuine(readFileSync(path), file)) return path;
  try {
    await fetchInto(path, set, file, options);
  } catch (error) {
    options.signal?.throwIfAborted();
    const advice = `To work offline, set AFFECT_LAB_DATA to a folder that holds ${set.name}/${file.name}.`;
    throw new Error(`Could not get ${set.name}. ${messageOf(error)} ${advice}`, { cause: error });
  }
  return path;
}

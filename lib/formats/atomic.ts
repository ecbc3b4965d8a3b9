import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf } from "./errors";

/** Whether a process of this machine is running, as any user. */
export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

const RENAME_PATIENCE_MS = 60_000;

/** `renameSync` that outlasts a virus scanner or an indexer, which on Windows lock a new file for a while. */
export function rename(from: string, to: string): void {
  for (let waited = 0, wait = 10; ; waited += wait, wait = Math.min(wait * 2, 500)) {
    try {
      return renameSync(from, to);
    } catch (error) {
      const locked =
        process.platform === "win32" && ["EPERM", "EACCES", "EBUSY"].includes(codeOf(error) ?? "");
      // Windows also says EPERM to a move onto a folder, which no wait mends.
      if (!locked || waited > RENAME_PATIENCE_MS || statSync(to, { throwIfNoEntry: false })?.isDirectory())
        throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, wait);
    }
  }
}

/** A fresh name beside `path`. Drafts of `path` that a killed process left behind are removed. */
function draftPath(path: string): string {
  const folder = dirname(path);
  const prefix = `${basename(path)}.draft-`;
  mkdirSync(folder, { recursive: true });
  for (const name of readdirSync(folder)) {
    if (name.startsWith(prefix) && !isRunning(parseInt(name.slice(prefix.length), 10))) {
      rmSync(join(folder, name), { recursive: true, force: true });
    }
  }
  return join(folder, `${prefix}${process.pid}-${randomBytes(4).toString("hex")}`);
}

/** Has `write` fill a draft file, then moves it to `path`: readers see the old file or the whole new one. */
export function replaceFile(path: string, write: (draft: string) => void): void {
  const draft = draftPath(path);
  try {
    write(draft);
    rename(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Writes a file so that a crash or a full disk never leaves half of it. */
export function writeFileAtomic(path: string, content: string | Uint8Array): void {
  replaceFile(path, (draft) => writeFileSync(draft, content, { flush: true }));
}

/**
 * Has `fill` build a folder under a draft name, then moves it to `path`. If another process finished the
 * same folder first, that one is kept: use this for folders that are named by their content.
 */
export async function createFolderAtomic(
  path: string,
  fill: (draft: string) => void | Promise<void>,
): Promise<void> {
  const draft = draftPath(path);
  try {
    mkdirSync(draft);
    await fill(draft);
    try {
      rename(draft, path);
    } catch (error) {
      if (!existsSync(path)) throw error;
    }
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/**
 * One writer for each study's folder. A writer leaves an empty file whose name says who it is, then looks for
 * the files of others. So no lock is ever half written, and a dead writer's is known to be dead at once.
 */
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync } from "node:fs";
import { utimes, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isRunning } from "../formats/atomic";
import { codeOf, UsageError } from "../formats/errors";
import { hashValue } from "../formats/hash";
import { StorageError } from "./line-file";

const LOCK_NAME = /^writer-(\w+)-(\d+)-(\w+)-\w+\.lock$/;
const HEARTBEAT_MS = 5_000;
/** A writer whose process cannot be identified counts as dead after this long without a heartbeat. */
const SILENCE_MS = 60_000;
const UNKNOWN = "x";

export interface Lock {
  /** Throws if another writer took over, as it may after this one was suspended. */
  check(): void;
  release(): void;
}

function attempt(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

/** Names the space in which our process ids mean something: containers on one host each have their own. */
function machine(): string {
  return hashValue([hostname(), attempt(() => readlinkSync("/proc/self/ns/pid"))]).slice(0, 8);
}

/** On Linux, when a process started, which tells it from a later one with its id, or "ended" for a zombie. */
function startOf(pid: number): string {
  const stat = attempt(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  if (!stat) return UNKNOWN;
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return "ZX".includes(fields[0]) ? "ended" : fields[19];
}

function isAlive(path: string, [, host, pid, start]: RegExpExecArray): boolean {
  if (host === machine()) {
    if (!isRunning(Number(pid))) return false;
    const found = startOf(Number(pid));
    if (start !== UNKNOWN && found !== UNKNOWN) return found === start;
  }
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < SILENCE_MS;
}

/** Describes another live writer, if there is one, and clears away the locks of dead ones. */
function findRival(folder: string, own: string): string | undefined {
  for (const name of readdirSync(folder)) {
    const parts = LOCK_NAME.exec(name);
    if (!parts || name === own) continue;
    if (!isAlive(join(folder, name), parts)) rmSync(join(folder, name), { force: true });
    else if (parts[1] === machine()) return `process ${parts[2]}`;
    else return `process ${parts[2]} on another machine; if it has ended, its lock lapses within a minute`;
  }
  return undefined;
}

function hold(folder: string, path: string): Lock {
  const heartbeat = setInterval(() => utimes(path, new Date(), new Date(), () => {}), HEARTBEAT_MS).unref();
  return {
    check() {
      if (!existsSync(path))
        throw new Error(`This run's lock on ${folder} is gone, so it has stopped writing.`);
    },
    release() {
      clearInterval(heartbeat);
      rmSync(path, { force: true });
    },
  };
}

/** Creates the folder and becomes its only writer. */
export async function lockFolder(folder: string): Promise<Lock> {
  const own = `writer-${machine()}-${process.pid}-${startOf(process.pid)}-${randomBytes(4).toString("hex")}.lock`;
  const path = join(folder, own);
  for (let tries = 1; ; tries++) {
    try {
      mkdirSync(folder, { recursive: true });
      writeFileSync(path, "");
    } catch (error) {
      if (!["ENOTDIR", "EEXIST"].includes(codeOf(error) ?? "")) throw new StorageError(folder, error);
      throw new UsageError(`${folder} cannot be a folder, because a file is in its way.`);
    }
    const rival = findRival(folder, own);
    if (!rival) return hold(folder, path);
    rmSync(path, { force: true });
    if (tries === 4) throw new UsageError(`Another run is writing to ${folder} (${rival}).`);
    // Two that start together see each other and both step back; a random pause lets one go first.
    await sleep(20 + Math.random() * 100);
  }
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, realpathSync } from "node:fs";
import type { Readable, Writable } from "node:stream";
import { codeOf, messageOf, UsageError } from "../../formats/errors";
import { RUNNER } from "./python-guest";
import { seccompFilter } from "./seccomp";
import { type Limits, MAX_TEXT, type Outcome, type Program, stopped } from "./types";

const PYTHON = "/usr/bin/python3";
const LIBRARY_FOLDERS = ["/usr/lib", "/usr/lib64", "/lib", "/lib64"];

/** An empty, read-only root that holds the interpreter and the system's libraries, and nothing else. */
function bubblewrapArguments(): string[] {
  return [
    ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--seccomp", "4"],
    ...LIBRARY_FOLDERS.map((folder) => ["--ro-bind-try", folder, folder]),
    ["--ro-bind", realpathSync(PYTHON), PYTHON, "--remount-ro", "/", "--chdir", "/"],
    ["--unsetenv", "PATH", "--setenv", "PYTHONHASHSEED", "0"],
    [PYTHON, "-S", "-B", "-u", "-X", "utf8", "-c", RUNNER],
  ].flat();
}

function collect(stream: Readable, most: number): () => string {
  let text = "";
  stream.setEncoding("utf8").on("data", (piece: string) => (text += piece.slice(0, most - text.length)));
  return () => text;
}

function readReport(text: string): Omit<Outcome, "output"> | undefined {
  try {
    const { status, detail } = JSON.parse(text);
    const known = ["passed", "failed", "syntax", "memory"].includes(status);
    return known ? { status, detail: String(detail) } : undefined;
  } catch {
    return undefined;
  }
}

async function runIsolated(program: Program, limits: Limits, signal?: AbortSignal): Promise<Outcome> {
  const child = spawn("bwrap", bubblewrapArguments(), {
    env: { PATH: process.env.PATH },
    stdio: ["pipe", "pipe", "pipe", "pipe", "pipe"],
    killSignal: "SIGKILL",
    signal,
  });
  await once(child, "spawn");
  // A child that ends early closes its pipes; the missing report says so.
  const send = (stream: Writable, data?: string | Buffer) => stream.on("error", () => {}).end(data);
  send(child.stdio[4] as Writable, seccompFilter());
  send(child.stdin, JSON.stringify({ ...program, ...limits, maxText: MAX_TEXT }));
  const output = collect(child.stdout, MAX_TEXT);
  const errors = collect(child.stderr, MAX_TEXT);
  const report = collect(child.stdio[3] as Readable, 20 * MAX_TEXT);

  const timer = setTimeout(() => child.kill("SIGKILL"), limits.timeMs);
  await once(child, "close").finally(() => clearTimeout(timer));
  const outcome = readReport(report());
  if (outcome?.status === "memory") return stopped("memory", limits, output());
  if (outcome) return { ...outcome, output: output() };
  if (child.killed) return stopped("timeout", limits, output());
  return {
    status: "failed",
    detail: `Python ended before the tests did. ${errors()}`.trim(),
    output: output(),
  };
}

async function findObstacle(): Promise<string | undefined> {
  if (process.platform !== "linux") return `bubblewrap needs Linux, and this is ${process.platform}`;
  if (!seccompFilter()) return `there is no system-call filter for ${process.arch}`;
  if (!existsSync(PYTHON)) return `${PYTHON} is not installed`;
  try {
    const trial = await runIsolated({ language: "python", code: "" }, { timeMs: 60_000, memoryMb: 256 });
    return trial.status === "passed" ? undefined : `bubblewrap cannot start here (${trial.detail})`;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return "bubblewrap is not installed (apt-get install bubblewrap)";
    return `bubblewrap cannot start here (${messageOf(error)})`;
  }
}

let working = false;

/** Why model-written Python cannot be run on this machine, or undefined if it can. */
export async function pythonRefusal(): Promise<string | undefined> {
  const obstacle = working ? undefined : await findObstacle();
  working = !obstacle;
  return (
    obstacle && `Model-written Python runs only under bubblewrap, but ${obstacle}. JavaScript tasks work.`
  );
}

/** Runs a program under bubblewrap, or refuses with the reason. There is no weaker fallback. */
export async function runPython(program: Program, limits: Limits, signal?: AbortSignal): Promise<Outcome> {
  const refusal = await pythonRefusal();
  if (refusal) throw new UsageError(refusal);
  return runIsolated(program, limits, signal);
}

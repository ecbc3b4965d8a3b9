import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { UsageError } from "../../formats/errors";

export interface Python {
  executable: string;
  version: string;
  /** Whether it can make a virtual environment with pip in it. Debian's needs a further package for that. */
  venv: boolean;
  /** The versions of these packages, where it has them. */
  jupyterlab?: string;
  plotly?: string;
}

const OLDEST = "3.10";
const DESCRIBE = `
import importlib.metadata, importlib.util, json, platform, sys
facts = dict(executable=sys.executable, version=platform.python_version())
facts["venv"] = bool(importlib.util.find_spec("ensurepip"))
for name in ("jupyterlab", "plotly"):
    try:
        facts[name] = importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        pass
print(json.dumps(facts))`;

/** Whether a dotted version is `least` or later. */
export const isAtLeast = (version: string | undefined, least: string): boolean =>
  version !== undefined && version.localeCompare(least, "en", { numeric: true }) >= 0;

/** What a program prints, or undefined if it is missing or fails. */
export async function outputOf([program, ...args]: string[]): Promise<string | undefined> {
  try {
    // Python imports from the current folder first, where a file such as json.py would break it.
    const env = { ...process.env, PYTHONSAFEPATH: "1" };
    return (
      await promisify(execFile)(program, args, { env, timeout: 60_000, windowsHide: true })
    ).stdout.trim();
  } catch {
    return undefined;
  }
}

/** The facts of the Python that a command starts, if it starts one that is new enough. */
export async function describePython(command: string[]): Promise<Python | undefined> {
  const line = (await outputOf([...command, "-c", DESCRIBE]))?.split("\n").at(-1);
  const python = line?.startsWith("{") ? (JSON.parse(line) as Python) : undefined;
  return isAtLeast(python?.version, OLDEST) ? python : undefined;
}

/** On Windows `python` comes first for an activated environment; python.org's installer adds only `py`. */
export function pythonCommands(platform: NodeJS.Platform = process.platform): string[][] {
  if (platform === "win32") return [["python"], ["py", "-3"]];
  // macOS's own python3 is too old, and hides a newer one that has only a numbered name.
  return ["python3", "python", ...[14, 13, 12, 11, 10].map((minor) => `python3.${minor}`)].map((name) => [
    name,
  ]);
}

/** The Python that `AFFECT_LAB_PYTHON` names, or else the first usable one on PATH. */
export async function findPython(): Promise<Python | undefined> {
  const named = process.env.AFFECT_LAB_PYTHON;
  if (named) {
    const python = await describePython([named]);
    if (python) return python;
    throw new UsageError(`AFFECT_LAB_PYTHON is ${named}, which does not start Python ${OLDEST} or later.`);
  }
  let limited: Python | undefined;
  for (const command of pythonCommands()) {
    const python = await describePython(command);
    if (python?.venv || python?.jupyterlab) return python;
    limited ??= python;
  }
  return limited;
}

/** What to install when there is no Python, or one that cannot make an environment. */
export function pythonAdvice(found?: Python, platform: NodeJS.Platform = process.platform): string {
  if (found) {
    return `${found.executable} cannot make a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv`;
  }
  const ways: Partial<Record<NodeJS.Platform, string>> = {
    win32: "winget install Python.Python.3.13",
    darwin: "brew install python",
  };
  const way = ways[platform] ?? "sudo apt install python3 python3-venv";
  return (
    `JupyterLab needs Python ${OLDEST} or later, and none was found. Install it from ` +
    `https://www.python.org/downloads/ or with "${way}", or set AFFECT_LAB_PYTHON to its path.`
  );
}

/** A virtual environment's Python: https://docs.python.org/3/library/venv.html */
export function venvPython(folder: string, platform: NodeJS.Platform = process.platform): string {
  return platform === "win32" ? join(folder, "Scripts", "python.exe") : join(folder, "bin", "python");
}

/** Runs one of Python's modules, such as pip, with its output on our stderr, and says whether it succeeded. */
export async function runModule(python: string, args: string[], signal?: AbortSignal): Promise<boolean> {
  const child = spawn(resolve(python), ["-m", ...args], {
    cwd: tmpdir(),
    env: { ...process.env, PYTHONSAFEPATH: "1" },
    stdio: ["ignore", 2, 2],
    signal,
  });
  const [code] = await once(child, "close");
  return code === 0;
}

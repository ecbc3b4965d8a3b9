/** Finds a JupyterLab, or installs one where it disturbs nothing. */
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { lock } from "proper-lockfile";
import { writeFileAtomic } from "../../formats/atomic";
import { codeOf } from "../../formats/errors";
import { cachePath } from "../../formats/paths";
import { preparedFolder } from "../../formats/prepared";
import { describePython, findPython, isAtLeast, outputOf, type Python, pythonAdvice } from "./python";
import { runModule, venvPython } from "./python";

export interface Jupyter {
  command: string[];
  version: string;
  /** Whether it has the extension that makes figures interactive; undefined if we cannot tell. */
  plotly?: boolean;
}

/** Python's plotly is here for its JupyterLab extension, whose plotly.js must match ours. */
const REQUIREMENTS = ["jupyterlab>=4.4,<5", "plotly>=7,<8"];
const PIP_FLAGS = ["--quiet", "--disable-pip-version-check", "--no-input"];

/** A path among our own Jupyter files, which stand in for the user's. */
export const jupyterPath = (...parts: string[]): string => join(cachePath("jupyter"), ...parts);

const environment = (): string => jupyterPath("environment");
/** Written last, so an install that was cut short has none. */
const receipt = (): string => join(environment(), "requirements.txt");

function jupyterOf(python: Python | undefined): Jupyter | undefined {
  if (!python?.jupyterlab || !isAtLeast(python.jupyterlab, "4")) return undefined;
  const command = [python.executable, "-m", "jupyterlab"];
  return { command, version: python.jupyterlab, plotly: isAtLeast(python.plotly, "6") };
}

async function privateJupyter(): Promise<Jupyter | undefined> {
  if (!existsSync(receipt()) || readFileSync(receipt(), "utf8") !== REQUIREMENTS.join("\n")) return undefined;
  // An environment dies with the Python that made it, so it is tried each time.
  return jupyterOf(await describePython([venvPython(environment())]));
}

/** One that pipx, uv or Homebrew installed, whose Python is not on PATH. */
async function standaloneJupyter(): Promise<Jupyter | undefined> {
  const version = await outputOf(["jupyter-lab", "--version"]);
  return version && /^\d/.test(version) && isAtLeast(version, "4")
    ? { command: ["jupyter-lab"], version }
    : undefined;
}

/** The JupyterLab of `AFFECT_LAB_PYTHON`, else ours, else the user's. */
export async function findJupyter(): Promise<Jupyter | undefined> {
  if (process.env.AFFECT_LAB_PYTHON) return jupyterOf(await findPython()) ?? privateJupyter();
  return (await privateJupyter()) ?? jupyterOf(await findPython()) ?? standaloneJupyter();
}

async function buildEnvironment(signal?: AbortSignal): Promise<void> {
  const python = await findPython();
  if (!python?.venv) throw new Error(pythonAdvice(python));
  console.error(`Installing JupyterLab in ${environment()}. This is done once, and takes a minute or two.`);
  if (!(await runModule(python.executable, ["venv", "--clear", environment()], signal))) {
    throw new Error(`${python.executable} could not make a virtual environment in ${environment()}.`);
  }
  const install = (...flags: string[]) =>
    runModule(
      venvPython(environment()),
      ["pip", "install", ...PIP_FLAGS, "--no-user", "--no-compile", ...flags, ...REQUIREMENTS],
      signal,
    );
  const prepared = preparedFolder();
  const wheels = prepared && existsSync(join(prepared, "wheels")) && join(prepared, "wheels");
  if (!(wheels && (await install("--no-index", "--find-links", wheels))) && !(await install())) {
    const unsuited = wheels
      ? ` The packages in ${wheels} do not suit Python ${python.version} on this system.`
      : "";
    throw new Error(
      `pip could not install JupyterLab; its messages are above.${unsuited} Is the network up?`,
    );
  }
  writeFileAtomic(receipt(), REQUIREMENTS.join("\n"));
}

/** Our private JupyterLab, installed now if need be: from a prepared folder if it suits, else from PyPI. */
export async function installJupyter(signal?: AbortSignal): Promise<Jupyter> {
  mkdirSync(jupyterPath(), { recursive: true });
  const release = await lock(environment(), { realpath: false }).catch((error: unknown) => {
    if (codeOf(error) !== "ELOCKED") throw error;
    throw new Error("Another affect-lab is installing JupyterLab. Try again when it has finished.");
  });
  try {
    const ready = await privateJupyter();
    if (ready) return ready;
    await buildEnvironment(signal);
    const built = await privateJupyter();
    if (!built)
      throw new Error(`The JupyterLab in ${environment()} does not start. Delete it and try again.`);
    return built;
  } finally {
    await release();
  }
}

/** Downloads what `installJupyter` needs, for this system and this version of Python. Returns that version. */
export async function downloadWheels(folder: string, signal?: AbortSignal): Promise<string> {
  const python = await findPython();
  if (!python) throw new Error(pythonAdvice());
  // A system's Python may have no pip; our environment always has.
  const hasPip = await outputOf([python.executable, "-m", "pip", "--version"]);
  const executable = hasPip ? python.executable : (await installJupyter(signal)).command[0];
  const args = ["pip", "download", ...PIP_FLAGS, "--only-binary=:all:", "--dest", folder, ...REQUIREMENTS];
  if (await runModule(executable, args, signal)) return python.version;
  throw new Error("pip could not download JupyterLab; its messages are above.");
}

/** Installs what the peers need, once. */
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../dist/formats/atomic.js";
import { hashValue } from "../dist/formats/hash.js";
import { readJson } from "../dist/formats/json.js";
import { cachePath } from "../dist/formats/paths.js";
import { benchPath } from "./peer-process.mjs";

const WINDOWS = process.platform === "win32";

/** Runs a program with its output on standard error, which keeps standard output for the results. */
function run(purpose, command, args) {
  console.error(`${purpose}…`);
  const { status, signal, error } = spawnSync(command, args, { stdio: ["ignore", 2, 2] });
  if (status !== 0)
    throw new Error(`${purpose} failed: ${error?.message ?? signal ?? `exit code ${status}`}`);
}

/** `AFFECT_LAB_PYTHON`, or else the interpreter of a private environment in our cache folder. */
export function python() {
  if (process.env.AFFECT_LAB_PYTHON) return process.env.AFFECT_LAB_PYTHON;
  const requirements = benchPath("requirements.txt");
  const folder = cachePath("bench", `python-${hashValue(readFileSync(requirements, "utf8")).slice(0, 12)}`);
  const interpreter = join(folder, WINDOWS ? "Scripts/python.exe" : "bin/python");
  // An environment cannot be moved into place, so a file marks it as whole.
  const complete = join(folder, "complete");
  if (existsSync(complete) && existsSync(interpreter)) return interpreter;
  try {
    run("Creating a Python environment", WINDOWS ? "python" : "python3", ["-m", "venv", "--clear", folder]);
    run("Installing PyTorch", interpreter, ["-m", "pip", "install", "--quiet", "-r", requirements]);
  } catch (error) {
    const advice = `Install Python 3, or set AFFECT_LAB_PYTHON to an interpreter with the packages in ${requirements}`;
    throw new Error(`${error.message}. ${advice}`, { cause: error });
  }
  writeFileSync(complete, "");
  return interpreter;
}

/** Installs node-llama-cpp with this system's CPU binary, and without its large GPU binaries. */
export function installLlamaCpp() {
  const version = readJson(benchPath("package.json")).dependencies["node-llama-cpp"];
  const system = `${{ win32: "win", darwin: "mac" }[process.platform] ?? process.platform}-${process.arch}`;
  const binary = `@node-llama-cpp/${system === "mac-arm64" ? "mac-arm64-metal" : system}`;
  const manifests = ["node-llama-cpp", binary].map((name) => benchPath(`node_modules/${name}/package.json`));
  if (manifests.every((path) => existsSync(path) && readJson(path).version === version)) return;
  // Windows cannot start npm without a shell, but `npm run` says where its script is.
  const [command, ...npm] = process.env.npm_execpath ? [process.execPath, process.env.npm_execpath] : ["npm"];
  const flags = [
    "--omit=optional",
    "--ignore-scripts",
    "--no-save",
    "--no-package-lock",
    "--no-audit",
    "--no-fund",
  ];
  run("Installing node-llama-cpp", command, [
    ...npm,
    "install",
    "--prefix",
    benchPath("."),
    ...flags,
    `${binary}@${version}`,
  ]);
}

/** Writes a checkpoint as GGUF. Any type but Q8_0 needs llama.cpp's `llama-quantize`, on the PATH or in LLAMA_QUANTIZE. */
export function convert(folder, path, type) {
  const write = (out, type) =>
    run("Converting the model to GGUF", python(), [benchPath("to_gguf.py"), folder, out, "--type", type]);
  if (type === "Q8_0") return write(path, type);
  try {
    write(`${path}.f16`, "F16");
    run(`Quantising to ${type}`, process.env.LLAMA_QUANTIZE ?? "llama-quantize", [`${path}.f16`, path, type]);
  } finally {
    rmSync(`${path}.f16`, { force: true });
  }
}

/** The model as a GGUF file, which is made once. */
export function ggufFile({ folder, commit }, type = "Q8_0") {
  const version = commit ?? readdirSync(folder).map((name) => [name, statSync(join(folder, name)).mtimeMs]);
  const key = hashValue([folder, version, readFileSync(benchPath("to_gguf.py"), "utf8")]).slice(0, 12);
  const path = cachePath("bench", `${key}-${type}.gguf`);
  if (!existsSync(path)) replaceFile(path, (draft) => convert(folder, draft, type));
  return path;
}

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { writeFileAtomic } from "../../formats/atomic";
import { packagePath } from "../../formats/paths";

/** The user's Jupyter data folder, found as `jupyter_core.paths.jupyter_data_dir` finds it. */
function userDataFolder(): string {
  const { JUPYTER_DATA_DIR, JUPYTER_CONFIG_DIR, APPDATA, XDG_DATA_HOME } = process.env;
  if (JUPYTER_DATA_DIR) return JUPYTER_DATA_DIR;
  if (process.platform === "darwin") return join(homedir(), "Library", "Jupyter");
  if (process.platform !== "win32")
    return join(XDG_DATA_HOME || join(homedir(), ".local", "share"), "jupyter");
  return APPDATA ? join(APPDATA, "jupyter") : join(JUPYTER_CONFIG_DIR || join(homedir(), ".jupyter"), "data");
}

/** The kernel's folder in a Jupyter data folder, the user's own by default. */
export function kernelFolder(dataFolder: string = userDataFolder()): string {
  return resolve(dataFolder, "kernels", "affect-lab");
}

/** The contents of kernel.json, for this Node and this copy of the package. */
export function kernelSpec(): { argv: string[]; [key: string]: unknown } {
  return {
    argv: [process.execPath, packagePath("bin", "kernel.cjs"), "{connection_file}"],
    display_name: "TypeScript (affect-lab)",
    language: "typescript",
    // A signal also stops a cell that never awaits, so it is used wherever there is one.
    interrupt_mode: process.platform === "win32" ? "message" : "signal",
  };
}

/** Registers the kernel in a Jupyter data folder, the user's own by default, and returns the kernel's folder. */
export function installKernel(dataFolder?: string): string {
  const folder = kernelFolder(dataFolder);
  writeFileAtomic(join(folder, "kernel.json"), `${JSON.stringify(kernelSpec(), null, 2)}\n`);
  return folder;
}

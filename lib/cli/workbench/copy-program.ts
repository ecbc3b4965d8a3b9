/** Copies this package with everything it depends on, as plain files, so that it runs with no install. */
import { cpSync, existsSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { readJson } from "../../formats/json";
import { pause } from "../../formats/pause";
import { packagePath } from "../../formats/paths";
import type { JobOptions } from "../../formats/progress";

interface Manifest {
  files?: string[];
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
}

const manifestOf = (folder: string) => readJson(join(folder, "package.json")) as Manifest;

/** The places where Node looks for a package from `folder`, nearest first. */
function placesOf(name: string, folder: string): string[] {
  const above = dirname(folder) === folder ? [] : placesOf(name, dirname(folder));
  return [join(folder, "node_modules", name), ...above];
}

/** Where each package goes, and where it comes from: at the top, unless another version is in the way. */
export function layOut(source: string, target: string, extra: string[] = []): Map<string, string> {
  const layout = new Map([[target, realpathSync(source)]]);
  // Breadth first, as a Map's loop also visits what is added during it.
  for (const [to, from] of layout) {
    const { dependencies, optionalDependencies, peerDependencies } = manifestOf(from);
    const names = Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });
    for (const name of to === target ? [...names, ...extra] : names) {
      const installed = placesOf(name, from).find((place) => existsSync(join(place, "package.json")));
      // Optional packages for other systems are not installed.
      if (!installed) continue;
      const wanted = realpathSync(installed);
      const taken = placesOf(name, to).find((place) => layout.has(place));
      if (!taken) layout.set(join(target, "node_modules", name), wanted);
      else if (layout.get(taken) !== wanted) layout.set(join(to, "node_modules", name), wanted);
    }
  }
  layout.delete(target);
  return layout;
}

/** Copies over what `target` holds, so that the native parts for another system stay. */
export async function copyProgram(target: string, { onProgress, signal }: JobOptions): Promise<void> {
  if (existsSync(target) && !relative(realpathSync(target), realpathSync(packagePath()))) return;
  const copy = (from: string, to: string) =>
    cpSync(from, to, {
      recursive: true,
      dereference: true,
      filter: (path) => path === from || basename(path) !== "node_modules",
    });
  // A clone has the API reference only once it has been asked for.
  const files = manifestOf(packagePath()).files!.filter((name) => existsSync(packagePath(name)));
  for (const name of ["package.json", "LICENSE", ...files]) {
    rmSync(join(target, name), { recursive: true, force: true });
    copy(packagePath(name), join(target, name));
  }
  const engine = existsSync(packagePath("vendor", "ort")) ? [] : ["onnxruntime-node"];
  const layout = layOut(packagePath(), target, engine);
  let done = 0;
  for (const [to, from] of layout) {
    copy(from, to);
    onProgress?.({ task: "Copying the program", done: ++done, total: layout.size, unit: "packages" });
    await pause(signal);
  }
}

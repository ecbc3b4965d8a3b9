import { existsSync } from "node:fs";
import Module, { createRequire } from "node:module";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { packagePath } from "../../formats/paths";
import { load } from "../load";

const NAME = "affect-lab";

/** Whether a package is installed in `folder` or above it. */
function isInstalled(name: string, folder: string): boolean {
  if (existsSync(join(folder, "node_modules", name, "package.json"))) return true;
  return dirname(folder) !== folder && isInstalled(name, dirname(folder));
}

/** Has the kernel's type checker see `target` at `link`, as if that were a symbolic link. */
function pretendLink(link: string, target: string): void {
  const { sys } = createRequire(load.resolve("tslab"))("@tslab/typescript-for-tslab");
  for (const method of ["fileExists", "directoryExists", "getDirectories", "readFile", "realpath"]) {
    const original = sys[method];
    sys[method] = (path: string, ...rest: unknown[]) => {
      const inside = relative(link, path);
      const outside = inside.split(sep)[0] === ".." || isAbsolute(inside);
      return original(outside ? path : resolve(target, inside), ...rest);
    };
  }
}

/**
 * Lets cells import "affect-lab", with its types and Node's, from a notebook in any folder. A copy that
 * the notebook's own project has installed comes first. Call this before tslab makes its converter.
 */
export function provideImports(folder: string): void {
  if (!isInstalled("@types/node", folder)) {
    const types = createRequire(load.resolve("tslab")).resolve("@types/node/package.json");
    pretendLink(join(folder, "node_modules", "@types"), dirname(dirname(types)));
  }
  if (isInstalled(NAME, folder)) return;
  pretendLink(join(folder, "node_modules", NAME), packagePath());

  const loader = Module as unknown as { _resolveFilename(request: string, ...rest: unknown[]): string };
  const original = loader._resolveFilename;
  loader._resolveFilename = function (request, ...rest) {
    const [name, ...inside] = request.split("/");
    return original.call(this, name === NAME ? packagePath(...inside) : request, ...rest);
  };
}

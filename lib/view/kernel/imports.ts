/** What cells can import: our packages from any folder, and the user's own TypeScript files. */
import { existsSync } from "node:fs";
import Module, { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { compileFunction } from "node:vm";
import { packagePath } from "../../formats/paths";
import { load } from "../load";
import type { Checker } from "./checker";
import { toCommonJs } from "./source";

/** Whether a package is installed in `folder` or above it. */
function isInstalled(name: string, folder: string): boolean {
  if (existsSync(join(folder, "node_modules", name, "package.json"))) return true;
  return dirname(folder) !== folder && isInstalled(name, dirname(folder));
}

/**
 * Lets a notebook in any folder import "affect-lab", unless its project has a copy of its own, and the
 * "tslab" that is running. Returns their folders by name.
 */
export function providePackages(folder: string): Record<string, string> {
  const packages: Record<string, string> = {
    tslab: dirname(load.resolve("tslab/package.json")),
    ...(!isInstalled("affect-lab", folder) && { "affect-lab": packagePath() }),
  };
  const loader = Module as unknown as { _resolveFilename(request: string, ...rest: unknown[]): string };
  const original = loader._resolveFilename;
  loader._resolveFilename = function (request, ...rest) {
    const [name, ...inside] = request.split("/");
    return original.call(
      this,
      Object.hasOwn(packages, name) ? join(packages[name], ...inside) : request,
      ...rest,
    );
  };
  return packages;
}

/** The user's own source files, each run once until one of them is edited. */
export class SourceModules {
  private readonly loaded = new Map<string, { text: string; exports: unknown }>();

  constructor(private readonly checker: Checker) {}

  forgetIfEdited(): void {
    if ([...this.loaded].some(([path, { text }]) => this.checker.read(path) !== text)) this.loaded.clear();
  }

  /** The `require` of a cell or a source file. */
  requireFrom(from: string): NodeJS.Require {
    const native = createRequire(from);
    return Object.assign((name: string) => {
      const found = name.startsWith(".") ? this.checker.resolve(name, from) : undefined;
      const isSource = found && [".ts", ".mts", ".cts", ".js"].includes(found.extension);
      return isSource ? this.run(found.resolvedFileName) : native(name);
    }, native);
  }

  private run(path: string): unknown {
    const known = this.loaded.get(path);
    if (known) return known.exports;
    const module = { text: this.checker.read(path)!, exports: {} };
    const given = {
      module,
      exports: module.exports,
      require: this.requireFrom(path),
      __filename: path,
      __dirname: dirname(path),
    };
    const { outputText } = toCommonJs(module.text, "module.ts");
    this.loaded.set(path, module);
    try {
      compileFunction(outputText, Object.keys(given), { filename: path })(...Object.values(given));
    } catch (error) {
      this.loaded.delete(path);
      throw error;
    }
    return module.exports;
  }
}

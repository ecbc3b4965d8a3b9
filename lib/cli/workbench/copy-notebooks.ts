import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { UsageError } from "../../formats/errors";
import { packagePath } from "../../formats/paths";

/** A notebook's way to one of the package's other folders. */
const UPWARDS = /(?<![\w./])\.\.\/(docs|examples|data\/[\w-]+)\//g;
/** What running the notebooks in a clone leaves beside them. */
const LEFTOVERS = new Set([".ipynb_checkpoints", "runs", "node_modules"]);

/** The files under a folder, as paths from it. */
export function filesUnder(folder: string): string[] {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
}

/**
 * Copies our notebooks into a folder, and inside it the manual and whatever else they point to. A file that
 * is there already is never replaced. Returns the notebooks that were copied, and those that were kept.
 */
export function copyNotebooks(folder: string): { copied: string[]; kept: string[] } {
  if (existsSync(folder) && !statSync(folder).isDirectory()) throw new UsageError(`${folder} is a file.`);
  const add = (name: string, content: string | Buffer): boolean => {
    const path = join(folder, name);
    if (existsSync(path)) return false;
    mkdirSync(dirname(path), { recursive: true });
    // Written anew, since a copy would keep the mode of a read-only package.
    writeFileSync(path, content, { flag: "wx" });
    return true;
  };

  const result = { copied: [] as string[], kept: [] as string[] };
  const linked = new Set<string>();
  for (const name of filesUnder(packagePath("notebooks"))) {
    if (name.split(sep).some((part) => LEFTOVERS.has(part))) continue;
    const content = readFileSync(packagePath("notebooks", name));
    if (!name.endsWith(".ipynb")) {
      add(name, content);
      continue;
    }
    const text = String(content).replace(UPWARDS, (_path, top: string) => {
      linked.add(top);
      return `./${top}/`;
    });
    result[add(name, text) ? "copied" : "kept"].push(name);
  }
  for (const top of result.copied.length ? linked : []) {
    for (const name of filesUnder(packagePath(top)))
      add(join(top, name), readFileSync(packagePath(top, name)));
  }
  return result;
}

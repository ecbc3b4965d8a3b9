import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, posix, relative, sep } from "node:path";
import { UsageError } from "../../formats/errors";
import { packagePath } from "../../formats/paths";

/** A notebook's way to one of the package's other folders. */
const UPWARDS = /(?<![\w./])\.\.\/(docs|examples|data\/[\w-]+)\//g;
/** A Markdown link or image that leads to a file: its text, its path and its anchor. */
const LINK = /!?\[((?:[^[\]]|\[[^\]]*\])*)\]\((?![a-z]+:|#)([^)#\s]+)([^)]*)\)/g;
/** What is copied if a page links to it. The source code would only confuse a project's own tools. */
const WORTH_COPYING = /^(docs|examples|data|figures)\//;
/** What running the notebooks in a clone leaves beside them. */
const LEFTOVERS = new Set([".ipynb_checkpoints", "runs", "node_modules"]);

/** The files under a folder, as paths from it. */
export function filesUnder(folder: string): string[] {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
}

/** A page whose links work beside the copied notebooks. `need` is told the files that they lead to. */
function relinked(page: string, need: (path: string) => void): string {
  const from = posix.dirname(page);
  return readFileSync(packagePath(page), "utf8").replace(LINK, (link, text, target, anchor) => {
    const path = posix.join(from, target);
    if (/^notebooks(\/|$)/.test(path))
      return `[${text}](${posix.relative(from, posix.relative("notebooks", path))}${anchor})`;
    if (!WORTH_COPYING.test(path) || !existsSync(packagePath(path)))
      return `${text} (\`${path}\` in affect-lab's source)`;
    need(path);
    return link;
  });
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
  // A Set's loop also visits what is added during it.
  for (const path of result.copied.length ? linked : []) {
    const source = packagePath(path);
    if (statSync(source).isDirectory())
      for (const name of readdirSync(source)) linked.add(posix.join(path, name));
    else add(path, path.endsWith(".md") ? relinked(path, (more) => linked.add(more)) : readFileSync(source));
  }
  return result;
}

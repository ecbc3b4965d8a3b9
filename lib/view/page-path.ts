import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { FILES } from "../experiment/folder";
import { UsageError } from "../formats/errors";
import { checkReplaceable } from "../formats/replaceable";

/** A page replaces only another page. Among a study's own files, even a new one could be taken for data. */
export function checkPagePath(path: string): void {
  if (typeof path !== "string")
    throw new UsageError("Give the path of the page to write, such as report.html.");
  checkReplaceable(path, "a web page", /^\s*<!doctype html/i);
  if (existsSync(join(dirname(resolve(path)), FILES.manifest)) && !/\.html?$/i.test(path))
    throw new UsageError(`${path} would lie among a study's own files. Give it a name that ends in .html.`);
}

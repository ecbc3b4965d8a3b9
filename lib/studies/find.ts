import { createRequire } from "node:module";
import { resolve } from "node:path";
import { importStudy, type Study } from "../experiment";
import { UsageError } from "../formats/errors";
import { packagePath } from "../formats/paths";
import { STUDIES } from "./index";

/** The names kept for the papers' studies, whether or not this version has them. */
const PAPERS = ["e-steer", "heart", "relational", "suva"];

/** What a study's file gets when it imports us, and our zod if it has none of its own. */
function modulesFor(file: string, isLoading: () => boolean): Record<string, unknown> {
  const ours = createRequire(__filename);
  const api = ours(packagePath("dist", "index.js")) as { run(...args: unknown[]): unknown };
  // A program that runs its own study would do so here, whatever was asked of it, even in a dry run.
  const run = (...args: unknown[]) => {
    if (!isLoading()) return api.run(...args);
    throw new UsageError(
      "it calls run() itself. Start it with node, or put `export default study` in place of that call.",
    );
  };
  const modules = { "affect-lab": { ...api, run } };
  try {
    createRequire(resolve(file)).resolve("zod");
    return modules;
  } catch {
    return { ...modules, zod: ours("zod") };
  }
}

async function studyIn(file: string): Promise<Study> {
  let isLoading = true;
  const study = await importStudy(
    file,
    modulesFor(file, () => isLoading),
  );
  isLoading = false;
  return study;
}

/** One of our studies by its name, or a user's own by the path of its file. */
export async function findStudy(nameOrFile: string): Promise<Study> {
  if (Object.hasOwn(STUDIES, nameOrFile)) return STUDIES[nameOrFile];
  if (/\.[cm]?[jt]s$/i.test(nameOrFile)) return studyIn(nameOrFile);
  const problem = PAPERS.includes(nameOrFile)
    ? `The study ${nameOrFile} is not available in this version`
    : `There is no study ${nameOrFile}`;
  throw new UsageError(
    `${problem}. Give ${Object.keys(STUDIES).join(", ")} or a file such as ./my-study.ts.`,
  );
}

import { createRequire } from "node:module";
import { resolve } from "node:path";
import { importStudy, type Study } from "../experiment";
import { UsageError } from "../formats/errors";
import { packagePath } from "../formats/paths";
import { STUDIES } from "./index";

/** The names kept for the papers' studies, whether or not this version has them. */
const PAPERS = ["e-steer", "heart", "relational", "suva"];

/** What a study's file gets when it imports us, and our zod if it has none of its own. */
function modulesFor(file: string): Record<string, unknown> {
  const ours = createRequire(__filename);
  const modules = { "affect-lab": ours(packagePath("dist", "index.js")) as unknown };
  try {
    createRequire(resolve(file)).resolve("zod");
    return modules;
  } catch {
    return { ...modules, zod: ours("zod") };
  }
}

/** One of our studies by its name, or a user's own by the path of its file. */
export async function findStudy(nameOrFile: string): Promise<Study> {
  if (Object.hasOwn(STUDIES, nameOrFile)) return STUDIES[nameOrFile];
  if (/\.[cm]?[jt]s$/i.test(nameOrFile)) return importStudy(nameOrFile, modulesFor(nameOrFile));
  const problem = PAPERS.includes(nameOrFile)
    ? `The study ${nameOrFile} is not available in this version`
    : `There is no study ${nameOrFile}`;
  throw new UsageError(
    `${problem}. Give ${Object.keys(STUDIES).join(", ")} or a file such as ./my-study.ts.`,
  );
}

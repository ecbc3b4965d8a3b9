import { UsageError } from "../formats/errors";
import type { Cell, Item, Study, StudyDefinition } from "./types";

/** Refuses a name that could not be a file's name on every system. */
export function checkName(name: unknown, what: string): void {
  if (typeof name === "string" && /^[a-z0-9][\w-]{0,99}$/i.test(name)) return;
  throw new UsageError(`${what} must be made of letters, digits, - and _, not ${JSON.stringify(name)}.`);
}

const FUNCTIONS = [
  "design",
  "prepare",
  "trial",
  "grade",
  "grader",
  "analyse",
  "compare",
  "tokensPerTrial",
] as const;
const MEMBERS = [
  ...["name", "title", "description", "version", "settings", "profiles", "extendable", "gradingSettings"],
  ...["contrasts", "outputs", ...FUNCTIONS],
];

/** Checks a study's shape, and lets TypeScript infer the types of its settings, items, results and grades. */
export function defineStudy<
  S = Record<string, never>,
  I extends Item = Item,
  C = Cell,
  P = undefined,
  R = unknown,
  G = Record<string, unknown>,
>(study: StudyDefinition<S, I, C, P, R, G>): StudyDefinition<S, I, C, P, R, G> {
  checkStudy(study);
  return study;
}

/** A study's file is loaded without a type check, so its mistakes are caught here. */
export function checkStudy(study: Study): void {
  checkName(study?.name, "A study's name");
  const refuse = (why: string) => new UsageError(`The study ${study.name} ${why}.`);
  const unknown = Object.keys(study).filter((key) => !MEMBERS.includes(key));
  if (unknown.length) throw refuse(`has unknown ${unknown.join(", ")}; a study has ${MEMBERS.join(", ")}`);
  for (const key of FUNCTIONS) {
    const optional = key !== "design" && key !== "trial" && study[key] === undefined;
    if (!optional && typeof study[key] !== "function") throw refuse(`needs a function as its ${key}`);
  }
  if (study.grade && study.grader) throw refuse("has both grade and grader; keep one");
  if (study.settings && typeof study.settings.parse !== "function") {
    throw refuse("needs a schema as its settings, such as z.object({ items: z.int().default(20) })");
  }
}

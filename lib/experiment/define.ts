import { z } from "zod";
import { UsageError } from "../formats/errors";
import { callback, parseOptions } from "../formats/options";
import { contrastSchema, filterSchema } from "./claims/schema";
import type { Cell, Item, Study, StudyDefinition } from "./types";

/** Refuses a name that could not be a file's name on every system. */
export function checkName(name: unknown, what: string): void {
  if (typeof name === "string" && /^[a-z0-9][\w-]{0,99}$/i.test(name)) return;
  throw new UsageError(`${what} must be made of letters, digits, - and _, not ${JSON.stringify(name)}.`);
}

const record = z.record(z.string(), z.unknown());
const names = z.array(z.string());
const isSchema = (value: unknown) => typeof (value as Study["settings"])?.parse === "function";

/** `StudyDefinition` is generic in what its functions pass on, which no schema can say, so it is written apart. */
const studySchema = z
  .strictObject({
    name: z.string(),
    title: z.string(),
    description: z.string(),
    version: z.number(),
    settings: z.custom(isSchema, "expected a schema, such as z.object({ items: z.int().default(20) })"),
    profiles: z.strictObject({ quick: record, reference: record, paper: record }).partial(),
    extendable: names,
    gradingSettings: names,
    design: callback(),
    prepare: callback(),
    trial: callback(),
    grade: callback(),
    grader: callback(),
    contrasts: z.union([z.array(contrastSchema), callback()]),
    analyse: callback(),
    compare: callback(),
    outputs: z.union([z.record(z.string(), filterSchema), callback()]),
    quoted: z.union([names, callback()]),
    tokensPerTrial: callback(),
  } satisfies Record<keyof Study, z.ZodType>)
  .partial()
  .required({ design: true, trial: true });

/**
 * Checks a study's shape, and lets TypeScript infer the types of its settings, items, results and grades.
 *
 * @example
 * ```ts
 * import { defineStudy } from "affect-lab";
 *
 * const study = defineStudy({
 *   name: "thanks",
 *   design: () => ({ factors: { opening: ["Thanks!", "Hurry."] }, items: [{ id: "rain" }, { id: "tea" }] }),
 *   trial: ({ model, item, cell }) => model.generate(`${cell.opening} Tell me about ${item.id}.`),
 *   grade: ({ result }) => ({ words: result.text.split(" ").length }),
 * });
 * console.log(study.name); // thanks
 * ```
 */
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
  parseOptions(typeof study?.name === "string" ? `the study ${study.name}` : "a study", studySchema, study);
  checkName(study.name, "A study's name");
  if (study.grade && study.grader)
    throw new UsageError(`The study ${study.name} has both grade and grader; keep one.`);
}

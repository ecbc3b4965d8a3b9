/** A study's contrasts, checked before anything has run. */
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { intersection } from "../../formats/values";
import { checkName } from "../define";
import { beforeRunning, describeWhere, matches } from "../filter";
import type { Plan, PlannedTrial } from "../plan";
import type { Contrast, Study, Where } from "../types";
import { checkFigure } from "./exhibits";
import { claimsIn, rowsOf, type Stated } from "./rows";
import { contrastSchema, faultIn } from "./schema";
import { armsOf, compares, controlArmsOf, leavesOf, withoutNet } from "./terms";

/** Refuses a contrast that is malformed whatever the design. */
export function checkContrast(contrast: Contrast): Contrast {
  checkName(contrast?.id, "A contrast's id");
  parseOptions(`the contrast ${contrast.id}`, contrastSchema, contrast);
  const refuse = (why: string) => new UsageError(`The contrast ${contrast.id} is not valid: ${why}.`);
  if (contrast.compute && !contrast.trials && !compares(contrast))
    throw refuse("with compute it needs trials");
  const fault = contrast.compute
    ? undefined
    : rowsOf(contrast)
        .map((row) => faultIn(row.contrast))
        .find(Boolean);
  if (fault) throw refuse(fault);
  const isClaim = claimsIn(contrast).length > 0;
  if (isClaim && contrast.level !== undefined) throw refuse("a claim's level is set for it, by `primary`");
  checkFigure(contrast);
  return contrast;
}

/** A study's contrasts under these settings. */
export function contrastsOf({ contrasts = [] }: Study, settings: unknown): Contrast[] {
  const list = typeof contrasts === "function" ? contrasts(settings) : contrasts;
  if (!Array.isArray(list)) throw new UsageError("A study's contrasts must be a list.");
  const ids = new Set<string>();
  for (const contrast of list.map(checkContrast)) {
    const { id, provided, table, figure } = contrast;
    const claims = claimsIn(contrast).map((claim) => claim.id);
    if (!claims.length && !table && !figure) {
      throw new UsageError(
        `The contrast ${id} needs a treatment and a control, terms, a statement or a table.`,
      );
    }
    if (provided !== undefined && !ids.has(provided)) {
      throw new UsageError(`The contrast ${id} is provided ${provided}, which is no earlier claim.`);
    }
    for (const name of new Set([id, ...claims])) {
      if (ids.has(name)) throw new UsageError(`Two contrasts have the id ${name}.`);
      ids.add(name);
    }
  }
  return list;
}

/** The claims that a study states before it runs. */
export function claimsOf(study: Study, settings: unknown): Stated[] {
  return contrastsOf(study, settings).flatMap(claimsIn);
}

/** A selection with each of its lists of levels taken apart. */
function levelByLevel(where: Where): Where[] {
  const lists = Object.entries(where).filter(([key, wanted]) => Array.isArray(wanted) && key !== "item");
  return [
    where,
    ...lists.flatMap(([key, levels]) => [levels].flat().map((level) => ({ ...where, [key]: level }))),
  ];
}

/** Refuses a claim that the design cannot answer, and warns of one whose control arm it lacks. */
export function checkAgainstDesign(claim: Stated, plan: Plan, warn?: (message: string) => void): void {
  if (claim.compute && !compares(claim)) return;
  const refuse = (why: string) => new UsageError(`The contrast ${claim.id} ${why}.`);
  const isAbsent = (where: Where) => !plan.select(beforeRunning(where)).length;
  const absent = armsOf(withoutNet(claim)).flatMap(levelByLevel).find(isAbsent);
  if (absent) throw refuse(`asks for ${describeWhere(absent)}, which is not in the design`);
  const control = controlArmsOf(claim).find(isAbsent);
  if (control) {
    warn?.(
      `The claim ${claim.id} cannot be supported: its control arm, ${describeWhere(control)}, is not in the design.`,
    );
  }
  for (const leaf of leavesOf(control ? withoutNet(claim) : claim)) {
    const arms = armsOf(leaf);
    const { treatment, control, where } = leaf;
    const trials = arms.map((arm) => plan.select(beforeRunning(arm)));
    const isInBoth = (trial: PlannedTrial) =>
      [treatment, control].every((arm) => arm && matches(trial, { ...where, ...arm }));
    if (!arms.length || trials[0].some(isInBoth))
      throw refuse("has the same trials in its treatment and its control");
    const items = trials.map((own) => new Set(own.map(({ item }) => item)));
    if (!intersection(items).length) {
      throw refuse("cannot be paired: no item is in all of its conditions");
    }
  }
}

/** A study's file is loaded without a type check, so the mistakes in its contrasts are caught here. */
import { z } from "zod";
import { callback } from "../../formats/options";
import { boundsSchema, levelOption } from "../../stats/interval";
import { expectationSchema } from "../../stats/verdict";
import type { Comparison } from "../types";
import { leavesOf } from "./terms";

const value = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const where = z.record(z.string(), z.union([value, z.array(value)]).optional());
export const filterSchema = z.union([where, z.array(where)]);
const terms = z.array(z.tuple([z.number(), where]));
const only = z.union([where, callback()]);
const branches: z.ZodType = z.lazy(() => z.array(variant).min(1));

const variant = z
  .strictObject({
    measure: z.union([z.string().min(1), callback()]),
    statistic: callback(),
    treatment: where,
    control: where,
    terms,
    where,
    net: z.union([where, terms]),
    least: branches,
    greatest: branches,
    missing: z.union([z.number(), z.literal("omit")]),
    unreadable: only,
    bounds: boundsSchema.refine(([least, greatest]) => least < greatest, "expected [least, greatest]"),
    clip: z.number().positive(),
    only,
    cluster: z.union([z.string(), callback()]),
    level: levelOption,
  })
  .partial();

const exhibit = z.strictObject({ id: z.string(), title: z.string(), caption: z.string(), paper: z.string() });
const digits = z.int().min(0).max(20).optional();

export const hypothesisShape = {
  id: z.string(),
  statement: z.string(),
  ...expectationSchema.shape,
  primary: z.boolean(),
  reported: z
    .strictObject({ text: z.string(), value: z.number().optional(), source: z.string().optional() })
    .optional(),
  departures: z.array(z.string()).optional(),
};

const fields = z
  .strictObject({
    ...variant.shape,
    ...hypothesisShape,
    unit: z.string(),
    evidence: z.array(z.string()),
    by: z.record(z.string(), z.union([z.array(value), z.record(z.string(), z.union([z.string(), variant]))])),
    columns: z.record(z.string(), variant.extend({ label: z.string(), digits })),
    table: exhibit
      .partial({ id: true, paper: true })
      .extend({ label: z.string().optional(), digits, scale: z.number().positive().optional() }),
    figure: exhibit
      .extend({
        kind: z.enum(["forest", "curve"]),
        x: z.string(),
        series: z.string(),
        panel: z.string(),
        xTitle: z.string(),
        yTitle: z.string(),
        sharedY: z.boolean(),
      })
      .partial()
      .required({ kind: true }),
    needs: callback(),
    remark: callback(),
    compute: callback(),
    trials: filterSchema,
    provided: z.string(),
    ownControl: z.string().min(1),
  })
  .partial();

/** What is wrong with the form of a comparison whose fields are each well typed. */
export function faultIn(comparison: Comparison): string | undefined {
  if (comparison.least && comparison.greatest) return "give least or greatest, not both";
  for (const { measure, statistic, treatment, control, terms, missing, bounds } of leavesOf(comparison)) {
    if (!measure === !statistic) return "it needs either a measure or a statistic";
    if (!treatment !== !control) return "it needs both a treatment and a control";
    if (treatment && terms) return "give terms or a treatment and a control, not both";
    if (typeof missing === "number" && bounds && (missing < bounds[0] || missing > bounds[1])) {
      return "missing lies outside the bounds";
    }
  }
  return undefined;
}

export const contrastSchema = fields.required({ id: true });

/** A whole contrast will do too, so that a claim can be varied and estimated again. */
export const comparisonSchema = fields.superRefine((comparison, context) => {
  const message = context.issues.length ? undefined : faultIn(comparison as Comparison);
  if (message) context.addIssue({ code: "custom", message });
});

import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { toCsv } from "../formats/csv";
import { UsageError } from "../formats/errors";
import { checkName } from "./define";
import { FILES, store, storeJson } from "./folder";
import { plain } from "./plain";
import type { Analysis } from "./types";

const value = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const titled = { id: z.string(), title: z.string(), caption: z.string() };
const schema = z.strictObject({
  tables: z.array(
    z.looseObject({
      ...titled,
      columns: z.array(z.looseObject({ key: z.string() })).min(1),
      rows: z.array(z.looseObject({ values: z.record(z.string(), value) })),
    }),
  ),
  figures: z.array(z.looseObject({ ...titled, data: z.array(z.looseObject({})), layout: z.looseObject({}) })),
  claims: z.array(
    z.looseObject({
      id: z.string(),
      statement: z.string(),
      verdict: z.enum(["reproduced", "contradicted", "absent", "inconclusive", "not testable"]),
      estimate: z.looseObject({ value: z.number(), level: z.number(), n: z.number() }).nullable(),
    }),
  ),
  answer: z.string().optional(),
  notes: z.array(z.string()),
});

/** What a study's `analyse` returned, as plain JSON, or an error that says where it is malformed. */
export function checkAnalysis(returned: Partial<Analysis> | undefined): Analysis {
  const {
    tables = [],
    figures = [],
    claims = [],
    notes = [],
    ...rest
  } = plain(returned ?? {}, "An analysis");
  const analysis = { tables, figures, claims, notes, ...rest };
  const [issue] = schema.safeParse(analysis).error?.issues ?? [];
  if (issue)
    throw new UsageError(
      `The analysis is malformed at ${issue.path.join(".") || "its top"}: ${issue.message}`,
    );
  return analysis;
}

function checkIds(kind: string, outputs: { id: string }[]): void {
  // Some file systems ignore case.
  const ids = outputs.map(({ id }) => id.toLowerCase());
  for (const [index, { id }] of outputs.entries()) {
    checkName(id, `A ${kind}'s id`);
    if (ids.indexOf(ids[index]) < index) throw new UsageError(`Two ${kind}s have the id ${id}.`);
  }
}

/** Stores an analysis, with each table also as CSV. Those of an earlier analysis are removed. */
export function storeAnalysis(folder: string, { tables, figures, claims, answer, notes }: Analysis): void {
  checkIds("table", tables);
  checkIds("figure", figures);
  checkIds("claim", claims);
  const csvFolder = join(folder, FILES.tables);
  const names = tables.map(({ id }) => `${id}.csv`);
  for (const name of existsSync(csvFolder) ? readdirSync(csvFolder) : []) {
    if (name.endsWith(".csv") && !names.includes(name)) rmSync(join(csvFolder, name));
  }
  for (const [index, { columns, rows }] of plain(tables, "A table").entries()) {
    const keys = columns.map(({ key }) => key);
    store(
      join(csvFolder, names[index]),
      toCsv(
        keys,
        rows.map(({ values }) => keys.map((key) => values[key] ?? null)),
      ),
    );
  }
  storeJson(join(folder, FILES.claims), claims);
  storeJson(join(folder, FILES.analysis), { answer, notes, tables, figures });
}

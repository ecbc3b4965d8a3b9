import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { toCsv } from "../formats/csv";
import { UsageError } from "../formats/errors";
import { checkName } from "./define";
import { FILES, readManifest, store, storeJson } from "./folder";
import { plain } from "./plain";
import type { Analysis, Table, Value } from "./types";

const value = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const titled = { id: z.string(), title: z.string(), caption: z.string(), paper: z.string().optional() };
const column = z.looseObject({ key: z.string(), interval: z.tuple([z.string(), z.string()]).optional() });
const schema = z.strictObject({
  tables: z.array(
    z.looseObject({
      ...titled,
      columns: z.array(column).min(1),
      rows: z.array(z.looseObject({ values: z.record(z.string(), value) })),
    }),
  ),
  figures: z.array(z.looseObject({ ...titled, data: z.array(z.looseObject({})), layout: z.looseObject({}) })),
  claims: z.array(
    z.looseObject({
      id: z.string(),
      statement: z.string(),
      verdict: z.enum([
        "reproduced",
        "contradicted",
        "absent",
        "smaller than claimed",
        "inconclusive",
        "not testable",
      ]),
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
  checkOutputs(analysis);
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

function checkOutputs({ tables, figures, claims }: Analysis): void {
  checkIds("table", tables);
  checkIds("figure", figures);
  checkIds("claim", claims);
}

/** A table as CSV. `cell` may round its values. */
export function tableCsv({ columns, rows }: Table, cell = (value: Value): Value => value): string {
  const keys = [...new Set(columns.flatMap(({ key, interval = [] }) => [key, ...interval]))];
  return toCsv(
    keys,
    rows.map(({ values }) => keys.map((key) => cell(values[key] ?? null))),
  );
}

function storeTables(folder: string, tables: Table[]): void {
  const names = tables.map(({ id }) => `${id}.csv`);
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    if (name.endsWith(".csv") && !names.includes(name)) rmSync(join(folder, name));
  }
  for (const [index, table] of plain(tables, "A table").entries())
    store(join(folder, names[index]), tableCsv(table));
}

/** JSON whose outer `depth` levels are broken into lines. */
function outline(value: unknown, depth: number, indent = ""): string {
  if (!depth || value === null || typeof value !== "object") return JSON.stringify(value);
  const isList = Array.isArray(value);
  const lines = Object.entries(value)
    .filter(([, part]) => part !== undefined)
    .map(
      ([key, part]) =>
        `${indent} ${isList ? "" : `${JSON.stringify(key)}: `}${outline(part, depth - 1, `${indent} `)}`,
    );
  const [open, close] = isList ? "[]" : "{}";
  return lines.length ? `${open}\n${lines.join(",\n")}\n${indent}${close}` : open + close;
}

/** The depth of a table's rows and a figure's traces, each of which gets one line. */
const ROW_DEPTH = 4;

/** Stores an analysis and, except in an export, each table as CSV. Those of an earlier analysis are removed. */
export function storeAnalysis(folder: string, analysis: Analysis): void {
  checkOutputs(analysis);
  const { tables, figures, claims, answer, notes } = analysis;
  if (!readManifest(folder)?.exported) storeTables(join(folder, FILES.tables), tables);
  storeJson(join(folder, FILES.claims), claims);
  store(join(folder, FILES.analysis), `${outline({ answer, notes, tables, figures }, ROW_DEPTH)}\n`);
}

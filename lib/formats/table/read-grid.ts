import { readFileSync, statSync } from "node:fs";
import { extname } from "node:path";
import { gunzipSync } from "node:zlib";
import { codeOf, messageOf } from "../errors";
import { decode } from "./decode";
import { checkBytes, type Grid, MAX_BYTES, TableFault } from "./grid";
import { readJsonTable } from "./read-json";
import { readParquet } from "./read-parquet";
import { readWorkbook } from "./read-workbook";
import type { TableOptions } from "./types";

type Format = NonNullable<TableOptions["format"]>;

const BY_EXTENSION: Record<string, Format> = {
  ".csv": "csv",
  ".tsv": "csv",
  ".json": "json",
  ".jsonl": "jsonl",
  ".ndjson": "jsonl",
  ".parquet": "parquet",
};

/** Files that are often taken for tables, by how they start. */
const NOT_TABLES: [RegExp, string][] = [
  [
    /^\xd0\xcf.\xe0\xa1\xb1/,
    "an old .xls workbook, or one with a password. Save it as .xlsx or CSV, with no password",
  ],
  [/^version https:\/\/git-lfs/, "a Git LFS pointer. Run git lfs pull to get the file"],
  [/^(\xef\xbb\xbf)?\s*<(!doctype html|html|\?xml)/i, "a web page or XML. Save the table itself as CSV"],
  [/^%PDF-/, "a PDF. Save the table as CSV"],
  [/^\{\\rtf/, "rich text. Save it as plain text"],
];

/** A file's bytes, unpacked if it is gzipped. One that is too large is refused unread. */
export function readBytes(path: string): Buffer {
  try {
    checkBytes(statSync(path).size);
    const bytes = readFileSync(path);
    return bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes, { maxOutputLength: MAX_BYTES }) : bytes;
  } catch (error) {
    if (error instanceof TableFault) throw error;
    const causes: Record<string, string> = {
      ENOENT: "there is no such file",
      EISDIR: "it is a folder, not a file",
      EBUSY: "another program has it locked. Close it there",
      Z_BUF_ERROR: "the compressed file is cut short",
      ERR_BUFFER_TOO_LARGE: `it unpacks to more than the limit of ${MAX_BYTES / 1e6} MB. Split it`,
    };
    throw new TableFault(`${causes[codeOf(error) ?? ""] ?? messageOf(error)}.`);
  }
}

/** Gives LF line ends, and blanks the code fence around text copied from a chat, keeping line numbers. */
export function tidy(text: string): string {
  const lines = text.replace(/\r\n?/g, "\n");
  return /^\s*```\w*\n/.test(lines) ? lines.replace(/```\w*/, "").replace(/\n```\s*$/, "\n") : lines;
}

/** Reads a file of any format, which is told by its content first and its extension second. */
export async function readGrid(path: string, options: TableOptions): Promise<Grid> {
  const bytes = readBytes(path);
  const notes: string[] = [];
  const start = bytes.toString("latin1", 0, 200);
  const other = NOT_TABLES.find(([pattern]) => pattern.test(start));
  if (other && options.format !== "lines") throw new TableFault(`it is ${other[1]}.`);
  if (!bytes.length) throw new TableFault("it is empty.");

  const format: Format | undefined =
    options.format ?? BY_EXTENSION[extname(path.replace(/\.gz$/i, "")).toLowerCase()];
  if (format === "xlsx" || start.startsWith("PK\x03\x04")) return readWorkbook(bytes, options, notes);
  if (format === "parquet" || start.startsWith("PAR1\x15")) return readParquet(bytes, options, notes);

  if (/\0\0\0\0\0/.test(start)) throw new TableFault("it is neither text, xlsx nor Parquet.");
  const text = tidy(await decode(bytes, options.encoding, notes));
  if (!text.trim()) throw new TableFault("it is empty.");
  const looksLikeJson = !options.format && /^\s*(\{\s*"|\[\s*\{)/.test(text);
  if (format === "json" || format === "jsonl" || looksLikeJson) {
    return readJsonTable(text, format === "jsonl", options, notes);
  }
  const { readDelimited, readLines } = await import("./read-delimited.js");
  return format === "lines" ? readLines(text, options, notes) : readDelimited(text, !format, options, notes);
}

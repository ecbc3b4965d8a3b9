import { isBlank, quoted, TableFault } from "./grid";
import { parseLiteral } from "./literals";
import { type DecimalMark, numberIn } from "./numbers";
import type { Column } from "./types";

/** How one column's cells are to be read. */
export interface CellRules extends Column {
  /** The mark that the user named: the other is then refused. */
  decimal?: DecimalMark;
  /** The mark to go by in `1.234` and `1,234`, as the other cells prove it. */
  proven?: DecimalMark;
  /** With no proof, `1.234` is still read the usual way, unless the file shows signs of the other. */
  doubtPoint: boolean;
}

/** How R, pandas and people write a missing value. In a text column these are words like any other. */
const MISSING = /^\s*(na|#?n\/a|nan|null|none|<na>)\s*$/i;

/** Whether a column of numbers would count this cell as empty. */
export const isMissing = (cell: unknown): boolean => isBlank(cell) || MISSING.test(String(cell));

/** Whether a cell is a number under either decimal mark. */
export const isNumber = (cell: string): boolean =>
  Number.isFinite(numberIn(cell, ".")) || Number.isFinite(numberIn(cell, ","));

function toText(cell: unknown, { verbatim }: CellRules): string {
  if (cell instanceof Date) return cell.toISOString().replace(/T00:00:00.000Z$|(\.000)?Z$/, "");
  if (typeof cell === "object") throw new TableFault(`${quoted(cell)} is a list or an object, not text.`);
  const text = String(cell);
  if (verbatim) return text;
  // Fixed-width exports pad with NULs. Indentation matters in a cell of several lines, such as code.
  const unpadded = text.replaceAll("\0", "");
  return (text.includes("\n") ? unpadded : unpadded.trim()).normalize("NFC");
}

function toNumber(cell: unknown, { decimal, proven, doubtPoint }: CellRules): number {
  if (typeof cell === "number" && Number.isFinite(cell)) return cell;
  const marks: DecimalMark[] = decimal ? [decimal] : [".", ","];
  const readings =
    typeof cell === "string" ? marks.map((mark) => numberIn(cell, mark)).filter(Number.isFinite) : [];
  if (!readings.length) {
    const kind = cell instanceof Date ? "a date, not a number" : "not a number";
    throw new TableFault(`${quoted(cell instanceof Date ? cell.toISOString() : cell)} is ${kind}.`);
  }
  const [point, comma = point] = readings;
  if (point === comma) return point;
  if (proven) return proven === "." ? point : comma;
  if (!doubtPoint && !String(cell).includes(",")) return point;
  throw new TableFault(
    `${quoted(cell)} could be ${point} or ${comma}. Set the decimal option to "." or ",".`,
  );
}

function toBoolean(cell: unknown): boolean {
  const word = typeof cell === "object" ? "" : String(cell).trim();
  if (/^(true|t|yes|y|1(\.0)?)$/i.test(word)) return true;
  if (/^(false|f|no|n|0(\.0)?)$/i.test(word)) return false;
  throw new TableFault(`${quoted(cell)} is not true or false.`);
}

function toList(cell: unknown): unknown[] {
  const list = typeof cell === "string" ? parseLiteral(cell) : cell;
  if (Array.isArray(list)) return list;
  throw new TableFault(`${quoted(cell)} is not a list. Write one as ["a", "b"] or [1, 2].`);
}

function toJson(cell: unknown, rules: CellRules): unknown {
  return typeof cell === "string" ? (parseLiteral(cell) ?? toText(cell, rules)) : cell;
}

function toScalar(cell: unknown, rules: CellRules): string | number {
  return typeof cell === "number" ? cell : toText(cell, rules);
}

const CONVERTERS = {
  text: toText,
  scalar: toScalar,
  number: toNumber,
  boolean: toBoolean,
  list: toList,
  json: toJson,
};

/** A cell as its column's type; undefined if it is empty and may be. */
export function readCell(cell: unknown, rules: CellRules): unknown {
  const isText = ["text", "json", "scalar"].includes(rules.type);
  const isSpaces = isText && rules.verbatim && typeof cell === "string" && cell !== "";
  const saysMissing = !isText && typeof cell === "string" && MISSING.test(cell);
  if ((!isBlank(cell) && !saysMissing) || isSpaces) return CONVERTERS[rules.type](cell, rules);
  if (rules.optional) return undefined;
  throw new TableFault(
    saysMissing ? `a value is needed, not ${quoted(cell)}.` : "a value is needed, but there is none.",
  );
}

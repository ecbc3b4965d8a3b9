import { CsvError, type Options, parse } from "csv-parse/sync";
import { type GridRow, TableFault } from "./grid";

/** A delimiter that no text holds, for files of one column. */
export const NO_DELIMITER = "\uFFFF";

/** Ways of quoting, strictest first: the standard, spaces around quotes, and backslash escapes. */
const DIALECTS: Options[] = [{}, { trim: true }, { escape: "\\" }];

const numbered = (records: string[][]): GridRow[] =>
  records.map((cells, index) => ({ row: index + 1, cells }));

function attempt(text: string, options: Options): string[][] | CsvError {
  try {
    return parse(text, { record_delimiter: "\n", relax_column_count: true, ...options }) as string[][];
  } catch (error) {
    if (error instanceof CsvError) return error;
    throw error;
  }
}

/** Quotes inside a cell are text, unless one that was left open has swallowed the rows below. */
function relaxed(text: string, delimiter: string): string[][] | CsvError {
  const on_record = (entry: unknown, { records }: { records: number }) => {
    const { record, raw } = entry as { record: string[]; raw: string };
    const swallowed = record.some((cell) => cell.startsWith('"') && cell.includes("\n"));
    if (swallowed && attempt(raw, { delimiter, trim: true }) instanceof CsvError) {
      throw new CsvError("CSV_QUOTE_NOT_CLOSED", "open quote", undefined, { records: records - 1 });
    }
    return record;
  };
  return attempt(text, { delimiter, relax_quotes: true, ltrim: true, raw: true, on_record });
}

/** Many tab-separated files and lists of sentences are written with no quoting at all. */
function unquoted(text: string, delimiter: string): string[][] | undefined {
  if (delimiter !== "\t" && delimiter !== NO_DELIMITER) return undefined;
  const records = text.split("\n").map((line) => line.split(delimiter));
  const widths = new Set(records.filter((cells) => cells.join("").trim()).map((cells) => cells.length));
  const quotesCells = records.some((cells) => cells.some((cell) => /^"([^"]|"")*"$/.test(cell)));
  return widths.size === 1 && !quotesCells ? records : undefined;
}

/** The records of delimited text with LF line ends, numbered as a spreadsheet would; at most `limit`. */
export function splitRecords(text: string, delimiter: string, limit: number): GridRow[] {
  for (const dialect of DIALECTS) {
    const records = attempt(text, { ...dialect, delimiter, to: limit });
    if (Array.isArray(records)) return numbered(records);
  }
  const records = relaxed(text, delimiter);
  if (Array.isArray(records)) return numbered(records);
  const plain = unquoted(text, delimiter);
  if (plain) return numbered(plain);
  throw new TableFault(
    'a quote is opened and not closed. Write a quote inside a quoted cell twice (""), ' +
      "and check that the file is not cut short.",
    `row ${Number(records.records) + 1}`,
  );
}

/** A rough split of the first lines, each by itself, that never fails: for finding the delimiter. */
export function splitLines(lines: string[], delimiter: string): GridRow[] {
  return numbered(
    lines.map((line) => {
      const records = attempt(line, { delimiter, relax_quotes: true, trim: true });
      return Array.isArray(records) ? (records[0] ?? []) : line.split(delimiter);
    }),
  );
}

import { filled, findHeader, belowHeader, HEADER_ROWS, loneColumn } from "./header";
import {
  checkShape,
  type Grid,
  type GridRow,
  isBlank,
  MAX_CELLS,
  MAX_ROWS,
  quoted,
  TableFault,
} from "./grid";
import { NO_DELIMITER, splitLines, splitRecords } from "./split-records";
import type { TableOptions } from "./types";

const DELIMITERS = ["\t", ",", ";", "|"];
const SEP_LINE = /^"?sep=(.)"?[,;\t]*(?=\n)/i;

interface Layout {
  delimiter: string;
  /** How many wanted columns the header names, and how many cells it has. */
  score: number;
  width: number;
  index: number;
  /** Most lines have as many cells as the header. */
  regular: boolean;
}

function bestLayout(lines: string[], delimiters: string[], options: TableOptions): Layout {
  const layouts = delimiters.map((delimiter) => {
    const rows = splitLines(lines, delimiter);
    const { index, score } = options.header ? { index: 0, score: 0 } : findHeader(rows, options);
    const used = rows.filter(filled);
    const width = options.header?.length ?? (score ? rows[index] : used[0])?.cells.length ?? 0;
    const regular =
      width > 1 && used.filter(({ cells }) => cells.length === width).length > 0.7 * used.length;
    return { delimiter, score, width, index, regular };
  });
  return layouts.sort((a, b) => b.score - a.score || +b.regular - +a.regular || b.width - a.width)[0];
}

/** Whether lines with no header are sentences, whose commas are punctuation, and not rows of cells. */
function isProse(lines: string[], layout: Layout): boolean {
  const bare = lines.filter((line) => line.trim()).map((line) => line.trim());
  const separates = (line: string) => !/^".*"$/.test(line) && /[\t|]|[,;](?![\s"”]|\d{3}\b|$)/.test(line);
  const ends = (line: string) => /[.!?…。]["”']?$/.test(line);
  const opens = ends(bare[0]) || (!layout.regular && bare[0].split(/\s+/).length >= 4);
  return opens && !bare.some(separates);
}

function checkWidth({ headers, rows }: Grid, delimiter: string): void {
  for (const { row, cells } of rows) {
    const extra = cells.slice(headers.length).find((cell) => !isBlank(cell));
    if (extra === undefined) continue;
    throw new TableFault(
      `${quoted(extra)} lies beyond the header's last column. ` +
        `Put a cell that holds ${quoted(delimiter)} in double quotes.`,
      `row ${row}`,
    );
  }
}

/** In a file of one column a comma is punctuation, but a row of quoted cells is a row of cells. */
function checkSingle({ rows }: Grid): void {
  const several = rows.find(({ cells }) => /^"[^"]*"([,;\t]"[^"]*")+$/.test(String(cells[0])));
  if (several)
    throw new TableFault("this row has several cells, but the header has one.", `row ${several.row}`);
}

/** Plain text, one text a line, in which quotes and commas mean nothing. */
export function readLines(text: string, options: TableOptions, notes: string[]): Grid {
  const name = loneColumn(options);
  if (!name)
    throw new TableFault(
      `one text a line cannot fill the columns ${Object.keys(options.columns).join(", ")}.`,
    );
  const rows = text.split("\n").map((line, index) => ({ row: index + 1, cells: [line] }));
  return { headers: [name], rows: rows.filter(filled), unit: "line", notes };
}

/** CSV and its kin, with LF line ends. A `plain` (.txt) file is one text a line unless it shows a header. */
export function readDelimited(text: string, plain: boolean, options: TableOptions, notes: string[]): Grid {
  const given = options.delimiter ?? SEP_LINE.exec(text)?.[1];
  text = text.replace(SEP_LINE, "");
  const lines = text.split("\n", HEADER_ROWS).map((line) => line.slice(0, 100_000));
  const layout = bestLayout(lines, given ? [given] : DELIMITERS, options);
  let { header } = options;

  const lone = loneColumn(options);
  if (lone && !header && !given) {
    const opensFile = !lines.slice(0, layout.index).some((line) => line.trim());
    const hasHeader =
      layout.score > 1 || (layout.score === 1 && opensFile && (layout.regular || layout.width === 1));
    if (plain && !hasHeader && !(layout.regular && layout.delimiter === "\t"))
      return readLines(text, options, notes);
    if (!layout.score && lines.some((line) => line.trim()) && isProse(lines, layout)) {
      header = [lone];
      notes.push("The file has no header, so each row was read as one text.");
    }
  }

  const single = header ? header.length === 1 : layout.width === 1;
  const delimiter = single && !given ? NO_DELIMITER : layout.delimiter;
  const isRule = ({ cells }: GridRow) =>
    delimiter === "|" && cells.every((cell) => /^[\s:-]*$/.test(String(cell)));
  // Twice the rows allowed, since some writers leave a blank line after each.
  const limit = Math.min(2 * MAX_ROWS, Math.ceil(MAX_CELLS / layout.width)) + HEADER_ROWS;
  const records = splitRecords(text, delimiter, limit);
  // Reaching the limit means that the rest was not read.
  if (records.length >= limit) checkShape(records.length, layout.width);
  const grid = belowHeader(
    records.filter((row) => !isRule(row)),
    { ...options, header },
    notes,
  );
  if (delimiter === NO_DELIMITER) checkSingle(grid);
  if (layout.score || header || !Object.keys(options.columns).length) checkWidth(grid, delimiter);
  return { ...grid, delimiter };
}

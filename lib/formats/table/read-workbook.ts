import { messageOf } from "../errors";
import { type Grid, quoted, TableFault } from "./grid";
import { belowHeader, filled, findHeader, keyOf } from "./header";
import type { TableOptions } from "./types";
import { checkWorkbookSize } from "./workbook-size";

async function readSheets(bytes: Buffer): Promise<{ sheet: string; data: unknown[][] }[]> {
  const { default: readExcelFile } = await import("read-excel-file/node");
  try {
    await checkWorkbookSize(bytes);
    // Spreadsheets show 15 digits, which hides the noise in 0.1 + 0.2.
    const parseNumber = (digits: string) => Number(Number(digits).toPrecision(15));
    return await readExcelFile(bytes, { trim: false, parseNumber });
  } catch (error) {
    if (error instanceof TableFault) throw error;
    throw new TableFault(
      `it is not a readable xlsx workbook (${messageOf(error)}). Save it again as .xlsx or CSV.`,
    );
  }
}

/** The named sheet of an xlsx workbook, or the one whose header fits best. */
export async function readWorkbook(bytes: Buffer, options: TableOptions, notes: string[]): Promise<Grid> {
  const all = (await readSheets(bytes)).map(({ sheet, data }) => {
    const rows = data.map((cells, index) => ({ row: index + 1, cells }));
    return { sheet, rows, score: findHeader(rows, options).score };
  });
  const listed = (sheets: typeof all) => sheets.map(({ sheet }) => quoted(sheet)).join(", ");
  const { sheet } = options;
  const sheets = all.filter((one) => (sheet ? keyOf(one.sheet) === keyOf(sheet) : one.rows.some(filled)));
  if (!sheets.length) {
    throw new TableFault(
      sheet ? `there is no sheet ${quoted(sheet)}. It has ${listed(all)}.` : "it is empty.",
    );
  }
  const score = Math.max(...sheets.map((one) => one.score));
  const best = sheets.filter((one) => one.score === score);
  if (best.length > 1 && (score || options.header)) {
    throw new TableFault(`the sheets ${listed(best)} all fit. Choose one with the sheet option.`);
  }
  if (sheets.length > 1) notes.push(`Of its ${sheets.length} sheets, ${quoted(best[0].sheet)} was read.`);
  return belowHeader(best[0].rows, options, notes);
}

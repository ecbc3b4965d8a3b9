import { ZipFile } from "../zip";
import { checkBytes, MAX_CELLS, TableFault } from "./grid";

const FILLED_CELL = /<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!\/)><(?!\/)/g;

/** The parser fills in every cell up to the furthest, so one stray value can exhaust the memory. */
function checkExtent(xml: string): void {
  let [rows, columns] = [0, 0];
  for (const [, letters, digits] of xml.matchAll(FILLED_CELL)) {
    rows = Math.max(rows, Number(digits));
    columns = Math.max(
      columns,
      [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0),
    );
    if (rows * columns > MAX_CELLS) {
      throw new TableFault(
        `at ${letters}${digits} a sheet passes the limit of ${MAX_CELLS.toLocaleString("en-US")} cells. ` +
          "Delete any stray values far from the table, or split it.",
      );
    }
  }
}

/** Refuses a workbook that is small on disk but past the limits once unpacked. */
export async function checkWorkbookSize(bytes: Buffer): Promise<void> {
  const zip = await ZipFile.fromBytes(bytes);
  const parts = zip.names.filter((name) => name.endsWith(".xml"));
  checkBytes(
    parts.reduce((sum, name) => sum + zip.size(name), 0),
    "unpacks to",
  );
  for (const name of parts.filter((name) => name.includes("worksheets/"))) {
    checkExtent((await zip.read(name)).toString("latin1"));
  }
}

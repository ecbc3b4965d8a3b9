import { inflateRawSync } from "node:zlib";
import { checkBytes, MAX_BYTES, MAX_CELLS, TableFault } from "./grid";

const DEFLATED = 8;
const FILLED_CELL = /<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!\/)><(?!\/)/g;

/** The XML files of a ZIP archive, by its central directory (APPNOTE.TXT, 4.3.7 and 4.3.12). */
function* xmlParts(zip: Buffer): Generator<{ name: string; size: number; unpack: () => Buffer }> {
  const end = zip.lastIndexOf("PK\x05\x06");
  if (end < 0) throw new Error("it is cut short");
  let at = zip.readUInt32LE(end + 16);
  while (at + 46 <= end && zip.toString("latin1", at, at + 4) === "PK\x01\x02") {
    const nameEnd = at + 46 + zip.readUInt16LE(at + 28);
    const name = zip.toString("latin1", at + 46, nameEnd);
    const method = zip.readUInt16LE(at + 10);
    const [packed, size, header] = [20, 24, 42].map((offset) => zip.readUInt32LE(at + offset));
    const unpack = () => {
      const start = header + 30 + zip.readUInt16LE(header + 26) + zip.readUInt16LE(header + 28);
      const data = zip.subarray(start, start + packed);
      return method === DEFLATED ? inflateRawSync(data, { maxOutputLength: MAX_BYTES }) : data;
    };
    // All ones means that the number is kept elsewhere (ZIP64); such a part goes unchecked.
    if (name.endsWith(".xml") && ![packed, size, header].includes(0xffffffff)) yield { name, size, unpack };
    at = nameEnd + zip.readUInt16LE(at + 30) + zip.readUInt16LE(at + 32);
  }
}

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
export function checkWorkbookSize(zip: Buffer): void {
  const parts = [...xmlParts(zip)];
  checkBytes(
    parts.reduce((sum, { size }) => sum + size, 0),
    "unpacks to",
  );
  for (const { name, unpack } of parts) {
    if (name.includes("worksheets/")) checkExtent(unpack().toString("latin1"));
  }
}

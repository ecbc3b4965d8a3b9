import { messageOf } from "../errors";
import { isPlainObject } from "../values";
import { checkBytes, checkShape, type Grid, TableFault } from "./grid";
import { fromRecords, itemsOf } from "./records";
import type { TableOptions } from "./types";

/** 64-bit integers become numbers, or text where a number would lose digits. */
function plain(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (Array.isArray(value)) return value.map(plain);
  if (isPlainObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, plain(part)]));
  return value;
}

/** A Parquet file, in any of its compressions. */
export async function readParquet(bytes: Buffer, options: TableOptions, notes: string[]): Promise<Grid> {
  const { parquetMetadata, parquetReadObjects } = await import("hyparquet");
  const { compressors } = await import("hyparquet-compressors");
  const file = new Uint8Array(bytes).buffer;
  try {
    const metadata = parquetMetadata(file);
    checkShape(Number(metadata.num_rows), metadata.schema[0].num_children);
    checkBytes(
      metadata.row_groups.reduce((sum, group) => sum + Number(group.total_byte_size), 0),
      "unpacks to",
    );
    const records = await parquetReadObjects({ file, metadata, compressors });
    return fromRecords(itemsOf(records.map(plain)), "row", options, notes);
  } catch (error) {
    if (error instanceof TableFault) throw error;
    throw new TableFault(`it is not a readable Parquet file, and may be cut short (${messageOf(error)}).`);
  }
}

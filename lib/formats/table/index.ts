export { isMissing, isNumber } from "./cells";
export { readRecords, readTable } from "./read-table";
export { fileOptionsSchema } from "./types";
export type { Column, Columns, FileOptions, Row, Table, TableOptions, Values } from "./types";

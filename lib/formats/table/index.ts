export { readTable } from "./read-table";
export type { Column, Columns, FileOptions, Row, Table, TableOptions, Values } from "./types";

import { type Columns, type FileOptions, readTable, type Values } from "../../formats/table";

/** Turns one file of a public set into its rows. */
export type SetReader<Row> = (path: string, part: string) => Promise<Row[]>;

export const TEXT = { type: "text" } as const;
export const NUMBER = { type: "number" } as const;
export const LIST = { type: "list" } as const;

/** A reader that takes the given columns of a table and converts each row. */
export function eachRow<const C extends Columns, Row>(
  columns: C,
  convert: (values: Values<C>, index: number, part: string) => Row,
  options: FileOptions = {},
): SetReader<Row> {
  return async (path, part) => {
    const { rows } = await readTable(path, { columns, ...options });
    return rows.map(({ values }, index) => convert(values, index, part));
  };
}

/** A Danfo frame as a table, for whatever takes either. */
import type { Table } from "../../experiment";
import { tidy, type Rows, type Tidy } from "../rows";
import { type DataFrame, descriptionOf, type Series } from ".";
import { indexName, isFrame } from "./labels";

/** A Danfo frame or series, a study's table, or plain objects with a field for each column. */
export type RowsOrFrame = Rows | DataFrame | Series;

const freeKey = (key: string, taken: string[]): string =>
  taken.includes(key) ? freeKey(`${key}_`, taken) : key;

function frameRows(frame: DataFrame | Series): Rows {
  const keys = frame.columns.reduce<string[]>((taken, name) => [...taken, freeKey(name, taken)], []);
  const { columns = keys.map((key, i) => ({ key, label: frame.columns[i] })), ...heading } =
    descriptionOf(frame) ?? {};
  // Row numbers say nothing. Labels become the column "index", unless the column that they came from is there.
  const label = indexName(frame);
  const isRepeat = label && !frame.$isSeries && keys.includes(label);
  const index = label === null || isRepeat ? [] : [{ key: freeKey("index", keys), label }];
  const rows = (frame.values as unknown[]).map((row, i) => {
    const cells = frame.$isSeries ? [row] : (row as unknown[]);
    const entries = [
      ...index.map(({ key }) => [key, frame.index[i]]),
      ...keys.map((key, k) => [key, Number.isNaN(cells[k]) ? null : cells[k]]),
    ];
    return { values: Object.fromEntries(entries) };
  });
  return { ...heading, columns: [...index, ...columns], rows } as Rows;
}

/** Any of these as a table. A frame that a study gave keeps its title, caption and headings. */
export function tableOf(
  data: RowsOrFrame,
): Tidy & Partial<Pick<Table, "id" | "title" | "caption" | "paper">> {
  const rows = isFrame(data) ? frameRows(data) : data;
  return { ...(Array.isArray(rows) ? {} : rows), ...tidy(rows) };
}

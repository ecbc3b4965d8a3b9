/** A Danfo frame as a table, for whatever takes either. */
import type { Table } from "../../experiment";
import { tidy, type Rows, type Tidy } from "../rows";
import { type DataFrame, descriptionOf, type Series } from ".";

/** A Danfo frame or series, a study's table, or plain objects with a field for each column. */
export type RowsOrFrame = Rows | DataFrame | Series;

const isFrame = (data: RowsOrFrame): data is DataFrame | Series => "$isSeries" in Object(data);

function frameRows(frame: DataFrame | Series): Rows {
  // Row numbers say nothing. Names, such as those that `describe` gives its rows, become a column.
  const named = frame.index.some((label) => typeof label === "string") && !frame.columns.includes("index");
  const keys = [...(named ? ["index"] : []), ...frame.columns];
  const rows = (frame.values as unknown[]).map((row, i) => {
    const cells = [...(named ? [frame.index[i]] : []), ...(frame.$isSeries ? [row] : (row as unknown[]))];
    return {
      values: Object.fromEntries(keys.map((key, k) => [key, Number.isNaN(cells[k]) ? null : cells[k]])),
    };
  });
  const { columns = frame.columns.map((key) => ({ key })), ...heading } = descriptionOf(frame) ?? {};
  return { ...heading, columns: [...(named ? [{ key: "index", label: "" }] : []), ...columns], rows } as Rows;
}

/** Any of these as a table. A frame that a study gave keeps its title, caption and headings. */
export function tableOf(
  data: RowsOrFrame,
): Tidy & Partial<Pick<Table, "id" | "title" | "caption" | "paper">> {
  const rows = isFrame(data) ? frameRows(data) : data;
  return { ...(Array.isArray(rows) ? {} : rows), ...tidy(rows) };
}

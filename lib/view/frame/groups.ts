/** Replaces the methods of Danfo 1.2.0 that join a group's keys with "-", and count its gaps as values. */
import type * as Danfo from "../../../vendor/danfo";
import { UsageError } from "../../formats/errors";
import { suggestion } from "../../formats/options";
import { groupBy } from "../../formats/values";
import { compareCells, isMissing, running, SUMMARIES } from "./summaries";

type Columns = Record<string, unknown[]>;

/** The parts of Danfo's `Groupby` that its types keep private. */
export interface Grouping {
  data: unknown[][];
  columnName: string[];
  keyCol: string[];
  colIndex: number[];
  colDict: Record<string, Columns>;
  keyToValue: Record<string, unknown[]>;
  toDataFrame(groups: Record<string, Columns>): Danfo.DataFrame;
}

const idOf = (keys: unknown[]): string => JSON.stringify(keys.map((key) => [typeof key, String(key)]));

/** A row for each group, with its keys and its size. */
export function groupRows({ keyCol, keyToValue, colDict }: Grouping): object[] {
  return Object.entries(colDict).map(([id, columns]) => ({
    ...Object.fromEntries(keyCol.map((key, i) => [key, keyToValue[id][i]])),
    "Rows in the group": Object.values(columns)[0]?.length,
  }));
}

/** As in pandas, groups come in the order of their keys, and a row that lacks a key is in none. */
export function mendGroups({ DataFrame }: typeof Danfo): void {
  const prototype = Object.getPrototypeOf(new DataFrame({ key: [0] }).groupby(["key"]));
  Object.assign(prototype, {
    group(this: Grouping) {
      const { columnName: columns, keyCol, colIndex, data } = this;
      const unknown = keyCol.find((key) => !columns.includes(key));
      if (unknown !== undefined) {
        throw new UsageError(
          `There is no column "${unknown}" to group by.${suggestion(unknown, columns)} There are: ${columns.join(", ")}.`,
        );
      }
      const keysOf = (row: unknown[]) => colIndex.map((i) => row[i]);
      const rows = data
        .filter((row) => !keysOf(row).some(isMissing))
        .sort((a, b) => colIndex.reduce((order, i) => order || compareCells(a[i], b[i]), 0));
      for (const [id, group] of groupBy(rows, (row) => idOf(keysOf(row)))) {
        this.keyToValue[id] = keysOf(group[0]);
        this.colDict[id] = Object.fromEntries(columns.map((name, i) => [name, group.map((row) => row[i])]));
      }
      return this;
    },
    colKeyDict: Object.keys,
    getGroup(this: Grouping, keys: unknown[]) {
      const id = idOf(keys);
      if (!this.colDict[id]) throw new UsageError(`There is no group ${JSON.stringify(keys)}.`);
      return this.toDataFrame({ [id]: this.colDict[id] });
    },
    groupMathLog: (column: unknown[], operation: string) =>
      operation.startsWith("cum")
        ? running(column, operation.slice("cum".length))
        : [SUMMARIES[operation as keyof typeof SUMMARIES](column)],
  });
}

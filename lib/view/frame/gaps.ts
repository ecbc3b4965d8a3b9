/** Replaces the methods of Danfo 1.2.0 that count a gap as a value, or fail on one. */
import type * as Danfo from "../../../vendor/danfo";
import { UsageError } from "../../formats/errors";
import { compareCells, isMissing, running, SUMMARIES } from "./summaries";

interface Options {
  axis?: number;
  ascending?: boolean;
  inplace?: boolean;
}

const DESCRIBED = ["count", "mean", "std", "min", "median", "max", "var"] as const;
const NUMERIC = ["mean", "median", "min", "max", "var", "std"] as const;

const columnsOf = ({ columns, values }: Danfo.DataFrame): unknown[][] =>
  columns.map((_, i) => (values as unknown[][]).map((row) => row[i]));

function checkNumeric({ columns, dtypes }: Danfo.DataFrame | Danfo.Series, operation: string): void {
  const text = columns[dtypes.indexOf("string")];
  if (text !== undefined) throw new UsageError(`The column "${text}" holds text, which has no ${operation}.`);
}

/** The result, or with `inplace` nothing, once the original has taken its place. */
function settled<T extends Danfo.DataFrame | Danfo.Series>(original: T, result: T, { inplace }: Options) {
  if (!inplace) return result;
  original.$setValues(result.values, false, false);
  original.$setIndex(result.index);
  return undefined;
}

const orderOf = (cells: unknown[], { ascending }: Options): number[] =>
  [...cells.keys()].sort((a, b) => compareCells(cells[a], cells[b], ascending));

function mendSeries({ Series }: typeof Danfo): void {
  const prototype: Danfo.Series = Object.getPrototypeOf(Series.prototype);
  for (const name of NUMERIC) {
    prototype[name] = function () {
      checkNumeric(this, name);
      return SUMMARIES[name](this.values);
    };
  }
  Object.assign(prototype, {
    cumOps(this: Danfo.Series, step: string, options: Options) {
      checkNumeric(this, step);
      return settled(this, new Series(running(this.values, step), { index: this.index }), options);
    },
    sortValues(this: Danfo.Series, options: Options = {}) {
      const order = orderOf(this.values, options);
      const [values, index] = [order.map((i) => this.values[i]), order.map((i) => this.index[i])];
      return settled(this, new Series(values, { index, dtypes: this.dtypes }), options);
    },
    nUnique(this: Danfo.Series) {
      return new Set((this.values as unknown[]).filter((value) => !isMissing(value))).size;
    },
    valueCounts(this: Danfo.Series) {
      const counts = new Map<unknown, number>();
      for (const value of this.values) if (!isMissing(value)) counts.set(value, (counts.get(value) ?? 0) + 1);
      const sorted = [...counts].sort(([, a], [, b]) => b - a);
      const index = sorted.map(([value]) => (typeof value === "number" ? value : String(value)));
      return new Series(
        sorted.map(([, count]) => count),
        { index },
      );
    },
  });
}

function mendFrame({ DataFrame, Series }: typeof Danfo): void {
  const prototype: Danfo.DataFrame = Object.getPrototypeOf(DataFrame.prototype);
  function linesOf(frame: Danfo.DataFrame, operation: string, axis = 1): unknown[][] {
    checkNumeric(frame, operation);
    if (axis !== 0 && axis !== 1) throw new UsageError(`axis is 0 or 1, not ${axis}.`);
    return axis ? (frame.values as unknown[][]) : columnsOf(frame);
  }
  for (const name of NUMERIC) {
    prototype[name] = function ({ axis = 1 }: Options = {}) {
      return new Series(linesOf(this, name, axis).map(SUMMARIES[name]), {
        index: axis ? this.index : this.columns,
      });
    };
  }
  Object.assign(prototype, {
    cumOps(this: Danfo.DataFrame, step: string, axis: number, inplace: boolean) {
      const lines = linesOf(this, step, axis).map((line) => running(line, step));
      const rows = axis ? lines : this.index.map((_, row) => lines.map((line) => line[row]));
      return settled(this, new DataFrame(rows, { index: this.index, columns: this.columns }), { inplace });
    },
    describe(this: Danfo.DataFrame) {
      const isNumeric = (_: unknown, i: number) => this.dtypes[i] !== "string";
      const numeric = columnsOf(this).filter(isNumeric);
      const index = DESCRIBED.map((name) => (name === "var" ? "variance" : name));
      const rows = DESCRIBED.map((name) => numeric.map(SUMMARIES[name]));
      return new DataFrame(rows, { index, columns: this.columns.filter(isNumeric) });
    },
    sortValues(this: Danfo.DataFrame, column: string, options: Options = {}) {
      const rows = orderOf(this.column(column).values, options);
      return settled(this, rows.length ? this.iloc({ rows }) : this, options);
    },
  });
}

/** The exported classes extend those that Danfo's own methods return, so it is their parents that are mended. */
export function mendGaps(danfo: typeof Danfo): void {
  mendSeries(danfo);
  mendFrame(danfo);
}

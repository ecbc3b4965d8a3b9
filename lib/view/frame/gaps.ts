/** Replaces the methods of Danfo 1.2.0 that count a gap as a value, or fail on one. */
import type * as Danfo from "../../../vendor/danfo";
import { UsageError } from "../../formats/errors";
import { checkAxis, checkNumeric, type Options, settled } from "./methods";
import { compareCells, isMissing, running, SUMMARIES } from "./summaries";

type Dtype = Parameters<Danfo.Series["asType"]>[0];

const DESCRIBED = ["count", "mean", "std", "min", "median", "max", "var"] as const;
const NUMERIC = ["mean", "median", "min", "max", "var", "std"] as const;

const columnsOf = ({ columns, values }: Danfo.DataFrame): unknown[][] =>
  columns.map((_, i) => (values as unknown[][]).map((row) => row[i]));

const orderOf = (cells: unknown[], { ascending }: Options): number[] =>
  [...cells.keys()].sort((a, b) => compareCells(cells[a], cells[b], ascending));

const countDistinct = (cells: unknown[]): number => new Set(cells.filter((cell) => !isMissing(cell))).size;

function placeOf(series: Danfo.Series, extreme: "min" | "max"): number {
  checkNumeric(series, extreme);
  const [place] = orderOf(series.values, { ascending: extreme === "min" });
  if (isMissing(series.values[place]))
    throw new UsageError(`The series has no value, so it has no ${extreme}.`);
  return place;
}

function mendSeries({ Series }: typeof Danfo): void {
  const prototype: Danfo.Series = Object.getPrototypeOf(Series.prototype);
  for (const name of NUMERIC) {
    prototype[name] = function () {
      checkNumeric(this, name);
      return SUMMARIES[name](this.values);
    };
  }
  const { asType } = prototype;
  Object.assign(prototype, {
    argMin(this: Danfo.Series) {
      return placeOf(this, "min");
    },
    argMax(this: Danfo.Series) {
      return placeOf(this, "max");
    },
    argSort(this: Danfo.Series, options: Options = {}) {
      return new Series(orderOf(this.values, options));
    },
    asType(this: Danfo.Series, dtype: Dtype, options: Options = {}) {
      const cast = asType.call(this, dtype, { inplace: false })!.values as unknown[];
      const values = cast.map((value, i) => (isMissing(this.values[i]) ? null : value));
      const labels = { index: this.index, columns: this.columns };
      return settled(this, new Series(values, { ...labels, dtypes: [dtype] }), options);
    },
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
      return countDistinct(this.values);
    },
    valueCounts(this: Danfo.Series) {
      const counts = new Map<unknown, number>();
      for (const value of this.values) if (!isMissing(value)) counts.set(value, (counts.get(value) ?? 0) + 1);
      const sorted = [...counts].sort(([, a], [, b]) => b - a);
      const index = sorted.map(([value]) => (typeof value === "number" ? value : String(value)));
      return new Series(
        sorted.map(([, count]) => count),
        { index, columns: ["count"] },
      );
    },
  });
}

function mendFrame({ DataFrame, Series }: typeof Danfo): void {
  const prototype: Danfo.DataFrame = Object.getPrototypeOf(DataFrame.prototype);
  function linesOf(frame: Danfo.DataFrame, operation: string, axis = 1): unknown[][] {
    checkNumeric(frame, operation);
    checkAxis(axis);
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
    asType(this: Danfo.DataFrame, column: string, dtype: Dtype, options: Options = {}) {
      const [cast, at] = [this.column(column).asType(dtype).values, this.columns.indexOf(column)];
      const rows = (this.values as unknown[][]).map((row, i) =>
        row.map((cell, k) => (k === at ? cast[i] : cell)),
      );
      const dtypes = this.dtypes.map((old, k) => (k === at ? dtype : old));
      return settled(
        this,
        new DataFrame(rows, { index: this.index, columns: this.columns, dtypes }),
        options,
      );
    },
    nUnique(this: Danfo.DataFrame, axis = 1) {
      checkAxis(axis);
      const lines = axis ? (this.values as unknown[][]) : columnsOf(this);
      return new Series(lines.map(countDistinct), { index: axis ? this.index : this.columns });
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

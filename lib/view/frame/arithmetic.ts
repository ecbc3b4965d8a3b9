/** Replaces the arithmetic and comparisons of Danfo 1.2.0, which take a gap for 0 and round frames to 32 bits. */
import type * as Danfo from "../../../vendor/danfo";
import { UsageError } from "../../formats/errors";
import { checkAxis, checkNumeric, type Options, settled } from "./methods";
import { isMissing } from "./summaries";

type Data = Danfo.DataFrame | Danfo.Series;
type CellAt = (row: number, column: number) => unknown;

const numberOf = (cell: unknown): number => (isMissing(cell) ? NaN : Number(cell));

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  divNoNan: (a, b) => (b === 0 && !Number.isNaN(a) ? 0 : a / b),
  pow: (a, b) => (a === 1 ? 1 : a ** b),
  // With the sign of the divisor.
  mod: (a, b) => (a % b) + ((a % b) * b < 0 ? b : 0),
  maximum: Math.max,
  minimum: Math.min,
};

/** Each of a value and an earlier one. */
const CHANGES: typeof ARITHMETIC = { diff: ARITHMETIC.sub, pctChange: (a, b) => a / b - 1 };

const COMPARISONS: Record<string, (a: number | string, b: number | string) => boolean> = {
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
};

const comparable = (cell: unknown) => (typeof cell === "string" ? cell : numberOf(cell));

/** A half goes to the even neighbour. */
function rounded(value: number, places: number): number {
  const scaled = value * 10 ** places;
  return (Math.abs(scaled % 1) === 0.5 ? 2 * Math.round(scaled / 2) : Math.round(scaled)) / 10 ** places;
}

/** What each cell meets, by position. A list runs along a frame's columns, or with `axis` 0 down its rows. */
function operandOf(data: Data, other: unknown, operation: string, axis = 1): CellAt {
  checkAxis(axis);
  if (["number", "string", "boolean"].includes(typeof other)) return () => other;
  const { $isSeries, values, shape } = Object(other) as Partial<Data>;
  if ($isSeries === false && !data.$isSeries && String(shape) === String(data.shape))
    return (row, column) => (values as unknown[][])[row][column];
  const isDown = data.$isSeries || axis === 0;
  const [list, length] = [$isSeries ? values : other, data.shape[isDown ? 0 : 1]];
  if (Array.isArray(list) && list.length === length) return (row, column) => list[isDown ? row : column];
  const frame = data.$isSeries ? "" : `, or a frame of ${data.shape.join(" by ")}`;
  throw new UsageError(`${operation} takes one value, or a list or series of ${length}${frame}.`);
}

/** Danfo's `diff` and `pctChange` look back along the columns when `axis` is 0. */
function earlierIn(data: Data, steps: number, axis = 1): CellAt {
  checkAxis(axis);
  const rows = data.values as unknown[][];
  return (row, column) => (axis ? rows[row - steps]?.[column] : rows[row][column - steps]);
}

export function mendArithmetic({ DataFrame, Series }: typeof Danfo): void {
  function mapped(
    data: Data,
    map: (cell: unknown, row: number, column: number) => unknown,
    options?: Options,
  ) {
    const labels = { index: [...data.index], columns: [...data.columns] };
    const values = (data.values as unknown[]).map((cells, row) =>
      data.$isSeries ? map(cells, row, 0) : (cells as unknown[]).map((cell, i) => map(cell, row, i)),
    );
    return settled<Data>(data, new (data.$isSeries ? Series : DataFrame)(values, labels), options ?? {});
  }

  function computed(data: Data, name: string, operand: CellAt, options?: Options) {
    checkNumeric(data, name);
    const operate = ARITHMETIC[name] ?? CHANGES[name];
    const compute = (cell: unknown, row: number, column: number) => {
      const other = operand(row, column);
      if (typeof other === "string") throw new UsageError(`${name} takes numbers, not the text "${other}".`);
      return operate(numberOf(cell), numberOf(other));
    };
    return mapped(data, compute, options);
  }

  const methods: Record<string, (this: Data, ...given: never[]) => Data | undefined> = {
    abs(options?: Options) {
      checkNumeric(this, "abs");
      return mapped(this, (cell) => Math.abs(numberOf(cell)), options);
    },
    round(places: number = 1, options?: Options) {
      checkNumeric(this, "round");
      if (!Number.isInteger(places)) throw new UsageError("round takes a whole number of decimal places.");
      return mapped(this, (cell) => rounded(numberOf(cell), places), options);
    },
  };
  for (const name of Object.keys({ ...ARITHMETIC, ...CHANGES })) {
    methods[name] = function (other: unknown, options?: Options) {
      const looksBack = name in CHANGES && typeof other === "number";
      const axis = options?.axis;
      const operand = looksBack ? earlierIn(this, other, axis) : operandOf(this, other, name, axis);
      return computed(this, name, operand, options);
    };
  }
  for (const [name, compare] of Object.entries(COMPARISONS)) {
    methods[name] = function (other: unknown, options?: Options) {
      const operand = operandOf(this, other, name, options?.axis);
      return mapped(this, (cell, row, column) => {
        const pair = [cell, operand(row, column)];
        if (pair.some(isMissing)) return name === "ne";
        const [a, b] = pair.map(comparable);
        if (typeof a === typeof b || name === "eq" || name === "ne") return compare(a, b);
        throw new UsageError(`${name} cannot compare ${JSON.stringify(a)} with ${JSON.stringify(b)}.`);
      });
    };
  }
  for (const { prototype } of [Series, DataFrame]) {
    const parent = Object.getPrototypeOf(prototype);
    for (const [name, method] of Object.entries(methods)) if (name in parent) parent[name] = method;
  }
}

import { createRequire } from "node:module";
import type * as MlMatrix from "ml-matrix";
import { UsageError } from "../formats/errors";
import { type Numbers, numbers } from "./check";

/** ml-matrix, loaded on first use. */
export function matrices(): typeof MlMatrix {
  return createRequire(__filename)("ml-matrix") as typeof MlMatrix;
}

/** The columns of a table given as rows, once the rows are known to be finite and equally long. */
export function columnsOf(name: string, rows: readonly Numbers[]): Float64Array[] {
  if (rows.length === 0) throw new UsageError(`${name}: needs at least one row, got 0.`);
  const columns = numbers(`${name}, row 0`, rows[0]).map(() => new Float64Array(rows.length));
  rows.forEach((row, i) => {
    if (row.length !== columns.length) {
      throw new UsageError(`${name}: row ${i} has ${row.length} values, but row 0 has ${columns.length}.`);
    }
    numbers(`${name}, row ${i}`, row).forEach((value, j) => (columns[j][i] = value));
  });
  return columns;
}

/** The inner product of two vectors of equal length. */
export function dot(a: Numbers, b: Numbers): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/**
 * X'X from the columns of X. This is nearly all the work of a wide regression, so it takes three
 * columns against three at a time and only half the matrix, which ml-matrix's product does not.
 */
export function gram(columns: readonly Float64Array[]): Float64Array[] {
  const size = columns.length;
  const result = columns.map(() => new Float64Array(size));
  const three = (from: number): number[] => [0, 1, 2].map((k) => Math.min(from + k, size - 1));
  for (let i = 0; i < size; i += 3) {
    for (let j = 0; j <= i; j += 3) {
      const [left, right] = [three(i), three(j)];
      const block = nineDots([...left, ...right].map((k) => columns[k]));
      left.forEach((a, row) =>
        right.forEach((b, column) => (result[a][b] = result[b][a] = block[3 * row + column])),
      );
    }
  }
  return result;
}

function nineDots([a, b, c, x, y, z]: Float64Array[]): number[] {
  // prettier-ignore
  let ax = 0, ay = 0, az = 0, bx = 0, by = 0, bz = 0, cx = 0, cy = 0, cz = 0;
  for (let i = 0, n = a.length; i < n; i++) {
    // prettier-ignore
    const ai = a[i], bi = b[i], ci = c[i], xi = x[i], yi = y[i], zi = z[i];
    ax += ai * xi;
    ay += ai * yi;
    az += ai * zi;
    bx += bi * xi;
    by += bi * yi;
    bz += bi * zi;
    cx += ci * xi;
    cy += ci * yi;
    cz += ci * zi;
  }
  return [ax, ay, az, bx, by, bz, cx, cy, cz];
}

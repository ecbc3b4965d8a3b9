import { sum } from "simple-statistics";
import { z } from "zod";
import { UsageError } from "../formats/errors";
import { parseOptions } from "../formats/options";
import { type Numbers, binary, sameLength } from "./check";
import { ranks } from "./describe";
import { chiSquaredTail, coinTail } from "./distributions";
import { columnsOf } from "./linear-algebra";
import { type TestResult, fromTails } from "./p-values";

type Outcomes = ArrayLike<number | boolean>;

/** `statistic` is the smaller count if exact, and otherwise chi-squared. */
export interface McNemarResult extends TestResult {
  /** How many items succeeded under the first condition alone, and under the second alone. */
  onlyA: number;
  onlyB: number;
}

export interface ChiSquaredResult extends TestResult {
  df: number;
}

const mcnemarOptions = z.strictObject({ method: z.enum(["exact", "chi-squared"]).optional() });

/** McNemar's test of two yes-or-no outcomes on the same items. Chi-squared has Edwards's correction. */
export function mcnemar(a: Outcomes, b: Outcomes, options?: z.input<typeof mcnemarOptions>): McNemarResult {
  const { method = "exact" } = parseOptions("stats.mcnemar", mcnemarOptions, options);
  const [x, y] = [binary("mcnemar, a", a), binary("mcnemar, b", b)];
  sameLength("mcnemar", x, y);
  const onlyA = x.filter((value, i) => value > y[i]).length;
  const onlyB = x.filter((value, i) => value < y[i]).length;
  const n = onlyA + onlyB;
  if (method === "exact" || n === 0) {
    const p = fromTails(coinTail(onlyB, n), coinTail(onlyA, n));
    return { statistic: Math.min(onlyA, onlyB), p, onlyA, onlyB };
  }
  const statistic = (Math.abs(onlyA - onlyB) - 1) ** 2 / n;
  return { statistic, p: chiSquaredTail(statistic, 1), onlyA, onlyB };
}

/** Friedman's test that conditions rank alike, corrected for ties. `rows` is [item][condition]. */
export function friedman(rows: readonly Numbers[]): ChiSquaredResult {
  checkTable("friedman", rows);
  return conditionsDiffer(rows.map((row) => ranks(row)));
}

/** Cochran's Q test that conditions succeed equally often. `rows` is [item][condition]. */
export function cochranQ(rows: readonly Outcomes[]): ChiSquaredResult {
  const table = rows.map((row, i) => binary(`cochranQ, row ${i}`, row));
  checkTable("cochranQ", table);
  return conditionsDiffer(table);
}

function checkTable(name: string, rows: readonly Numbers[]): void {
  if (columnsOf(name, rows).length < 2) {
    throw new UsageError(`${name}: each row needs a value for at least two conditions.`);
  }
}

/** Both tests set the spread of the conditions' totals against the spread within items. */
function conditionsDiffer(rows: number[][]): ChiSquaredResult {
  const conditions = rows[0].length;
  const totals = new Array<number>(conditions).fill(0);
  let within = 0;
  for (const row of rows) {
    const centre = sum(row) / conditions;
    row.forEach((value, j) => {
      totals[j] += value - centre;
      within += (value - centre) ** 2;
    });
  }
  const df = conditions - 1;
  const statistic = within === 0 ? 0 : (df * sum(totals.map((total) => total ** 2))) / within;
  return { statistic, df, p: chiSquaredTail(statistic, df) };
}

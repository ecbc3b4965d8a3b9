import { max, sum } from "simple-statistics";
import { z } from "zod";
import { UsageError } from "../formats/errors";
import { parseOptions } from "../formats/options";
import { type Numbers, numbers } from "./check";
import { ranks } from "./describe";
import { normalTail } from "./distributions";
import { type TestResult, fromTails, testOptions } from "./p-values";

const wilcoxonOptions = testOptions.extend({
  /** Zeros are dropped before ranking (the default) or, by Pratt's rule, after it. */
  zeros: z.enum(["drop", "pratt"]).optional(),
  /** By default exact up to 200 non-zero differences, and normal beyond. */
  method: z.enum(["exact", "normal"]).optional(),
});
export type WilcoxonOptions = z.input<typeof wilcoxonOptions>;

/** `statistic` is the sum of the ranks of the positive differences. */
export interface WilcoxonResult extends TestResult {
  /** The number of non-zero differences. */
  n: number;
  method: "exact" | "normal";
  /** The rank-biserial correlation, from -1 to 1. */
  effectSize: number;
}

const EXACT_BY_DEFAULT = 200;
/** The exact distribution costs the number of ranks times their sum. */
const EXACT_WORK_LIMIT = 1e9;

/** Wilcoxon's signed-rank test on paired differences. It stays exact with ties and zeros. */
export function wilcoxon(pairedDifferences: Numbers, options?: WilcoxonOptions): WilcoxonResult {
  const {
    alternative,
    zeros = "drop",
    method: asked,
  } = parseOptions("stats.wilcoxon", wilcoxonOptions, options);
  const all = withoutRoundingError(numbers("wilcoxon", pairedDifferences));
  const ranked = zeros === "pratt" ? all : all.filter((value) => value !== 0);
  const rankOf = ranked.length > 0 ? ranks(ranked.map(Math.abs)) : [];
  const signed = rankOf.filter((_, i) => ranked[i] !== 0);
  const statistic = sum(rankOf.filter((_, i) => ranked[i] > 0));
  const n = signed.length;

  const method = asked ?? (n <= EXACT_BY_DEFAULT ? "exact" : "normal");
  const tails = method === "exact" || n === 0 ? exactTails : normalTails;
  const p = fromTails(...tails(signed, statistic), alternative);
  return { statistic, p, n, method, effectSize: n === 0 ? 0 : (2 * statistic) / sum(signed) - 1 };
}

/** Subtraction splits true ties (0.3 - 0.2 is not 0.2 - 0.1), which would change the ranks. */
function withoutRoundingError(values: number[]): number[] {
  const noise = 1e-13 * max(values.map(Math.abs));
  const result = [...values];
  const order = values.map((_, i) => i).sort((a, b) => Math.abs(values[a]) - Math.abs(values[b]));
  let size = 0;
  for (const i of order) {
    if (Math.abs(values[i]) - size > noise) size = Math.abs(values[i]);
    result[i] = Math.sign(values[i]) * size;
  }
  return result;
}

/** The distribution of the sum over all choices of sign, on doubled ranks so that they are whole. */
function exactTails(signed: number[], statistic: number): [number, number] {
  if (signed.length * sum(signed) > EXACT_WORK_LIMIT) {
    throw new UsageError(`wilcoxon: too many differences to be exact; use method "normal".`);
  }
  const chance = new Array<number>(2 * sum(signed) + 1).fill(0);
  chance[0] = 1;
  let top = 0;
  for (const rank of signed) {
    const step = 2 * rank;
    top += step;
    for (let s = top; s >= 0; s--) chance[s] = (chance[s] + (s >= step ? chance[s - step] : 0)) / 2;
  }
  return [sum(chance.slice(0, 2 * statistic + 1)), sum(chance.slice(2 * statistic))];
}

function normalTails(signed: number[], statistic: number): [number, number] {
  const z = (2 * statistic - sum(signed)) / Math.sqrt(sum(signed.map((rank) => rank * rank)));
  return [normalTail(-z), normalTail(z)];
}

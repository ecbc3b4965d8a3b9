import { createRequire } from "node:module";

// Each @stdlib function is hundreds of small modules, so none is loaded until it is called.
const load = createRequire(__filename);

/** The function that a package exports, loaded on its first call. */
export function lazy<Args extends unknown[], Result = number>(name: string): (...args: Args) => Result {
  let loaded: ((...args: Args) => Result) | undefined;
  return (...args) => (loaded ??= load(name) as (...args: Args) => Result)(...args);
}

const erfc = lazy<[x: number]>("@stdlib/math-base-special-erfc");
const betainc = lazy<[x: number, a: number, b: number]>("@stdlib/math-base-special-betainc");
const gammainc = lazy<[x: number, s: number, regularized: boolean, upper: boolean]>(
  "@stdlib/math-base-special-gammainc",
);
const gaussianQuantile = lazy<[p: number, mean: number, sd: number]>(
  "@stdlib/stats-base-dists-normal-quantile",
);

/** The value below which Student's t falls with probability `p`. */
export const tQuantile = lazy<[p: number, df: number]>("@stdlib/stats-base-dists-t-quantile");

/** The value below which a standard normal variable falls with probability `p`. */
export function normalQuantile(p: number): number {
  return gaussianQuantile(p, 0, 1);
}

/** P(Z > z). Tails are computed directly, because 1 - CDF loses small probabilities. */
export function normalTail(z: number): number {
  return erfc(z / Math.SQRT2) / 2;
}

/** P(T > t) for Student's t. */
export function tTail(t: number, df: number): number {
  const tail = betainc(df / (df + t * t), df / 2, 0.5) / 2;
  return t > 0 ? tail : 1 - tail;
}

/** P(X > x) for a chi-squared variable. */
export function chiSquaredTail(x: number, df: number): number {
  return x <= 0 ? 1 : gammainc(x / 2, df / 2, true, true);
}

/** P(X >= k) for the number of heads in `n` tosses of a fair coin. */
export function coinTail(k: number, n: number): number {
  return k <= 0 ? 1 : betainc(0.5, k, n - k + 1);
}

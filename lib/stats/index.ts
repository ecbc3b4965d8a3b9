export { type BootstrapOptions, clusterBootstrap } from "./bootstrap";
export type { Numbers } from "./check";
export {
  differences,
  mean,
  median,
  pearson,
  quantile,
  ranks,
  spearman,
  standardDeviation,
  sum,
  variance,
} from "./describe";
export { type Bounds, type Interval, type IntervalOptions, meanInterval, wilson } from "./interval";
export { type Random, normal, seedFrom, seededRandom, shuffle } from "./random";
export { type RidgeFit, ridge, ridgePath, ridgePredict } from "./ridge";
export { type Expectation, type Verdict, correctedLevel, verdict } from "./verdict";

/** The smallest effect that a contrast's design finds four times in five. */
import {
  type Bounds,
  detectableEffect,
  mean,
  type Random,
  simulatedDetectableEffect,
  standardDeviation,
  sum,
} from "../stats";
import type { Hypothesis } from "./types";

/** One item in one condition: its mean, and the number of trials behind it. */
export interface Arm {
  mean: number;
  trials: number;
}

interface Options extends Pick<Hypothesis, "direction"> {
  level: number;
  /** Of a difference. */
  bounds?: Bounds;
  /** Whether every trial's value is 0 or 1. */
  binary: boolean;
}

/** Large designs get fewer simulated runs, so that analysis stays quick. */
const RUNS = { most: 1000, fewest: 100, trials: 400_000 };

/**
 * The normal formula is far too hopeful for yes-or-no outcomes, so their design is simulated. Drawing items
 * with their two arms in random order keeps the pairing and the repeats, and removes any effect. Turning
 * some of the first arm's misses into hits then plants one.
 */
function forRates(pairs: Arm[][], { level, bounds, direction }: Options): number {
  const hits = (arm: Arm) => (direction === "positive" ? arm.mean : 1 - arm.mean);
  const room = 1 - mean(pairs.flat().map(hits));
  if (!(room > 0)) return Infinity;
  const difference = (effect: number, random: Random): number => {
    const pair = pairs[Math.floor(random() * pairs.length)];
    const first = Number(random() < 0.5);
    const [treated, control] = [pair[first], pair[1 - first]];
    let turned = 0;
    for (let misses = Math.floor((1 - hits(treated)) * treated.trials + 1e-6); misses > 0; misses--) {
      if (random() < effect / room) turned++;
    }
    return Math.round((hits(treated) + turned / treated.trials - hits(control)) * 1e9) / 1e9;
  };
  const trials = sum(pairs.flat().map((arm) => arm.trials));
  const runs = Math.min(RUNS.most, Math.max(RUNS.fewest, Math.round(RUNS.trials / trials)));
  const experiment = (effect: number, random: Random) => pairs.map(() => difference(effect, random));
  return simulatedDetectableEffect(experiment, { level, bounds, runs, largest: room });
}

/** Undefined if no possible effect would be found that often, or if the items do not vary. */
export function detectableIn(pairs: Arm[][], options: Options): number | undefined {
  if (options.binary) {
    const effect = forRates(pairs, options);
    return Number.isFinite(effect) ? effect : undefined;
  }
  const sd = standardDeviation(pairs.map(([a, b]) => a.mean - b.mean));
  return sd > 1e-9 ? detectableEffect({ items: pairs.length, sd }, { level: options.level }) : undefined;
}

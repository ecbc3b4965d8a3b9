/** How the interval of a bounded mean narrows with more items. The formulas are checked by simulation. */
import { normalQuantile } from "./distributions";

/** What an interval's length depends on, apart from the number of items. */
export interface Spread {
  /** Of the items' values. */
  sd: number;
  /** How far from the mean an item could lie. */
  reach: number;
  /** What trials without a value add to an end of the interval, however many items there are. */
  slack?: number;
  /** Set for a yes-or-no outcome, whose spread grows with the effect. */
  yesOrNo?: boolean;
}

const POWER = 0.8;
const MOST_ITEMS = 1e7;

/** Whether an interval from so many items tells an effect from zero four times in five. */
function isFound(
  effect: number,
  items: number,
  { sd, reach, slack = 0, yesOrNo }: Spread,
  level: number,
): boolean {
  const tail = (1 - level) / 2;
  const turned = yesOrNo ? Math.max(0, 1 - 2 * sd ** 2) * Math.max(0, effect * (1 - effect)) : 0;
  const se = Math.sqrt((sd ** 2 + turned) / items);
  const unseen = (reach + effect) / items;
  const margin = unseen + Math.hypot(normalQuantile(1 - tail) * se, (-Math.log(tail) - 1) * unseen);
  return effect >= slack + margin + normalQuantile(POWER) * se;
}

function least(from: number, to: number, isEnough: (value: number) => boolean): number | undefined {
  if (!isEnough(to)) return undefined;
  for (let step = 0; step < 40; step++) {
    const middle = (from + to) / 2;
    if (isEnough(middle)) to = middle;
    else from = middle;
  }
  return to;
}

/** The items with which an effect is found four times in five; undefined if no feasible number does. */
export function itemsToFind(effect: number, spread: Spread, level: number): number | undefined {
  const items = least(2, MOST_ITEMS, (count) => effect > 0 && isFound(effect, count, spread, level));
  return items && Math.ceil(items - 1e-3);
}

/** The smallest effect that is found four times in five; undefined if no possible one is. */
export function effectFound(items: number, spread: Spread, level: number): number | undefined {
  const largest = spread.reach || 10 * spread.sd;
  return largest > 0 ? least(0, largest, (effect) => isFound(effect, items, spread, level)) : undefined;
}

/** A pilot's spread, raised for its own noise and by most of an item at the bound, for rare replies that it missed. */
export function allowingForPilot(spread: Spread, items: number): Spread {
  const { sd, reach } = spread;
  return { ...spread, sd: Math.sqrt(sd ** 2 + (3 * sd ** 2 + 0.75 * reach ** 2) / items) };
}

/** The spread behind any interval, taking it to be about normal. */
export function spreadBehind(interval: { low: number; high: number; level: number }, items: number): Spread {
  const z = normalQuantile((1 + interval.level) / 2);
  return { sd: ((interval.high - interval.low) / (2 * z)) * Math.sqrt(items), reach: 0 };
}

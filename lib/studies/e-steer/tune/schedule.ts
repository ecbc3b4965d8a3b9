/** How items and budget are divided. It depends on no reply, so a wrong request is refused before any work. */
import { UsageError } from "../../../formats/errors";
import { hashValue } from "../../../formats/hash";
import { seededRandom } from "../../../stats";
import type { Item } from "../../../tasks";

/** With fewer, not even a setting that mends most answers has an interval above zero. */
const LEAST_HELD_OUT = 10;
const LEAST_PER_ROUND = 2;
/** The test's share of the budget, for the winner and neutral together. */
const TEST_SHARE = 0.4;

export interface Round {
  /** How many settings are still in, besides neutral. */
  settings: number;
  /** How many search items they have met by the round's end. */
  items: number;
}

export interface Schedule {
  search: Item[];
  heldOut: Item[];
  rounds: Round[];
  replies: number;
  /** How many items were left out for repeating another. */
  repeated: number;
}

/** What a question is, whatever its id, its case and the order of its options. */
function contentOf(item: Item): string {
  const options = item.kind === "choice" ? item.options.toSorted() : [];
  return hashValue([item.question.toLowerCase().replace(/\s+/g, " ").trim(), item.documents, options]);
}

/** The settings in each round of halving: 18, 9, 5, 3, 2. */
const fieldSizes = (count: number): number[] =>
  count > 2 ? [count, ...fieldSizes(Math.ceil(count / 2))] : [count];

/** Successive halving (Karnin, Koren and Somekh, 2013): each round gets an equal share of what is left. */
function halving(count: number, items: number, budget: number): { rounds: Round[]; spent: number } {
  const rounds: Round[] = [];
  let [seen, spent] = [0, 0];
  for (const [index, settings] of fieldSizes(count).entries()) {
    const affordable = (share: number) => Math.floor((budget - spent) / share / (settings + 1));
    const left = items - seen;
    const added = affordable(1) >= left ? left : affordable(fieldSizes(count).length - index);
    [seen, spent] = [seen + added, spent + added * (settings + 1)];
    rounds.push({ settings, items: seen });
    if (seen === items) break;
  }
  return { rounds, spent };
}

/** Half the items are for the search and half for the test, whatever the budget and the order of the file. */
export function schedule(all: readonly Item[], settings: number, budget: number, seed: number): Schedule {
  const searchNeeds = LEAST_PER_ROUND * (settings + 1) * fieldSizes(settings).length;
  const least = Math.ceil(Math.max(searchNeeds / (1 - TEST_SHARE), (2 * LEAST_HELD_OUT) / TEST_SHARE));
  if (budget < least) {
    throw new UsageError(
      `The budget must be at least ${least} replies for ${settings} settings, not ${budget}.`,
    );
  }
  // A question on both sides of the split would carry the search's luck into the test.
  const items = [...new Map(all.map((item) => [contentOf(item), item]))]
    .map(([content, item]) => ({ item, rank: seededRandom("tune", seed, content)() }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
  if (items.length < 2 * LEAST_HELD_OUT) {
    throw new UsageError(
      `The task has ${items.length} distinct questions. Tuning needs at least ${2 * LEAST_HELD_OUT}, half of them held out.`,
    );
  }
  const half = Math.floor(items.length / 2);
  const { rounds, spent } = halving(
    settings,
    half,
    budget - 2 * Math.min(items.length - half, Math.floor((budget * TEST_SHARE) / 2)),
  );
  const heldOut = items.slice(half, half + Math.floor((budget - spent) / 2));
  const repeated = all.length - items.length;
  return { search: items.slice(0, half), heldOut, rounds, replies: spent + 2 * heldOut.length, repeated };
}

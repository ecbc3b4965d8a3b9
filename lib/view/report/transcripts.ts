/** Chooses the transcripts that a report carries: all of them, or a sample of bounded size. */
import { join } from "node:path";
import type { Filter, GradedTrial, Item, StoredStudy } from "../../experiment";
import { matches, selections as partsOf } from "../../experiment/filter";
import { FILES } from "../../experiment/folder";
import { readLines } from "../../experiment/lines";
import type { SharedPrefix } from "../../experiment/shared-prefixes";
import { range } from "../../formats/values";
import { seedFrom } from "../../stats/random";
import { clip } from "./clip";
import type { Selections } from "./selections";

/** The trials behind one number. `shown` and each of `sides` are indices into the report's trials. */
interface Selected {
  filter: Filter;
  /** How many it selects in the whole run. */
  count: number;
  shown: number[];
  /** If the filter unites several selections: those shown of each. */
  sides?: number[][];
}

export interface Transcripts {
  trials: GradedTrial[];
  items: Item[];
  shared: SharedPrefix[];
  selections: Selected[];
}

/** Between 0 and 1. It ignores the condition, so that a sample keeps pairs whole, and the outcome. */
const ticketOf = ({ item, repeat }: GradedTrial) => seedFrom("transcript", item, repeat) / 2 ** 31;

/** Each ticket's rank among these, with the ticket as its fraction to settle ties between numbers. */
function placesOf(tickets: number[]): number[] {
  const sorted = [...new Set(tickets)].sort((a, b) => a - b);
  const places = new Map(sorted.map((ticket, rank) => [ticket, rank + ticket]));
  return tickets.map((ticket) => places.get(ticket)!);
}

/**
 * Every number takes its next item in turn, until the budget is spent. Trials are given by their position in the
 * run. A number shows only what it took itself, since a trial that another took would bias its sample.
 */
async function draw(study: StoredStudy, selections: Selections, budget: number): Promise<Selected[]> {
  const [tickets, sizes]: number[][] = [[], []];
  const members = selections.filters.map((): number[] => []);
  for await (const trial of study.trials()) {
    for (const i of selections.matching(trial)) members[i].push(tickets.length);
    tickets.push(ticketOf(trial));
    sizes.push(clip(trial).size);
  }
  const places = members.map((own) => placesOf(own.map((trial) => tickets[trial])));
  const earliest = tickets.map(() => Infinity);
  members.forEach((own, i) =>
    own.forEach((trial, k) => (earliest[trial] = Math.min(earliest[trial], places[i][k]))),
  );
  const queue = range(0, tickets.length).sort((a, b) => earliest[a] - earliest[b]);
  const refused = queue.find((trial) => (budget -= sizes[trial]) < 0);
  const cutoff = refused === undefined ? Infinity : earliest[refused];
  return members.map((own, i) => ({
    filter: selections.filters[i],
    count: own.length,
    shown: own.filter((_, k) => places[i][k] < cutoff),
  }));
}

/** The wanted records of a JSON Lines file, as far as the budget goes. */
async function recordsOf<T extends { id: string }>(
  path: string,
  wanted: (record: T) => boolean,
  budget: number,
): Promise<T[]> {
  const records: T[] = [];
  for await (const line of readLines<T>(path)) {
    if (!wanted(line)) continue;
    const { record, size } = clip(line);
    if (size > budget) continue;
    budget -= size;
    records.push(record);
  }
  return records;
}

/** What these trials were asked, and the beginnings that they share with other conditions. */
async function contextOf(
  { folder }: StoredStudy,
  trials: GradedTrial[],
  budget: number,
): Promise<Pick<Transcripts, "items" | "shared">> {
  const ids = new Set(trials.map(({ item }) => item));
  const starts = new Set(trials.map(({ item, repeat }) => `${repeat} ${item}`));
  const isShared = ({ item, repeat }: SharedPrefix) => starts.has(`${repeat} ${item}`);
  return {
    items: await recordsOf<Item>(join(folder, FILES.items), ({ id }) => ids.has(id), budget),
    shared: await recordsOf(join(folder, FILES.shared), isShared, budget),
  };
}

/**
 * The transcripts for a study's numbers: `budget` characters of JSON for trials, and a quarter of that each for
 * items and shared beginnings. The run is read as a stream.
 */
export async function gatherTranscripts(
  study: StoredStudy,
  selections: Selections,
  budget: number,
): Promise<Transcripts> {
  const drawn = await draw(study, selections, budget);
  const wanted = new Set(drawn.flatMap(({ shown }) => shown));
  const trials: GradedTrial[] = [];
  const indices = new Map<number, number>();
  let position = 0;
  for await (const trial of study.trials()) {
    if (wanted.has(position)) indices.set(position, trials.push(clip(trial).record) - 1);
    position++;
  }
  const selected = drawn.map(({ filter, count, shown: positions }): Selected => {
    const shown = positions.map((at) => indices.get(at)!);
    const parts = partsOf(filter);
    if (parts.length < 2) return { filter, count, shown };
    return {
      filter,
      count,
      shown,
      sides: parts.map((part) => shown.filter((i) => matches(trials[i], part))),
    };
  });
  return { trials, ...(await contextOf(study, trials, budget / 4)), selections: selected };
}

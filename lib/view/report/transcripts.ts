/** Chooses the transcripts that a report carries: all of them, or a sample of bounded size. */
import { join } from "node:path";
import type { Filter, GradedTrial, Item, StoredStudy } from "../../experiment";
import { FILES } from "../../experiment/folder";
import { readLines } from "../../experiment/lines";
import type { SharedPrefix } from "../../experiment/shared-prefixes";
import { seedFrom } from "../../stats/random";
import { clip } from "./clip";
import type { Selections } from "./selections";

/** The most trials in the sample of a whole study, and the most that are added for one number. */
const MAX_OVERALL = 5000;
const MAX_PER_NUMBER = 10;

export interface Transcripts {
  trials: GradedTrial[];
  items: Item[];
  shared: SharedPrefix[];
  /** For each filter: how many trials it selects in the run, and those shown, as indices into `trials`. */
  selections: { filter: Filter; count: number; shown: number[] }[];
}

/** A trial's place in the draw. Those with the lowest tickets are a random sample of any selection. */
interface Entry {
  id: string;
  ticket: number;
  size: number;
}

/** Keeps the entries with the lowest tickets. */
class Draw {
  count = 0;
  private entries: Entry[] = [];
  private worst = Infinity;

  constructor(private readonly places: number) {}

  offer(ticket: number, entry: () => Entry): void {
    this.count++;
    if (ticket < this.worst && this.entries.push(entry()) >= 2 * this.places) {
      this.worst = this.winners()[this.places - 1].ticket;
    }
  }

  winners(): Entry[] {
    return (this.entries = this.entries.sort((a, b) => a.ticket - b.ticket).slice(0, this.places));
  }
}

async function holdDraws(study: StoredStudy, selections: Selections): Promise<Draw[]> {
  const draws = selections.filters.map((_, i) => new Draw(i === 0 ? MAX_OVERALL : MAX_PER_NUMBER));
  for await (const trial of study.trials()) {
    const ticket = seedFrom("transcript", trial.id);
    let entry: Entry | undefined;
    const describe = () => (entry ??= { id: trial.id, ticket, size: clip(trial).size });
    for (const i of selections.matching(trial)) draws[i].offer(ticket, describe);
  }
  return draws;
}

/** Spends the budget, first on a few trials for each number in turn. Gives each draw's highest ticket taken. */
function spend(draws: Draw[], budget: number): { ids: Set<string>; cutoffs: number[] } {
  const winners = draws.map((draw) => draw.winners());
  const ids = new Set<string>();
  const cutoffs = draws.map(() => -1);
  const take = (draw: number, entry: Entry): boolean => {
    if (!ids.has(entry.id) && (budget -= entry.size) < 0) return false;
    ids.add(entry.id);
    cutoffs[draw] = entry.ticket;
    return true;
  };
  for (let rank = 0; rank < MAX_OVERALL; rank++) {
    const rivals = rank < MAX_PER_NUMBER ? winners : winners.slice(0, 1);
    if (!rivals.every((entries, draw) => !entries[rank] || take(draw, entries[rank]))) break;
  }
  return { ids, cutoffs };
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
    items: await recordsOf<Item>(join(folder, FILES.items), ({ id }) => ids.has(id), budget / 2),
    shared: await recordsOf(join(folder, FILES.shared), isShared, budget / 2),
  };
}

/** The transcripts for a study's numbers, within `budget` characters of JSON. The run is read as a stream. */
export async function gatherTranscripts(
  study: StoredStudy,
  selections: Selections,
  budget: number,
): Promise<Transcripts> {
  const draws = await holdDraws(study, selections);
  const { ids, cutoffs } = spend(draws, budget / 2);

  const kept: { trial: GradedTrial; shownIn: number[] }[] = [];
  for await (const trial of study.trials()) {
    if (!ids.has(trial.id)) continue;
    // A trial that was taken for one number would bias the sample of another.
    const ticket = seedFrom("transcript", trial.id);
    const shownIn = selections.matching(trial).filter((i) => ticket <= Math.max(cutoffs[0], cutoffs[i]));
    kept.push({ trial: clip(trial).record, shownIn });
  }
  const { compare } = new Intl.Collator("en", { numeric: true });
  kept.sort((a, b) => compare(a.trial.id, b.trial.id));

  const lists = selections.filters.map((filter, i) => ({
    filter,
    count: draws[i].count,
    shown: [] as number[],
  }));
  kept.forEach(({ shownIn }, index) => shownIn.forEach((i) => lists[i].shown.push(index)));
  const trials = kept.map(({ trial }) => trial);
  return { trials, ...(await contextOf(study, trials, budget / 2)), selections: lists };
}

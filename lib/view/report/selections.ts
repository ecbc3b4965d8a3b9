import type { Filter, GradedTrial, Where } from "../../experiment";
import { matches, selections } from "../../experiment/filter";

/** A study's numbers beyond this many distinct filters are shown without a link. */
const MAX_SELECTIONS = 5000;
const MAX_CACHED_CELLS = 10_000;

/** The distinct filters that a study's numbers link to. The first selects every trial. */
export class Selections {
  readonly filters: Filter[] = [];
  private readonly indices = new Map<string, number>();
  private readonly byCell = new Map<string, number[]>();

  constructor() {
    this.add({});
  }

  /** The index by which the page refers to a filter. Add them all before asking for `matching`. */
  add(filter: Filter | undefined): number | undefined {
    if (!filter) return undefined;
    const key = JSON.stringify(filter);
    if (!this.indices.has(key) && this.filters.length < MAX_SELECTIONS) {
      this.indices.set(key, this.filters.push(filter) - 1);
    }
    return this.indices.get(key);
  }

  /** The filters that select a trial. Its condition rules out most of them, which is worked out once. */
  matching(trial: GradedTrial): number[] {
    const cell = JSON.stringify(trial.cell);
    let possible = this.byCell.get(cell);
    if (!possible) {
      const onCell = (where: Where) =>
        Object.fromEntries(Object.entries(where).filter(([key]) => Object.hasOwn(trial.cell, key)));
      possible = [...this.filters.keys()].filter((i) =>
        matches(trial, selections(this.filters[i]).map(onCell)),
      );
      if (this.byCell.size < MAX_CACHED_CELLS) this.byCell.set(cell, possible);
    }
    return possible.filter((i) => matches(trial, this.filters[i]));
  }
}

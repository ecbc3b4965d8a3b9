/** Trials by condition, so that an estimate reads only its own. */
import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { getHeapStatistics } from "node:v8";
import { isAmong, matches, selections } from "./filter";
import { FILES, type GradeLine, readPlacedTrials, withGrade } from "./folder";
import type { Place } from "./lines";
import type { Cell, Filter, GradedTrial, Where } from "./types";

/** The share of the heap, in bytes of JSON, that is kept in memory. Further trials are read again when asked for. */
const HELD_SHARE = 1 / 32;

interface Condition {
  cell: Cell;
  held: GradedTrial[];
  /** For each other trial, the offset and length of its line and of its grade's. */
  places: number[];
}

export class TrialIndex {
  private readonly conditions = new Map<string, Condition>();
  private readonly gradeFields = new Map<Condition, Set<string>>();
  private readonly files = new Map<string, number>();

  constructor(
    trials: Iterable<GradedTrial> = [],
    private readonly folder = "",
  ) {
    for (const trial of trials) this.conditionOf(trial).held.push(trial);
  }

  /** The trials of a study's folder. Close it afterwards. */
  static async open(folder: string, signal?: AbortSignal): Promise<TrialIndex> {
    const index = new TrialIndex([], folder);
    // An export's compressed lines cannot be read by their place.
    const isPacked = !existsSync(join(folder, FILES.trials));
    const room = isPacked ? Infinity : HELD_SHARE * getHeapStatistics().heap_size_limit;
    for await (const [trial, line, grade = { offset: 0, length: 0 }] of readPlacedTrials(folder)) {
      signal?.throwIfAborted();
      const { held, places } = index.conditionOf(trial);
      if (line.offset + grade.offset < room) held.push(trial);
      else places.push(line.offset, line.length, grade.offset, grade.length);
    }
    return index;
  }

  /** The trials that a filter selects. They are shared, so none may be changed. */
  *select(filter: Filter): Generator<GradedTrial> {
    for (const condition of this.conditions.values()) {
      const open = this.leftOpen(condition, filter);
      if (!open.length) continue;
      for (const trial of this.trialsIn(condition)) if (matches(trial, open)) yield trial;
    }
  }

  has(filter: Filter): boolean {
    return !this.select(filter).next().done;
  }

  /** The fields of the grades in the conditions that a filter reaches. */
  gradedIn(filter: Filter): Set<string> {
    const reached = [...this.gradeFields].filter(([condition]) => this.leftOpen(condition, filter).length);
    return new Set(reached.flatMap(([, fields]) => [...fields]));
  }

  close(): void {
    for (const fd of this.files.values()) closeSync(fd);
    this.files.clear();
  }

  /** The selections that a condition's levels do not rule out. */
  private leftOpen({ cell }: Condition, filter: Filter): Where[] {
    return selections(filter).filter((where) => {
      for (const key in where) if (Object.hasOwn(cell, key) && !isAmong(cell[key], where[key])) return false;
      return true;
    });
  }

  private conditionOf({ cell, grade }: GradedTrial): Condition {
    const key = JSON.stringify(cell);
    let condition = this.conditions.get(key);
    if (!condition) {
      this.conditions.set(key, (condition = { cell, held: [], places: [] }));
      this.gradeFields.set(condition, new Set());
    }
    for (const field in grade) this.gradeFields.get(condition)?.add(field);
    return condition;
  }

  private *trialsIn({ held, places }: Condition): Generator<GradedTrial> {
    yield* held;
    for (let i = 0; i < places.length; i += 4) {
      const [line, grade] = [i, i + 2].map((at) => ({ offset: places[at], length: places[at + 1] }));
      const trial = this.read<GradedTrial>(FILES.trials, line);
      yield withGrade(trial, grade.length ? this.read<GradeLine>(FILES.grades, grade) : undefined);
    }
  }

  private read<T>(name: string, { offset, length }: Place): T {
    if (!this.files.has(name)) this.files.set(name, openSync(join(this.folder, name), "r"));
    const bytes = Buffer.allocUnsafe(length);
    readSync(this.files.get(name) as number, bytes, 0, length, offset);
    return JSON.parse(bytes.toString("utf8").trim()) as T;
  }
}

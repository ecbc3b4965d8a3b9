import { UsageError } from "../formats/errors";
import { hashValue } from "../formats/hash";
import { suggestion } from "../formats/options";
import type { Capability, ModelInfo } from "../model/types";
import { groupBy, isRecord } from "../formats/values";
import { isAmong, matches, RESERVED_KEYS, selections } from "./filter";
import { plain } from "./plain";
import type { Cell, Design, Filter, Item, Study, Value } from "./types";

/** The plan is held in memory, at about 200 bytes a trial. */
const MAX_TRIALS = 2_000_000;

export interface PlannedTrial {
  id: string;
  item: string;
  tags?: Record<string, Value>;
  /** The trials of one condition share this object, whichever design lists them. */
  cell: Cell;
  repeat: number;
  /** What the trial needs and the model lacks. */
  lacks?: readonly Capability[];
}

export interface Plan {
  items: Map<string, Item>;
  cells: number;
  /** By id, in running order: all the cells of an item together, so that a stopped run has whole pairs. */
  trials: Map<string, PlannedTrial>;
  /** The trials that a filter selects. It looks only into the conditions that could have any. */
  select(filter: Filter): PlannedTrial[];
}

function checkCell(cell: Cell): Cell {
  if (!isRecord(cell))
    throw new UsageError(`A cell must be an object of levels, not ${JSON.stringify(cell)}.`);
  const entries = Object.entries(cell).filter(([, level]) => level !== undefined);
  for (const [factor, level] of entries) {
    if (RESERVED_KEYS.includes(factor)) throw new UsageError(`A factor cannot be named ${factor}.`);
    if (level !== null && !["string", "boolean"].includes(typeof level) && !Number.isFinite(level)) {
      throw new UsageError(`The levels of ${factor} must be strings, finite numbers, booleans or null.`);
    }
  }
  return Object.fromEntries(entries);
}

function cellsOf({ factors = {}, cells = [{}] }: Design): Cell[] {
  if (!Array.isArray(cells) || !cells.length)
    throw new UsageError("A design's cells must be a non-empty list.");
  let crossed: Cell[] = cells.map(checkCell);
  for (const [factor, levels] of Object.entries(factors)) {
    if (!Array.isArray(levels) || !levels.length) throw new UsageError(`${factor} needs a list of levels.`);
    if (Object.hasOwn(crossed[0], factor)) throw new UsageError(`${factor} is in both cells and factors.`);
    checkSize(crossed.length * levels.length);
    crossed = crossed.flatMap((cell) => levels.map((level) => checkCell({ ...cell, [factor]: level })));
  }
  return crossed;
}

function checkSize(trials: number): void {
  if (trials <= MAX_TRIALS) return;
  const [found, limit] = [trials, MAX_TRIALS].map((count) => count.toLocaleString("en-US"));
  throw new UsageError(`The design has at least ${found} trials; the limit for one study is ${limit}.`);
}

/** Adds a design's items to those of the study. Designs may share an item, but one may not list it twice. */
function addItems(given: readonly Item[], all: Map<string, Item>): Item[] {
  if (!Array.isArray(given)) throw new UsageError("A design needs a list of items.");
  const seen = new Set<string>();
  return given.map((raw, index) => {
    if (typeof raw?.id !== "string" || !raw.id) {
      throw new UsageError(`Item ${index + 1} needs a string as its id, as in { id: "q1", text: "…" }.`);
    }
    const item = plain(raw, `The item ${raw.id}`);
    const other = all.get(item.id);
    if (seen.has(item.id) || (other && hashValue(other) !== hashValue(item))) {
      throw new UsageError(`Two items have the id ${item.id}.`);
    }
    seen.add(item.id);
    all.set(item.id, item);
    return item;
  });
}

/** Lists the trials of a study. One that two designs share is listed once. */
export async function planTrials(study: Study, settings: unknown, model: ModelInfo): Promise<Plan> {
  const items = new Map<string, Item>();
  const trials = new Map<string, PlannedTrial>();
  const allCells = new Map<string, Cell>();
  for (const design of [await study.design({ settings, model })].flat() as Design[]) {
    const known = ["factors", "cells", "items", "repeats", "needs"];
    const unknown = Object.keys(design ?? {}).find((key) => !known.includes(key));
    if (!isRecord(design as unknown) || unknown) {
      throw new UsageError(
        `A design is an object with ${known.join(", ")}${unknown ? `, not ${unknown}` : ""}.${unknown ? suggestion(unknown, known) : ""}`,
      );
    }
    const { repeats = 1, needs = [] } = design;
    if (!Number.isInteger(repeats) || repeats < 1) {
      throw new UsageError(`A design's repeats must be a whole number from 1, not ${repeats}.`);
    }
    const cells = new Map<string, Cell>();
    for (const cell of cellsOf(design)) {
      const key = hashValue(cell);
      if (cells.has(key)) throw new UsageError(`The design lists the cell ${JSON.stringify(cell)} twice.`);
      if (!allCells.has(key)) allCells.set(key, cell);
      cells.set(key, allCells.get(key) as Cell);
    }
    const listed = addItems(design.items, items);
    checkSize(trials.size + cells.size * listed.length * repeats);
    const missing = needs.filter((need) => !model.capabilities.includes(need));
    const lacks = missing.length ? missing : undefined;
    for (let repeat = 0; repeat < repeats; repeat++) {
      for (const { id: item, tags } of listed) {
        for (const [key, cell] of cells) {
          const id = hashValue([item, key, repeat]).slice(0, 20);
          if (!trials.has(id) || !lacks) trials.set(id, { id, item, tags, cell, repeat, lacks });
        }
      }
    }
  }
  if (!trials.size) throw new UsageError(`The design of ${study.name} has no items.`);
  const byCell = [...groupBy([...trials.values()], ({ cell }) => cell)];
  const select = (filter: Filter) =>
    byCell.flatMap(([cell, own]) => {
      const open = selections(filter).filter((where) =>
        Object.keys(cell).every((key) => isAmong(cell[key], where[key])),
      );
      return open.length ? own.filter((trial) => matches(trial, open)) : [];
    });
  return { items, cells: allCells.size, trials, select };
}

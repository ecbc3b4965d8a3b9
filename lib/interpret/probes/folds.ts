import { UsageError } from "../../formats/errors";
import { groupBy } from "../../formats/values";
import { codes, type Label, sameLength } from "../../stats/check";
import { seededRandom, seedFrom, shuffle } from "../../stats/random";
import { ascending, type Targets } from "./targets";

/** The rows of each group. Their order depends on the ids and the seed, not on the order of the rows. */
export function groupsOf({ values }: Targets, ids: ArrayLike<Label> | undefined, seed: number): number[][] {
  if (ids) {
    sameLength("labels and groups", values, ids);
    codes("groups", ids);
  }
  return [...groupBy([...values.keys()], (row) => ids?.[row] ?? row)]
    .map(([id, rows]) => ({ id, rank: seedFrom(seed, String(id)), rows }))
    .sort((a, b) => b.rows.length - a.rows.length || a.rank - b.rank || ascending(a.id, b.id))
    .map(({ rows }) => rows);
}

/** Each row's fold. A group goes whole to the fold that has least of its classes, or else the fewest rows. */
export function foldsOf({ kind, classes, values }: Targets, groups: number[][], count: number): number[] {
  if (groups.length < count)
    throw new UsageError(`${count} folds need at least ${count} groups of rows, got ${groups.length}.`);
  const classOf = (row: number) => (kind === "ridge" ? 0 : values[row]);
  const sizes = groupBy([...values.keys()], classOf);
  const folds = Array.from({ length: count }, () => ({
    size: 0,
    held: new Float64Array(classes.length || 1),
  }));
  const foldOf = values.map(() => 0);
  for (const rows of groups) {
    const crowding = folds.map(({ held }) =>
      rows.reduce((sum, row) => sum + held[classOf(row)] / sizes.get(classOf(row))!.length ** 2, 0),
    );
    const [best] = [...folds.keys()].sort(
      (a, b) => crowding[a] - crowding[b] || folds[a].size - folds[b].size,
    );
    for (const row of rows) {
      foldOf[row] = best;
      folds[best].size++;
      folds[best].held[classOf(row)]++;
    }
  }
  return foldOf;
}

/** Refuses a class that some fit would never see, when each leaves out up to `leftOut` folds. */
export function checkClasses({ classes, values }: Targets, foldOf: number[], leftOut: number): void {
  for (const [index, name] of classes.entries()) {
    const reach = new Set(foldOf.filter((_, row) => values[row] === index)).size;
    if (reach > leftOut) continue;
    throw new UsageError(
      `The class ${JSON.stringify(name)} is in only ${reach} of the folds, and needs ${leftOut + 1}. ` +
        "Add examples of it from more groups, or leave it out.",
    );
  }
}

/** The labels, shuffled. If each group has one label it keeps one, so that the control is as easy to overfit. */
export function shuffled(targets: Targets, groups: number[][], seed: number): Targets {
  const { values } = targets;
  const uniform = groups.every((rows) => rows.every((row) => values[row] === values[rows[0]]));
  const byLabel = (rows: number[]) => [...rows].sort((a, b) => values[a] - values[b]);
  const units = uniform ? groups : groups.flatMap(byLabel).map((row) => [row]);
  const dealt = [...values];
  shuffle(units, seededRandom("shuffled labels", seed)).forEach(([from], i) => {
    for (const row of units[i]) dealt[row] = values[from];
  });
  return { ...targets, values: dealt };
}

/** A probe that has seen a row's near twin predicts it from memory, so such rows must share a fold. */
import { type JobOptions, warn } from "../../formats/progress";
import { groupBy, range } from "../../formats/values";

type Row = ArrayLike<number>;
type Link = { rows: [number, number]; likeness: number };

/** The text behind each row of `probeFeatures` and `wordCounts`. It follows the row through any slice or filter. */
export const rowTexts = new WeakMap<Row, string>();

/** Texts are alike if they share half of their runs of five characters. A run in many texts is boilerplate. */
const TEXTS = { run: 5, shared: 0.5, commonest: 200 };
/** Other rows are alike if their standardised features correlate at 0.9, which takes many features to tell. */
const VECTORS = { squaredGap: 2 * (1 - 0.9), fewestFeatures: 32 };

function runsOf(text: string): Set<string> {
  const plain = ` ${text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()} `;
  return new Set(
    range(0, Math.max(1, plain.length - TEXTS.run + 1)).map((i) => plain.slice(i, i + TEXTS.run)),
  );
}

function textLinks(texts: string[], largest: number): Link[] {
  const copies = [...groupBy([...texts.keys()], (row) => texts[row]).values()];
  const links = copies.flatMap(([first, ...rest]) =>
    rest.map((row): Link => ({ rows: [first, row], likeness: 1 })),
  );
  const runs = copies.map(([row]) => [...runsOf(texts[row])]);
  const holders = new Map<string, number[]>();
  runs.forEach((own, text) => {
    for (const run of own) {
      if (holders.has(run)) holders.get(run)!.push(text);
      else holders.set(run, [text]);
    }
  });
  const telling = runs.map((own) =>
    own.filter((run) => holders.get(run)!.length <= Math.min(largest, TEXTS.commonest)),
  );
  telling.forEach((own, a) => {
    const shared = new Map<number, number>();
    for (const run of own)
      for (const b of holders.get(run)!) if (b > a) shared.set(b, (shared.get(b) ?? 0) + 1);
    for (const [b, count] of shared) {
      const likeness = (2 * count) / (own.length + telling[b].length);
      if (likeness >= TEXTS.shared) links.push({ rows: [copies[a][0], copies[b][0]], likeness });
    }
  });
  return links;
}

/** Each row is linked to the nearest of those before it, if that is near enough. */
function vectorLinks(rows: readonly Row[]): Link[] {
  const precisions = range(0, rows[0].length).map((j) => {
    const mean = rows.reduce((sum, row) => sum + row[j], 0) / rows.length;
    const squares = rows.reduce((sum, row) => sum + (row[j] - mean) ** 2, 0);
    return rows.some((row) => row[j] !== rows[0][j]) ? rows.length / squares : 0;
  });
  const varying = precisions.flatMap((precision, j) => (precision ? j : []));
  if (varying.length < VECTORS.fewestFeatures) return [];
  return rows.flatMap((row, a) => {
    let [nearest, least] = [-1, VECTORS.squaredGap * varying.length];
    for (let b = 0; b < a; b++) {
      let [gap, seen] = [0, 0];
      // Nearly every pair is far apart, and shows it within a few features.
      for (; seen < varying.length && gap < Math.min(least, 2 * VECTORS.squaredGap * (seen + 32)); seen++) {
        const j = varying[seen];
        gap += precisions[j] * (row[j] - rows[b][j]) ** 2;
      }
      if (seen === varying.length && gap < least) [nearest, least] = [b, gap];
    }
    return nearest < 0 ? [] : { rows: [nearest, a], likeness: -least };
  });
}

/** For each row, the first row of its group. The most alike are joined first, and no group outgrows a fold. */
export function nearDuplicates(rows: readonly Row[], folds: number, job: JobOptions): number[] {
  const largest = Math.floor(rows.length / folds);
  const texts = rows.flatMap((row) => rowTexts.get(row) ?? []);
  const links = texts.length === rows.length ? textLinks(texts, Math.max(2, largest)) : vectorLinks(rows);
  const groupOf = rows.map((_, row) => [row]);
  let isCut = false;
  for (const link of links.sort((a, b) => b.likeness - a.likeness)) {
    const [a, b] = link.rows.map((row) => groupOf[row]);
    if (a === b) continue;
    const joined = [...a, ...b].sort((x, y) => x - y);
    if (joined.length > largest) isCut = true;
    else for (const row of joined) groupOf[row] = joined;
  }
  if (isCut) {
    warn(job, "More rows are alike than fit in one fold, so the score may flatter the probe. Give `groups`.");
  }
  return groupOf.map(([first]) => first);
}

/** What a curve comes to: its trend, and the paper's fluctuation range and best-level gain. */
import type { Analysis, Comparison, Row, Table, Where } from "../../experiment";
import { type Dimension, DIMENSIONS } from "../../interpret/dials";
import { mean } from "../../stats";
import { estimateCells, estimateColumns } from "../../view/estimates";
import { onDial, termsOf, trend } from "./claims";
import { along, type Method, METHOD_LABELS, withNeutral } from "./conditions";
import {
  type Chosen,
  type Context,
  curvesFigure,
  curvesTable,
  DIALS,
  type Drawing,
  type Measures,
  rowsOf,
  sampleOf,
} from "./curves";

/** The items that met all these conditions, and the measure under each, as [items][conditions]. */
export function valuesUnder(
  { estimate }: Context,
  measure: Comparison,
  conditions: readonly Where[],
): { items: string[]; values: number[][] } {
  // Two curves share the neutral setting, which is one arm.
  const arms = [...new Set(conditions)];
  const { byItem, values = [] } = estimate({ ...measure, terms: arms.map((where) => [1, where]) }) ?? {};
  return {
    items: [...(byItem?.keys() ?? [])],
    values: values.map((row) => conditions.map((where) => row[arms.indexOf(where)])),
  };
}

/** The mean of each column. */
export const columnMeans = (rows: readonly number[][]): number[] =>
  rows[0].map((_, i) => mean(rows.map((row) => row[i])));

export const rangeOf = (values: readonly number[]): number => Math.max(...values) - Math.min(...values);

/** The level with the highest mean, other than 0. Of levels that tie, the mildest wins. */
export function bestLevel(levels: readonly number[], means: readonly number[]): number {
  const merit = (level: number) => means[levels.indexOf(level)];
  return levels.filter(Boolean).sort((a, b) => merit(b) - merit(a) || Math.abs(a) - Math.abs(b))[0];
}

type Levels = { levels: number[] };

/** The tables are `<id>-shapes` and `<id>-curves`. */
export interface CurveSet extends Chosen {
  /** What an item is called. */
  noun: string;
  /** The figures, each of some of the measures or of all. */
  figures: (Omit<Drawing, "caption"> & { caption?: string; measures?: Measures })[];
  /** The labels of the measures that are better when lower. */
  lower?: readonly string[];
  /** The paper's numbers in percent, by "label, dimension, method". */
  reported?: Record<string, { gain?: number; fluctuation?: number }>;
}

/** A row for each curve that was run. */
async function shapesTable(context: Context<Levels>, measures: Measures, set: CurveSet): Promise<Table> {
  const { id, title, noun, methods = DIALS, dimensions = DIMENSIONS, lower = [], reported = {} } = set;
  const levels = withNeutral(context.settings.levels);
  const weights = trend(levels);
  const rowOf = (label: string, dimension: Dimension, method: Method): Row[] => {
    const [measure, curve] = [measures[label], along(dimension, levels, method)];
    const items = valuesUnder(context, measure, curve).values;
    if (!items.length) return [];
    const means = columnMeans(items);
    const sign = lower.includes(label) ? -1 : 1;
    const merits = means.map((value) => sign * value);
    const best = bestLevel(levels, merits);
    const [peak, neutral] = [best, 0].map((level) => means[levels.indexOf(level)]);
    const estimated = (comparison: Comparison) =>
      weights.length ? context.estimate({ ...measure, ...comparison }) : undefined;
    const quoted = reported[`${label}, ${dimension}, ${method}`];
    const values = {
      ...{ measure: label, dimension, method: METHOD_LABELS[method], n: items.length },
      ...estimateCells("trend", estimated({ terms: termsOf(dimension, weights, method) })),
      ...estimateCells("net_trend", method === "sae" ? estimated(onDial(dimension, weights)) : undefined),
      fluctuation: mean(means) > 0 ? (100 * rangeOf(means)) / mean(means) : null,
      reported_fluctuation: quoted?.fluctuation ?? null,
      best,
      gain: neutral > 0 ? (100 * sign * (peak - neutral)) / neutral : null,
      reported_gain: quoted?.gain ?? null,
    };
    return [{ values, filter: curve.map((condition) => ({ ...measure.where, ...condition })) }];
  };
  const rows: Row[] = [];
  for (const label of Object.keys(measures)) {
    await context.pause();
    rows.push(
      ...dimensions.flatMap((dimension) => methods.flatMap((method) => rowOf(label, dimension, method))),
    );
  }
  return {
    id: `${id}-shapes`,
    title: `${title}: trends and gains`,
    caption: `The trend is the mean of the positive levels less that of the negative ones, with a 95% interval; the net trend has that of random directions taken off. Fluctuation is the paper's (max − min) / mean, and its gain is the best level's improvement on neutral. Noise alone makes both positive, so compare the random rows. ${sampleOf(context.model, rows, noun)}`,
    columns: [
      { key: "measure", label: "Measure" },
      { key: "dimension", label: "Dimension" },
      { key: "method", label: "Method" },
      { key: "n", label: "Items" },
      ...estimateColumns("trend", "Trend", 3),
      ...estimateColumns("net_trend", "Net trend", 3),
      { key: "fluctuation", label: "Fluctuation (%)", digits: 1 },
      { key: "reported_fluctuation", label: "Reported (%)", digits: 1, reported: true },
      { key: "best", label: "Best level" },
      { key: "gain", label: "Its gain (%)", digits: 1 },
      { key: "reported_gain", label: "Reported gain (%)", digits: 1, reported: true },
    ],
    rows,
  };
}

/** The two tables and the figures of some measures. */
export async function exhibitsOf(
  context: Context<Levels>,
  measures: Measures,
  set: CurveSet,
): Promise<Pick<Analysis, "tables" | "figures">> {
  await context.pause();
  const curves = curvesTable(context, measures, set);
  const figures = set.figures.map(({ caption = "", measures: drawn = measures, ...figure }) => {
    const rows = rowsOf(curves, Object.keys(drawn));
    return curvesFigure(rows, {
      ...figure,
      caption: `${caption} ${sampleOf(context.model, rows, set.noun)}`.trim(),
    });
  });
  return { tables: [await shapesTable(context, measures, set), curves], figures };
}

/** Each measure along each dial: the table, and the figure that every part draws from it. */
import type { AnalyseContext, Cell, Comparison, Exhibit, Figure, Row, Table, Value } from "../../experiment";
import { groupBy } from "../../formats/values";
import { type Dimension, DIMENSIONS } from "../../interpret/dials";
import { curveFigure } from "../../view/figure";
import { formatNumber, measuredOn } from "../../view/format";
import { LEVELS, type Method, METHOD_LABELS, NEUTRAL } from "./conditions";

/** What an analysis, or a claim's check, is given in any part. */
export type Context<S = unknown> = AnalyseContext<S, Cell, unknown, Record<string, unknown>>;

/** By label: a measure, with the trials that it is taken from. */
export type Measures = Record<string, Comparison>;

export const DIALS: readonly Method[] = ["sae", "random"];

/** Which curves are shown: by default those of all three dials, and of their random directions. */
export type Chosen = {
  id: string;
  title: string;
  methods?: readonly Method[];
  dimensions?: readonly Dimension[];
};

/** Every point of every curve. */
export function curvesTable(context: Context, measures: Measures, chosen: Chosen): Table {
  const { id, title, methods = DIALS, dimensions = DIMENSIONS } = chosen;
  const method = Object.fromEntries(methods.map((name) => [name, METHOD_LABELS[name]]));
  const { table } = context.tabulate({
    id: `${id}-curves`,
    treatment: {},
    control: NEUTRAL,
    // Folders of version 0.1.0 also hold a random curve of no one dimension, in which each item has one dial's norm.
    by: { measure: measures, method, dimension: [...dimensions, null], level: [...LEVELS] },
    table: {
      title: `${title}: every setting`,
      caption: "Each setting's mean, and its change from the same items' neutral setting.",
      label: "Change from neutral",
    },
  });
  return table;
}

/** The end of a caption: the model, and how many items the largest point has. */
export function sampleOf(model: { id: string }, rows: readonly Row[], noun: string): string {
  return measuredOn(model, { [noun]: Math.max(0, ...rows.map(({ values }) => Number(values.n))) });
}

/** At each level, from the lowest end to the highest of any random curve. */
function band(rows: readonly Row[], panel: string): Record<string, Value>[] {
  const levels = [...groupBy(rows, ({ values }) => values.level)].flatMap(([level, group]) => {
    const ends = group
      .flatMap(({ values }) => [values.estimate_low, values.estimate_high])
      .filter((end) => typeof end === "number");
    return ends.length ? { panel, level, low: Math.min(...ends), high: Math.max(...ends) } : [];
  });
  return levels.length ? [...levels, { panel, level: 0, low: 0, high: 0 }] : [];
}

const AXES = {
  x: "level",
  xTitle: "Level",
  y: "estimate",
  yTitle: "Change from neutral",
  low: "estimate_low",
  high: "estimate_high",
  reference: 0,
};

/** An id such as "figure-5" names the paper's figure. */
export type Drawing = Exhibit & { series?: "dimension" | "method"; sharedY?: boolean };

/**
 * Draws rows of `curvesTable`: a panel for each measure with the three dials in it or, by "method", a panel for
 * each measure and dimension.
 */
export function curvesFigure(rows: readonly Row[], exhibit: Drawing): Figure {
  const { series = "dimension", sharedY = false } = exhibit;
  const panels = groupBy(rows, ({ values }) =>
    series === "method" ? `${values.measure ?? "Tone"}, ${values.dimension}` : values.measure,
  );
  const [points, bands]: [Row[], Record<string, Value>[]] = [[], []];
  for (const [name, own] of panels) {
    const random = own.filter(({ values }) => values.method === METHOD_LABELS.random);
    const drawn = own.filter((row) => !random.includes(row));
    if (!drawn.length) continue;
    const neutral = Number(drawn[0].values.control);
    const panel = `${name} (${formatNumber(neutral, neutral < 10 ? 2 : 0)})`;
    const origins = [...groupBy(drawn, ({ values }) => values[series]).keys()].map((key): Row => ({
      values: { [series]: key, level: 0, estimate: 0 },
    }));
    points.push(...[...drawn, ...origins].map((row) => ({ ...row, values: { ...row.values, panel } })));
    bands.push(...band(random, panel));
  }
  const caption = `Change from the neutral setting, whose value is in each panel's title, with paired 95% intervals. The grey band spans the intervals of random directions. ${exhibit.caption}`;
  const paper = /^figure-\d+$/.test(exhibit.id) ? exhibit.id.replace("figure-", "Figure ") : undefined;
  const control = { rows: bands, name: METHOD_LABELS.random, low: "low", high: "high" };
  return curveFigure(
    { rows: points },
    { ...exhibit, ...AXES, caption, paper, series, sharedY, band: control, panel: "panel", dodge: 1.2 },
  );
}

/** The rows of these measures, in their order. */
export const rowsOf = ({ rows }: Pick<Table, "rows">, labels: readonly string[]): Row[] =>
  labels.flatMap((label) => rows.filter(({ values }) => values.measure === label));

/** Entries of a part's `outputs` that all need the same trials. */
export const needing = <F>(ids: readonly string[], filter: F): Record<string, F> =>
  Object.fromEntries(ids.map((id) => [id, filter]));

/** Each measure along each dial: the table, and the figure that every part draws from it. */
import type { AnalyseContext, Cell, Comparison, Exhibit, Figure, Row, Table, Value } from "../../experiment";
import { groupBy } from "../../formats/values";
import { type Dimension, DIMENSIONS } from "../../interpret/dials";
import { median } from "../../stats";
import { curveFigure } from "../../view/figure";
import { formatNumber, measuredOn } from "../../view/format";
import { LEVELS, type Method, METHOD_LABELS, NEUTRAL } from "./conditions";
import { listed } from "./wording";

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

const itemsIn = (rows: readonly Row[]) => Math.max(0, ...rows.map(({ values }) => Number(values.n)));

/** The end of a caption: the model, and how many items the largest point has. */
export function sampleOf(model: { id: string }, rows: readonly Row[], noun: string): string {
  return measuredOn(model, { [noun]: itemsIn(rows) });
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

export const AXES = {
  x: "level",
  xTitle: "Level of the dial",
  y: "estimate",
  yTitle: "Change from neutral",
  low: "estimate_low",
  high: "estimate_high",
  reference: 0,
};

/** An id such as "figure-5" names the paper's figure. */
export type Drawing = Exhibit & { series?: "dimension" | "method"; sharedY?: boolean };

/** The rows, and the neutral setting that each of their curves passes through. */
export function withOrigins(rows: readonly Row[], series: string): Row[] {
  const names = [...groupBy(rows, ({ values }) => values[series]).keys()];
  return [...rows, ...names.map((name) => ({ values: { [series]: name, level: 0, estimate: 0 } }))];
}

/** Beside panels with at least so many items, one with fewer is left out. */
const FEWEST_ITEMS = 10;

/** Half the length of a panel's usual interval, if that interval is longer than all its points are apart. */
function drowning(rows: readonly Row[]): number | undefined {
  const estimates = [0, ...rows.map(({ values }) => Number(values.estimate))];
  const length = median(rows.map(({ values }) => Number(values.estimate_high) - Number(values.estimate_low)));
  return length > Math.max(...estimates) - Math.min(...estimates) ? length / 2 : undefined;
}

const rounded = (value: number) => formatNumber(value, value < 10 ? 2 : 0);
const having = (rows: readonly Row[], cells: (values: Row["values"]) => Row["values"]): Row[] =>
  rows.map((row) => ({ ...row, values: { ...row.values, ...cells(row.values) } }));

/** One panel's points, and its random directions: a band, or lines where intervals would hide the curves. */
function panelOf(name: string, rows: readonly Row[], series: string) {
  const random = rows.filter(({ values }) => values.method === METHOD_LABELS.random);
  const drawn = rows.filter((row) => !random.includes(row));
  const reach = drowning(rows);
  const neutral = rounded(Number(drawn[0].values.control));
  const panel = reach ? `${name}\n(${neutral}; intervals ±${rounded(reach)})` : `${name} (${neutral})`;
  const points = having(withOrigins(drawn, series), ({ estimate_low: low, estimate_high: high }) => ({
    panel,
    unsure: !(Number(low) > 0 || Number(high) < 0),
    ...(reach && { estimate_low: null, estimate_high: null }),
  }));
  const lines = reach ? having(withOrigins(random, "dimension"), () => ({ panel })) : [];
  return { points, lines, band: reach ? [] : band(random, panel), reach };
}

/**
 * Draws rows of `curvesTable`: a panel for each measure with the three dials in it or, by "method", a panel for
 * each measure and dimension.
 */
export function curvesFigure(rows: readonly Row[], exhibit: Drawing): Figure {
  const { series = "dimension", sharedY = false } = exhibit;
  const groups = [
    ...groupBy(rows, ({ values }) =>
      series === "method" ? `${values.measure ?? "Tone"}, ${values.dimension}` : String(values.measure),
    ),
  ].filter(([, own]) => own.some(({ values }) => values.method !== METHOD_LABELS.random));
  const small = itemsIn(rows) < FEWEST_ITEMS ? [] : groups.filter(([, own]) => itemsIn(own) < FEWEST_ITEMS);
  const panels = groups
    .filter((group) => !small.includes(group))
    .map(([name, own]) => panelOf(name, own, series));
  const caption = [
    "Change from the neutral setting, whose value is in each panel's title. A point is filled if its paired 95% interval excludes zero.",
    panels.some(({ reach }) => !reach) &&
      "Bars are those intervals, and the grey band spans those of random directions.",
    panels.some(({ reach }) => reach) &&
      "Where bars would hide the curves, the title gives their usual reach, and grey lines are random directions.",
    small.length &&
      `Left out, with fewer than ${FEWEST_ITEMS} items: ${listed(small.map(([name]) => `“${name}”`))}.`,
    exhibit.caption,
  ];
  const figure = curveFigure(
    { rows: panels.flatMap(({ points }) => points) },
    {
      ...{ ...exhibit, ...AXES, series, sharedY, panel: "panel", hollow: "unsure", dodge: 1.2 },
      caption: caption.filter(Boolean).join(" "),
      paper: /^figure-\d+$/.test(exhibit.id) ? exhibit.id.replace("figure-", "Figure ") : exhibit.paper,
      band: { rows: panels.flatMap(({ band }) => band), name: METHOD_LABELS.random },
      lines: {
        rows: { rows: panels.flatMap(({ lines }) => lines) },
        name: "Single random curves",
        by: "dimension",
      },
    },
  );
  // An axis that fitted such curves alone would make noise look like an effect.
  for (const [i, { reach }] of panels.entries()) {
    const axis = figure.layout[i ? `yaxis${i + 1}` : "yaxis"] as object;
    if (reach) Object.assign(axis, { autorangeoptions: { include: [-reach, reach] } });
  }
  return figure;
}

/** The rows of these measures, in their order. */
export const rowsOf = ({ rows }: Pick<Table, "rows">, labels: readonly string[]): Row[] =>
  labels.flatMap((label) => rows.filter(({ values }) => values.measure === label));

/** Entries of a part's `outputs` that all need the same trials. */
export const needing = <F>(ids: readonly string[], filter: F): Record<string, F> =>
  Object.fromEntries(ids.map((id) => [id, filter]));

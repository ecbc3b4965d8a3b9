/** Setting a figure's panels out in a grid, with one legend. */
import { z } from "zod";
import type { Figure } from "../../experiment";
import { headingOf, mostLines, wrap, headingSchema, type Trace } from "./columns";
import type { Plot } from "./theme";
import { withChosenSizes } from "./type-size";

type Layout = Plot["layout"];

export const panelSchema = z.strictObject({
  ...headingSchema.shape,
  /** The column that tells apart what is drawn in one panel. Its values are the legend. */
  series: z.string().optional(),
  /** The column that tells panels apart. Its values are their titles. */
  panel: z.string().optional(),
});
export type PanelOptions = z.input<typeof panelSchema>;

/** Shapes and annotations refer to the panel's own axes as `x` and `y`, which is their default. */
export interface Panel {
  title: string;
  traces: Trace[];
  xaxis: object;
  yaxis: object;
  shapes?: Trace[];
  annotations?: Trace[];
}

interface Arrangement {
  /** The axis whose range all panels share. */
  shared?: "x" | "y";
  /** In pixels: a panel's plotting area, and the labels beneath it. */
  height?: number;
  below?: number;
  /** The most panels abreast. */
  abreast?: number;
}

/** What `layout.meta` keeps so that the panels can be set out again: pixels in a panel, and between two. */
interface Sizes {
  height: number;
  gap: number;
  /** The legend's room. */
  foot: number;
}

const TITLE_WIDTH = 28;
const LINE = 17;

/** Plotly's name for the axis of the panel with this index: `x`, `x2`, `x3`. */
function axisName(axis: string, panel: number): string {
  return panel ? `${axis}${panel + 1}` : axis;
}

/** Sets a layout's panels `columns` abreast, with the first panel's y labels at the start of each row. */
function arrangePanels(layout: Layout, count: number, columns: number): Layout {
  const { height = 220, gap = 80, foot = 50 } = (layout.meta ?? {}) as Partial<Sizes>;
  const rows = Math.ceil(count / columns);
  const { title } = (layout.yaxis ?? {}) as Layout;
  const arranged: Layout = {
    ...layout,
    height: (height + gap) * rows + foot,
    grid: { rows, columns, pattern: "independent", xgap: 0.2, ygap: gap / (height + gap) },
  };
  for (let panel = columns; panel < count; panel += columns) {
    const name = axisName("yaxis", panel);
    arranged[name] = { title, ...(layout[name] as Layout), showticklabels: true };
  }
  return arranged;
}

function placed(part: Trace, panel: number): Trace {
  const own = (axis: string) => String(part[`${axis}ref`] ?? axis).replace(axis, axisName(axis, panel));
  return { ...part, xref: own("x"), yref: own("y") };
}

/** Each legend group is entered once, by its first trace that does not decline. */
function tracesOf(panels: Panel[]): Trace[] {
  const entered = new Set<unknown>([undefined]);
  return panels.flatMap(({ traces }, i) =>
    traces.map((trace) => {
      const showlegend = trace.showlegend !== false && !entered.has(trace.legendgroup);
      if (showlegend) entered.add(trace.legendgroup);
      return { type: "scatter", ...trace, xaxis: axisName("x", i), yaxis: axisName("y", i), showlegend };
    }),
  );
}

/** A figure of one panel or several. */
export function panelFigure(panels: Panel[], options: PanelOptions, arrangement: Arrangement): Figure {
  const { shared, height = panels.length > 1 ? 200 : 240, below = 55, abreast = 3 } = arrangement;
  const data = tracesOf(panels);
  const axes = panels.flatMap(({ xaxis, yaxis }, i) => [
    [axisName("xaxis", i), { ...xaxis, ...(i > 0 && shared === "x" && { matches: "x" }) }],
    [axisName("yaxis", i), i ? { ...withoutTitle(yaxis), ...(shared === "y" && { matches: "y" }) } : yaxis],
  ]);
  const above = { xref: "x domain", yref: "y domain", x: 0.5, y: 1, yanchor: "bottom" };
  const annotations = panels.flatMap(({ title, annotations = [] }, i) => {
    const heading = { ...above, text: wrap(title, TITLE_WIDTH), font: { weight: 700 } };
    const all = options.panel ? [heading, ...annotations] : annotations;
    return all.map((annotation) => placed({ showarrow: false, ...annotation }, i));
  });
  const titles = panels.map(({ title }) => title);
  const top = options.panel ? 14 + LINE * mostLines(titles, TITLE_WIDTH) : 16;
  const entries = data.flatMap(({ showlegend, name }) => (showlegend ? String(name) : []));
  const entriesAbreast = entries.some(({ length }) => length > TITLE_WIDTH) ? 2 : 3;
  const showlegend = options.series !== undefined || entries.length > 1;
  const layout = {
    ...Object.fromEntries(axes),
    annotations,
    shapes: panels.flatMap(({ shapes = [] }, i) => shapes.map((shape) => placed(shape, i))),
    margin: { t: top },
    showlegend,
    legend: { traceorder: "normal" },
    meta: {
      height,
      gap: top + below,
      foot: showlegend ? 20 + 20 * Math.ceil(entries.length / entriesAbreast) : 0,
    },
  };
  const columns = panels.length === 4 ? 2 : panels.length;
  return {
    ...headingOf(options),
    data,
    layout: withChosenSizes(arrangePanels(layout, panels.length, Math.min(columns, abreast))),
  };
}

function withoutTitle(axis: object): object {
  return Object.fromEntries(Object.entries(axis).filter(([key]) => key !== "title"));
}

/** In characters: beside a list of labels, a phone has room for no longer a title. */
const NARROW_TITLE_WIDTH = 20;

/** The layout for a narrow screen, with panels one below the other and short lines, and the width under which it is needed. */
export function narrowLayout(layout: Layout): { layout: Layout; below: number } {
  const { columns = 1, pattern } = (layout.grid ?? {}) as { columns?: number; pattern?: string };
  if (pattern !== "independent") return { layout, below: 0 };
  const rewrap = (text: unknown) => wrap(String(text).replaceAll("\n", " "), NARROW_TITLE_WIDTH);
  const axes = Object.keys(layout).filter((key) => /^xaxis\d*$/.test(key));
  const narrow = { ...layout };
  for (const name of axes) {
    const { title, ...axis } = layout[name] as { title?: { text?: string } };
    if (title?.text) narrow[name] = { ...axis, title: { ...title, text: rewrap(title.text) } };
  }
  const { gap = 80, ...sizes } = (layout.meta ?? {}) as Partial<Sizes>;
  narrow.meta = { ...sizes, gap: gap + 2 * LINE };
  return {
    layout: arrangePanels(narrow, axes.length, 1),
    below: columns > 1 ? Math.max(columns * 220, 600) : 440,
  };
}

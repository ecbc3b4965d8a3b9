import type { Figure } from "../../experiment";
import { UsageError } from "../../formats/errors";
import { valueOf, type Rows, type TidyRow } from "../rows";
import { emptyFigure, groupRows, headingOf, labelOf, numberOf, pointDetails } from "./columns";
import { readRows, titleOf, wrap, type Heading, type IntervalColumns } from "./columns";
import { arrangePanels, axisName } from "./panels";
import { GREY, seriesStyle, translucent } from "./theme";

/** Rows with the figure's own `x` and `panel` columns. Those without a panel are drawn in every one. */
interface Control {
  rows: Rows;
  /** Its entry in the legend. */
  name: string;
}

export interface CurveOptions extends Heading, IntervalColumns {
  /** Columns of numbers. */
  x: string;
  y: string;
  /** The column that tells the curves of a panel apart. */
  series?: string;
  /** The column that tells panels apart. Its values are their titles. */
  panel?: string;
  xTitle?: string;
  yTitle?: string;
  /** Whether all panels have the same y range; true by default. */
  sharedY?: boolean;
  /** A control, shaded from `low` to `high`, which are the columns of those names by default. */
  band?: Control & IntervalColumns;
  /** Controls as thin grey lines of `y`, one for each value in the column `by`. */
  lines?: Control & { by?: string };
}

type Trace = Record<string, unknown>;

function along(rows: TidyRow[], x: string): TidyRow[] {
  const placed = rows.filter((row) => numberOf(row, x) !== null);
  placed.sort((a, b) => numberOf(a, x)! - numberOf(b, x)!);
  const repeated = placed.find((row, i) => i > 0 && numberOf(row, x) === numberOf(placed[i - 1], x));
  if (repeated) {
    throw new UsageError(
      `A curve has two rows at ${x} = ${numberOf(repeated, x)}. Summarise them, or name the column that tells them apart.`,
    );
  }
  return placed;
}

const numbers = (rows: TidyRow[], key: string) => rows.map((row) => numberOf(row, key));

function controlTraces({ x, y, panel, band, lines }: CurveOptions, title: string): Trace[] {
  const here = (row: TidyRow) => !panel || valueOf(row, panel) === null || labelOf(row, panel) === title;
  const quiet = { mode: "lines", hoverinfo: "skip", legendrank: 2000 };
  const traces: Trace[] = [];
  if (band) {
    const { name, low = "low", high = "high" } = band;
    const rows = along(readRows(band.rows, [x, low, high]).rows.filter(here), x);
    const out = rows.filter((row) => numberOf(row, low) !== null && numberOf(row, high) !== null);
    const back = [...out].reverse();
    const outline = { x: numbers([...out, ...back], x), y: [...numbers(out, high), ...numbers(back, low)] };
    const look = { fill: "toself", fillcolor: translucent(GREY, 0.22), line: { width: 0 } };
    if (out.length) traces.push({ ...quiet, ...outline, ...look, name, legendgroup: "band" });
  }
  if (lines) {
    const rows = readRows(lines.rows, [x, y, lines.by]).rows.filter(here);
    const look = {
      name: lines.name,
      legendgroup: "lines",
      line: { color: translucent(GREY, 0.55), width: 1 },
    };
    for (const group of groupRows(rows, lines.by).values()) {
      const sorted = along(group, x);
      traces.push({ ...quiet, ...look, x: numbers(sorted, x), y: numbers(sorted, y) });
    }
  }
  return traces;
}

function curveTrace(rows: TidyRow[], name: string, index: number, options: CurveOptions): Trace {
  const { x, y, low, high } = options;
  const { color, symbol } = seriesStyle(index);
  const describe = (row: TidyRow) => `${name}, ${options.xTitle} = ${labelOf(row, x)}`;
  return {
    name,
    legendgroup: `series ${index}`,
    mode: "lines+markers",
    x: numbers(rows, x),
    y: numbers(rows, y),
    line: { color, width: 2 },
    marker: { color, symbol, size: 7 },
    ...pointDetails(rows, "y", { value: y, low, high }, describe),
  };
}

/** Panels of curves with intervals, over any controls: a dose-response figure. One row is one point. */
export function curveFigure(data: Rows, options: CurveOptions): Figure {
  const { x, y, low, high, series, panel, sharedY = true } = options;
  const table = readRows(data, [x, y, low, high, series, panel]);
  if (!table.rows.length) return emptyFigure(options);
  const { xTitle = titleOf(table, x), yTitle = titleOf(table, y) } = options;
  const names = [...groupRows(table.rows, series).keys()];
  const panels = [...groupRows(table.rows, panel)];
  const columns = panels.length === 4 ? 2 : Math.min(panels.length, 3);

  const traces: Trace[] = [];
  const annotations: object[] = [];
  const axes: Record<string, object> = {};
  const inLegend = new Set<unknown>();
  for (const [i, [title, rows]] of panels.entries()) {
    const [xaxis, yaxis] = [axisName("x", i), axisName("y", i)];
    const curves = [...groupRows(rows, series)].map(([name, points]) =>
      curveTrace(along(points, x), name || yTitle, names.indexOf(name), { ...options, xTitle }),
    );
    for (const trace of [...controlTraces(options, title), ...curves]) {
      traces.push({ type: "scatter", ...trace, xaxis, yaxis, showlegend: !inLegend.has(trace.legendgroup) });
      inLegend.add(trace.legendgroup);
    }
    const levels = [...new Set(numbers(rows, x))];
    const ticks = levels.length <= 7 && levels.every(Number.isInteger) ? { tickvals: levels } : {};
    axes[axisName("xaxis", i)] = { title: { text: wrap(xTitle, 34) }, showgrid: false, ...ticks };
    axes[axisName("yaxis", i)] = i
      ? sharedY
        ? { matches: "y" }
        : {}
      : { title: { text: wrap(yTitle, 34) } };
    const place = { xref: `${xaxis} domain`, yref: `${yaxis} domain`, x: 0.5, y: 1, yanchor: "bottom" };
    const font = { size: 13, weight: 700 };
    if (panel) annotations.push({ ...place, text: wrap(title, 28), showarrow: false, font });
  }
  const titleLines = Math.max(...panels.map(([title]) => wrap(title, 28).split("\n").length));
  const layout = {
    ...axes,
    annotations,
    margin: { t: panel ? 14 + 17 * titleLines : 16 },
    showlegend: series !== undefined || inLegend.size > 1,
    legend: { traceorder: "normal" },
  };
  return { ...headingOf(options), data: traces, layout: arrangePanels(layout, panels.length, columns) };
}

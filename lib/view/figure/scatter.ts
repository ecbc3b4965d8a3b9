import type { Figure } from "../../experiment";
import type { Rows, TidyRow } from "../rows";
import { emptyFigure, groupRows, labelOf, numberOf, numbers, pointDetails, readRows } from "./columns";
import { titleOf, type IntervalColumns, type Trace } from "./columns";
import { numberAxis, referenceLine, valueAxis, type ValueAxisOptions } from "./marks";
import { panelFigure, type PanelOptions } from "./panels";
import { INK, seriesStyle } from "./theme";

export interface ScatterOptions extends PanelOptions, IntervalColumns, ValueAxisOptions {
  x: string;
  y: string;
  /** The columns with the interval of `x`; `low` and `high` are those of `y`. */
  xLow?: string;
  xHigh?: string;
  /** The column with a few letters to write beside each point. */
  label?: string;
  xTitle?: string;
  yTitle?: string;
  logX?: boolean;
}

/** Shares of a panel's width and height within which two labels would collide. */
const NEAR = { x: 0.08, y: 0.08 };

/** Where each point's label goes: towards the middle, and in another corner than its near neighbours'. */
function cornersOf(rows: TidyRow[], { x, y, logX }: ScatterOptions): Map<TidyRow, string> {
  const shares = (key: string, log = false) => {
    const values = rows.map((row) => (log ? Math.log(numberOf(row, key) ?? 1) : (numberOf(row, key) ?? 0)));
    const [least, most] = [Math.min(...values), Math.max(...values)];
    return values.map((value) => (value - least) / (most - least || 1));
  };
  const [xs, ys] = [shares(x, logX), shares(y)];
  const chosen: string[] = [];
  for (const i of rows.keys()) {
    const sides = xs[i] > 0.8 ? ["left", "right"] : ["right", "left"];
    const corners = sides.flatMap((side) => [`top ${side}`, `bottom ${side}`]);
    const taken = chosen.filter(
      (_, j) => Math.abs(xs[i] - xs[j]) < NEAR.x && Math.abs(ys[i] - ys[j]) < NEAR.y,
    );
    chosen.push(corners.find((corner) => !taken.includes(corner)) ?? corners[0]);
  }
  return new Map(rows.map((row, i) => [row, chosen[i]]));
}

function pointTraces(rows: TidyRow[], names: string[], options: ScatterOptions): Trace[] {
  const { x, y, low, high, xLow, xHigh, label, series } = options;
  const corners = label ? cornersOf(rows, options) : undefined;
  const describe = (row: TidyRow) => [labelOf(row, label), labelOf(row, series)].filter(Boolean).join(", ");
  return [...groupRows(rows, series)].map(([name, points]) => ({
    name,
    legendgroup: `series ${name}`,
    mode: label ? "markers+text" : "markers",
    x: numbers(points, x),
    y: numbers(points, y),
    marker: { ...seriesStyle(names.indexOf(name)), size: rows.length > 40 ? 5 : 9 },
    cliponaxis: false,
    ...(corners && {
      text: points.map((row) => labelOf(row, label)),
      textfont: { color: series ? seriesStyle(names.indexOf(name)).color : INK },
      textposition: points.map((row) => corners.get(row)),
    }),
    ...pointDetails(points, "x", { value: x, low: xLow, high: xHigh }, describe),
    ...pointDetails(points, "y", { value: y, low, high }, describe),
  }));
}

/** One measure against another, with intervals on either. One row is one point. */
export function scatterFigure(data: Rows, options: ScatterOptions): Figure {
  const { x, y, low, high, xLow, xHigh, label, series, panel } = options;
  const table = readRows(data, [x, y, low, high, xLow, xHigh, label, series, panel]);
  if (!table.rows.length) return emptyFigure(options);
  const { xTitle = titleOf(table, x), yTitle = titleOf(table, y) } = options;
  const names = [...groupRows(table.rows, series).keys()];
  const panels = [...groupRows(table.rows, panel)].map(([title, rows]) => ({
    title,
    traces: pointTraces(rows, names, options),
    xaxis: numberAxis(xTitle, numbers(rows, x), options.logX),
    yaxis: valueAxis(yTitle, options),
    shapes: referenceLine("y", options.reference),
  }));
  return panelFigure(panels, options, { shared: options.sharedY === false ? undefined : "y" });
}

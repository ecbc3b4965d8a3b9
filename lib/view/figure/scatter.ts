import { z } from "zod";
import type { Figure } from "../../experiment";
import { parseOptions } from "../../formats/options";
import type { RowsOrFrame } from "../frame/table";
import type { TidyRow } from "../rows";
import { emptyFigure, groupRows, labelOf, numberOf, numbers, pointDetails, readRows } from "./columns";
import { titleOf, intervalSchema, type Trace } from "./columns";
import { numberAxis, referenceLine, valueAxis, valueAxisSchema } from "./marks";
import { panelFigure, panelSchema } from "./panels";
import { INK, seriesStyle } from "./theme";

const optionsSchema = z.strictObject({
  ...panelSchema.shape,
  ...intervalSchema.shape,
  ...valueAxisSchema.shape,
  x: z.string(),
  y: z.string(),
  /** The columns with the interval of `x`; `low` and `high` are those of `y`. */
  xLow: z.string().optional(),
  xHigh: z.string().optional(),
  /** The column with a few letters to write beside each point. */
  label: z.string().optional(),
  xTitle: z.string().optional(),
  yTitle: z.string().optional(),
  logX: z.boolean().optional(),
});
export type ScatterOptions = z.input<typeof optionsSchema>;

/** Rough sizes of a letter, a line and a marker, as shares of a panel's width or height. */
const SIZE = { letter: 0.028, line: 0.08, marker: 0.025 };
const PLACES = ["top", "bottom", "middle"].flatMap((row) => ["right", "left"].map((side) => [row, side]));

type Box = [x: [from: number, to: number], y: [from: number, to: number]];

const overlap = (a: Box, b: Box): number =>
  a.reduce(
    (area, [from, to], axis) => area * Math.max(0, Math.min(to, b[axis][1]) - Math.max(from, b[axis][0])),
    1,
  );

/** Where each point's label goes: where it covers least of the points and other labels, within the panel. */
function cornersOf(rows: TidyRow[], options: ScatterOptions): Map<TidyRow, string> {
  const { x, y, low, high, xLow, xHigh, logX, yRange, label } = options;
  // An axis reaches to the ends of the intervals.
  const shares = (key: string, ends: (string | undefined)[], log = false, range?: readonly number[]) => {
    const scaled = (value: number) => (log ? Math.log(value) : value);
    const values = rows.map((row) => scaled(numberOf(row, key) ?? Number(log)));
    const reached = rows.flatMap((row) => ends.flatMap((end) => (end ? (numberOf(row, end) ?? []) : [])));
    const all = [...values, ...reached.map(scaled).filter(Number.isFinite)];
    const [least, most] = range ?? [Math.min(...all), Math.max(...all)];
    return values.map((value) => (value - least) / (most - least || 1));
  };
  const [xs, ys] = [shares(x, [xLow, xHigh], logX), shares(y, [low, high], false, yRange)];
  const { letter, line, marker } = SIZE;
  const around = (value: number, reach: number): [number, number] => [value - reach, value + reach];
  const markers = xs.map((at, i): Box => [around(at, marker), around(ys[i], marker)]);
  // Left of the panel, right of it, above it, where its title is, and on or under the axis.
  const margins = [
    [-1.1, 0.5],
    [2.1, 0.5],
    [0.5, 2.05],
    [0.5, yRange ? -0.98 : -1.12],
  ].map(([x, y]): Box => [around(x, 1), around(y, 1)]);
  const choicesOf = (i: number) => {
    const half = (letter * (labelOf(rows[i], label).length + 1)) / 2;
    return PLACES.map(([row, side]) => {
      const rise = row === "middle" ? 0 : (row === "top" ? 1 : -1) * (marker + line / 2);
      const box: Box = [
        around(xs[i] + (side === "right" ? 1 : -1) * (marker + half), half),
        around(ys[i] + rise, line / 2),
      ];
      return { place: `${row} ${side}`, box };
    });
  };
  const downwards = [...rows.keys()].sort((a, b) => ys[b] - ys[a]);
  const placed = new Map<number, { place: string; box: Box }>();
  // In the later passes a label makes room for those that came after it.
  for (const i of [...downwards, ...downwards, ...downwards]) {
    placed.delete(i);
    const others = [...markers, ...margins, ...[...placed.values()].map(({ box }) => box)];
    const covered = (box: Box) => others.reduce((sum, other) => sum + overlap(box, other), 0);
    placed.set(
      i,
      choicesOf(i).reduce((a, b) => (covered(b.box) < covered(a.box) - 1e-9 ? b : a)),
    );
  }
  return new Map(rows.map((point, i) => [point, placed.get(i)!.place]));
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
export function scatterFigure(data: RowsOrFrame, given: ScatterOptions): Figure {
  const options = parseOptions("scatterFigure", optionsSchema, given);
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

/** Parts that several kinds of figure have: axes, reference lines and a paper's values. */
import { z } from "zod";
import { formatValue } from "../format";
import type { TidyRow } from "../rows";
import { numberOf, numbers, wrap, type Trace } from "./columns";
import { GREY, INK } from "./theme";

export const reportedSchema = z.strictObject({
  /** The column with a paper's values, which are drawn as hollow diamonds. */
  reported: z.string().optional(),
  /** Their entry in the legend; "Reported" by default. */
  reportedName: z.string().optional(),
});
export type ReportedOptions = z.input<typeof reportedSchema>;

export const valueAxisSchema = z.strictObject({
  /** Whether all panels have the same y range; true by default. */
  sharedY: z.boolean().optional(),
  yRange: z.tuple([z.number(), z.number()]).readonly().optional(),
  /** Where a horizontal line stands, such as chance. */
  reference: z.number().nullable().optional(),
});
export type ValueAxisOptions = z.input<typeof valueAxisSchema>;

export const AXIS_TITLE_WIDTH = 34;
const MAX_TICKS = 7;

export const axisTitle = (title: string, width = AXIS_TITLE_WIDTH): object => ({
  title: { text: wrap(title, width) },
});

export function valueAxis(title: string, { yRange }: ValueAxisOptions): object {
  return { ...axisTitle(title), ...(yRange && { range: yRange }) };
}

/** Round numbers for a log axis, where Plotly would label 0.2 and 20 alike with a small 2. */
function logTicks(least: number, most: number): number[] {
  const [from, to] = [Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))];
  const steps = to - from > 3 ? [1] : [1, 2, 5];
  const powers = Array.from({ length: least > 0 ? to - from + 1 : 0 }, (_, i) => from + i);
  return powers.flatMap((power) => steps.map((step) => Number(`${step}e${power}`)));
}

/** An x axis. A few whole numbers are levels, and each gets a tick. */
export function numberAxis(title: string, values: (number | null)[], log = false): object {
  const levels = [...new Set(values)].filter((value) => value !== null).sort((a, b) => a - b);
  const places = log ? levels.map(Math.log) : levels;
  const span = places[places.length - 1] - places[0];
  const apart = places.every((place, i) => i === 0 || place - places[i - 1] >= span / (2 * MAX_TICKS));
  const ticked = levels.length <= MAX_TICKS && apart && (log || levels.every(Number.isInteger));
  const ticks = ticked ? { tickvals: levels } : log && { tickvals: logTicks(levels[0], levels.at(-1)!) };
  return {
    ...axisTitle(title),
    showgrid: false,
    ...(log && { type: "log", minorloglabels: "complete" }),
    ...ticks,
  };
}

/** A grey line across a panel, where `axis` has this value. */
export function referenceLine(axis: "x" | "y", at: number | null | undefined, dash = "solid"): Trace[] {
  if (at == null) return [];
  const ends =
    axis === "x"
      ? { x0: at, x1: at, yref: "y domain", y0: 0, y1: 1 }
      : { y0: at, y1: at, xref: "x domain", x0: 0, x1: 1 };
  return [{ type: "line", ...ends, layer: "above", line: { color: GREY, width: 1, dash } }];
}

/** The paper's values along `axis`. `place` gives a row's position on the other axis. */
export function reportedTraces(
  rows: TidyRow[],
  axis: "x" | "y",
  place: (row: TidyRow) => number | null,
  { reported, reportedName: name = "Reported" }: ReportedOptions,
): Trace[] {
  const quoted = reported ? rows.filter((row) => numberOf(row, reported) !== null) : [];
  if (!reported || !quoted.length) return [];
  const values = numbers(quoted, reported);
  return [
    {
      name,
      legendgroup: "reported",
      legendrank: 1500,
      mode: "markers",
      [axis]: values,
      [axis === "x" ? "y" : "x"]: quoted.map(place),
      marker: { symbol: "diamond-open", color: INK, size: 9, line: { width: 1.25 } },
      cliponaxis: false,
      hovertext: values.map((value) => `${name}\n${formatValue(value)}`),
      hoverinfo: "text",
    },
  ];
}

/** How far the series with this index stands from its label, where `count` of them share `room`. */
export function seriesOffset(index: number, count: number, room: number): number {
  return ((index - (count - 1) / 2) * room) / count;
}

import { z } from "zod";
import type { Figure } from "../../experiment";
import { parseOptions } from "../../formats/options";
import { UsageError } from "../../formats/errors";
import type { RowsOrFrame } from "../frame/table";
import { valueOf, type TidyRow } from "../rows";
import { emptyFigure, groupRows, labelOf, numberOf, numbers, pointDetails, readRows } from "./columns";
import { titleOf, intervalSchema, type Trace } from "./columns";
import { numberAxis, referenceLine, reportedTraces, seriesOffset, valueAxis } from "./marks";
import { reportedSchema, valueAxisSchema } from "./marks";
import { panelFigure, panelSchema } from "./panels";
import { GREY, seriesStyle, translucent } from "./theme";

/** Rows with the figure's own `x` and `panel` columns. Those without a panel are drawn in every one. */
const controlSchema = z.strictObject({
  rows: z.custom<RowsOrFrame>((rows) => rows !== undefined, "expected rows"),
  /** Its entry in the legend. */
  name: z.string(),
});

const optionsSchema = z.strictObject({
  ...panelSchema.shape,
  ...intervalSchema.shape,
  ...reportedSchema.shape,
  ...valueAxisSchema.shape,
  /** Columns of numbers. */
  x: z.string(),
  y: z.string(),
  xTitle: z.string().optional(),
  yTitle: z.string().optional(),
  logX: z.boolean().optional(),
  /** Shades intervals in place of drawing bars, which suits long curves. */
  ribbon: z.boolean().optional(),
  /** A column of booleans. Points for which it is true are drawn hollow. */
  hollow: z.string().optional(),
  /** The width, in units of `x`, over which the series are set apart, so that their bars do not overlap. */
  dodge: z.number().optional(),
  /** Vertical lines, such as the moment of an intervention. */
  marks: z
    .array(z.strictObject({ x: z.number(), label: z.string().optional() }))
    .readonly()
    .optional(),
  /** A control, shaded from `low` to `high`, which are the columns of those names by default. */
  band: controlSchema.extend(intervalSchema.shape).optional(),
  /** Controls as thin grey lines of `y`, one for each value in the column `by`. */
  lines: controlSchema.extend({ by: z.string().optional() }).optional(),
});
export type CurveOptions = z.input<typeof optionsSchema>;

/** Past this many points, a curve's markers are drawn small. */
const MAX_MARKED = 15;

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

/** The area from `low` to `high`, if any row has both. */
function shaded(rows: TidyRow[], x: string, [low, high]: [string, string], fillcolor: string): Trace[] {
  const out = rows.filter((row) => numberOf(row, low) !== null && numberOf(row, high) !== null);
  const back = [...out].reverse();
  const outline = { x: numbers([...out, ...back], x), y: [...numbers(out, high), ...numbers(back, low)] };
  const look = { mode: "lines", hoverinfo: "skip", fill: "toself", fillcolor, line: { width: 0 } };
  return out.length ? [{ ...outline, ...look }] : [];
}

function controlTraces({ x, y, panel, band, lines }: CurveOptions, title: string): Trace[] {
  const here = (row: TidyRow) => !panel || valueOf(row, panel) === null || labelOf(row, panel) === title;
  const traces: Trace[] = [];
  if (band) {
    const { name, low = "low", high = "high" } = band;
    const rows = along(readRows(band.rows, [x, low, high]).rows.filter(here), x);
    const areas = shaded(rows, x, [low, high], translucent(GREY, 0.22));
    traces.push(...areas.map((area) => ({ ...area, name, legendgroup: "band" })));
  }
  if (lines) {
    const rows = readRows(lines.rows, [x, y, lines.by]).rows.filter(here);
    const line = { color: translucent(GREY, 0.55), width: 1 };
    const look = { mode: "lines", hoverinfo: "skip", name: lines.name, legendgroup: "lines", line };
    for (const group of groupRows(rows, lines.by).values()) {
      const sorted = along(group, x);
      traces.push({ ...look, x: numbers(sorted, x), y: numbers(sorted, y) });
    }
  }
  return traces.map((trace) => ({ ...trace, legendrank: 2000 }));
}

function curveTraces(
  rows: TidyRow[],
  name: string,
  index: number,
  options: CurveOptions & { shift: number },
): Trace[] {
  const { x, y, low, high, ribbon, hollow, shift } = options;
  const { color, symbol } = seriesStyle(index);
  const legendgroup = `series ${index}`;
  const describe = (row: TidyRow) => `${name}, ${options.xTitle} = ${labelOf(row, x)}`;
  const curve = {
    name,
    legendgroup,
    mode: "lines+markers",
    x: rows.map((row) => numberOf(row, x)! + shift),
    y: numbers(rows, y),
    line: { color, width: 2 },
    marker: {
      color: hollow ? rows.map((row) => (valueOf(row, hollow) ? "#ffffff" : color)) : color,
      ...(hollow && { line: { color, width: 1.25 } }),
      symbol,
      size: rows.length > MAX_MARKED ? 5 : 7,
    },
    ...pointDetails(rows, "y", { value: y, low, high }, describe),
  };
  if (!ribbon || !low || !high) return [curve];
  const areas = shaded(rows, x, [low, high], translucent(color, 0.13));
  return [
    ...areas.map((area) => ({ ...area, legendgroup, showlegend: false })),
    { ...curve, error_y: { visible: false } },
  ];
}

/** Panels of curves with intervals, over any controls: a dose-response figure. One row is one point. */
export function curveFigure(data: RowsOrFrame, given: CurveOptions): Figure {
  const options = parseOptions("curveFigure", optionsSchema, given);
  const { x, y, low, high, series, panel, reported, logX, dodge = 0, marks = [] } = options;
  const table = readRows(data, [x, y, low, high, series, panel, reported, options.hollow]);
  if (!table.rows.length) return emptyFigure(options);
  const { xTitle = titleOf(table, x), yTitle = titleOf(table, y) } = options;
  const names = [...groupRows(table.rows, series).keys()];

  const panels = [...groupRows(table.rows, panel)].map(([title, rows]) => ({
    title,
    traces: [
      ...controlTraces(options, title),
      ...[...groupRows(rows, series)].flatMap(([name, points]) => {
        const index = names.indexOf(name);
        const shift = seriesOffset(index, names.length, dodge);
        return curveTraces(along(points, x), name || yTitle, index, { ...options, xTitle, shift });
      }),
      ...reportedTraces(rows, "y", (row) => numberOf(row, x), options),
    ],
    xaxis: numberAxis(xTitle, numbers(rows, x), logX),
    yaxis: valueAxis(yTitle, options),
    shapes: [
      ...referenceLine("y", options.reference),
      ...marks.flatMap((mark) => referenceLine("x", mark.x, "dot")),
    ],
    annotations: marks.flatMap(({ x, label }) => {
      const place = { x: logX ? Math.log10(x) : x, xanchor: "left", yref: "y domain", y: 1, yanchor: "top" };
      return label ? { ...place, text: label } : [];
    }),
  }));
  return panelFigure(panels, options, { shared: options.sharedY === false ? undefined : "y" });
}

import { z } from "zod";
import type { Figure } from "../../experiment";
import { parseOptions } from "../../formats/options";
import type { RowsOrFrame } from "../frame/table";
import type { TidyRow } from "../rows";
import { emptyFigure, groupRows, labelOf, listAxis, mostLines, numbers, pointDetails } from "./columns";
import { readRows, titleOf, intervalSchema } from "./columns";
import {
  AXIS_TITLE_WIDTH,
  axisTitle,
  referenceLine,
  reportedTraces,
  seriesOffset,
  reportedSchema,
} from "./marks";
import { panelFigure, panelSchema } from "./panels";
import { seriesStyle } from "./theme";

const optionsSchema = z.strictObject({
  ...panelSchema.shape,
  ...intervalSchema.shape,
  ...reportedSchema.shape,
  /** The column that names each line. Lines keep the order of the rows, from the top. */
  label: z.string(),
  value: z.string(),
  valueTitle: z.string().optional(),
  /** Where the vertical line stands: 0 by default, and null for none. */
  reference: z.number().nullable().optional(),
  /** Whether all panels have the same x range; true by default. */
  sharedX: z.boolean().optional(),
});
export type EstimateOptions = z.input<typeof optionsSchema>;

/** Plotly gives a plot 64 pixels even if its labels then overlap. */
const MIN_HEIGHT = 70;

/** Estimates with their intervals, one below the other. One row is one estimate. */
export function estimateFigure(data: RowsOrFrame, given: EstimateOptions): Figure {
  const options = parseOptions("estimateFigure", optionsSchema, given);
  const { label, value, low, high, series, panel, reported, reference = 0 } = options;
  const table = readRows(data, [label, value, low, high, series, panel, reported]);
  if (!table.rows.length) return emptyFigure(options);
  const { valueTitle = titleOf(table, value) } = options;
  const [labels, names] = [label, series].map((key) => [...groupRows(table.rows, key).keys()]);
  const place = (row: TidyRow) =>
    labels.indexOf(labelOf(row, label)) +
    seriesOffset(names.indexOf(labelOf(row, series)), names.length, 0.7);
  const describe = (row: TidyRow) => [labelOf(row, label), labelOf(row, series)].filter(Boolean).join(", ");
  const titleWidth = panel ? AXIS_TITLE_WIDTH : 1.5 * AXIS_TITLE_WIDTH;
  const { axis, lineHeight } = listAxis(labels, names.length);

  const panels = [...groupRows(table.rows, panel)].map(([title, rows], i) => ({
    title,
    traces: [
      ...[...groupRows(rows, series)].map(([name, points]) => ({
        mode: "markers",
        name: name || "Measured",
        legendgroup: `series ${name}`,
        x: numbers(points, value),
        y: points.map(place),
        marker: { ...seriesStyle(names.indexOf(name)), size: 8 },
        ...pointDetails(points, "x", { value, low, high }, describe),
      })),
      ...reportedTraces(rows, "x", place, options),
    ],
    xaxis: axisTitle(valueTitle, titleWidth),
    yaxis: { ...axis, showticklabels: i === 0 },
    shapes: referenceLine("x", reference),
  }));
  return panelFigure(panels, options, {
    shared: options.sharedX === false ? undefined : "x",
    height: Math.max((lineHeight + 6) * labels.length, MIN_HEIGHT),
    below: 44 + 17 * mostLines([valueTitle], titleWidth),
  });
}

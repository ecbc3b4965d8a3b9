import { z } from "zod";
import type { Figure } from "../../experiment";
import { parseOptions } from "../../formats/options";
import type { Rows, TidyRow } from "../rows";
import { emptyFigure, groupRows, labelledAxis, labelOf, mostLines, numbers, pointDetails } from "./columns";
import { readRows, refuseRepeats, titleOf, intervalSchema, type Trace } from "./columns";
import { axisTitle, referenceLine, reportedTraces, seriesOffset, valueAxis } from "./marks";
import { reportedSchema, valueAxisSchema } from "./marks";
import { panelFigure, panelSchema } from "./panels";
import { seriesStyle, translucent } from "./theme";

const optionsSchema = z.strictObject({
  ...panelSchema.shape,
  ...intervalSchema.shape,
  ...reportedSchema.shape,
  ...valueAxisSchema.shape,
  /** The column that names each group of bars. Groups keep the order of the rows. */
  label: z.string(),
  value: z.string(),
  labelTitle: z.string().optional(),
  valueTitle: z.string().optional(),
});
export type BarOptions = z.input<typeof optionsSchema>;

const LABEL_WIDTH = 14;
const GROUP_WIDTH = 0.76;
/** About how many characters of labels fit across a figure. */
const CHARACTERS_ACROSS = 90;

function barTraces(rows: TidyRow[], labels: string[], names: string[], options: BarOptions): Trace[] {
  const { label, value, low, high, series } = options;
  const place = (row: TidyRow) =>
    labels.indexOf(labelOf(row, label)) +
    seriesOffset(names.indexOf(labelOf(row, series)), names.length, GROUP_WIDTH);
  const describe = (row: TidyRow) => [labelOf(row, label), labelOf(row, series)].filter(Boolean).join(", ");
  const measured = [...groupRows(rows, series)].map(([name, bars]) => ({
    type: "bar",
    name: name || "Measured",
    legendgroup: `series ${name}`,
    x: bars.map(place),
    y: numbers(bars, value),
    width: (0.92 * GROUP_WIDTH) / names.length,
    marker: { color: translucent(seriesStyle(names.indexOf(name)).color, 0.7) },
    ...pointDetails(bars, "y", { value, low, high }, describe),
  }));
  return [...measured, ...reportedTraces(rows, "y", place, options)];
}

/** Grouped bars from zero, with intervals. One row is one bar. */
export function barFigure(data: Rows, given: BarOptions): Figure {
  const options = parseOptions("barFigure", optionsSchema, given);
  const { label, value, low, high, series, panel, reported } = options;
  const table = readRows(data, [label, value, low, high, series, panel, reported]);
  if (!table.rows.length) return emptyFigure(options);
  refuseRepeats(table.rows, [label, series, panel]);
  const { labelTitle = titleOf(table, label), valueTitle = titleOf(table, value) } = options;
  const [order, names] = [label, series].map((key) => [...groupRows(table.rows, key).keys()]);
  const groups = [...groupRows(table.rows, panel)].map(([title, rows]) => {
    // An empty place would be read as a bar of zero.
    const labels = order.filter((name) => rows.some((row) => labelOf(row, label) === name));
    return { title, rows, labels };
  });
  const panels = groups.map(({ title, rows, labels }) => ({
    title,
    traces: barTraces(rows, labels, names, options),
    xaxis: {
      ...labelledAxis(labels, LABEL_WIDTH),
      ...axisTitle(labelTitle),
      range: [-0.6, labels.length - 0.4],
    },
    yaxis: { rangemode: "tozero", ...valueAxis(valueTitle, options) },
    shapes: referenceLine("y", options.reference),
  }));
  const most = Math.max(...groups.map(({ labels }) => labels.length));
  const longest = Math.min(LABEL_WIDTH, Math.max(...order.map(({ length }) => length)));
  const figure = panelFigure(panels, options, {
    shared: options.sharedY === false ? undefined : "y",
    below: 40 + 16 * mostLines(order, LABEL_WIDTH),
    abreast: Math.min(3, Math.floor(CHARACTERS_ACROSS / (most * (longest + 1))) || 1),
  });
  return { ...figure, layout: { ...figure.layout, barmode: "overlay" } };
}

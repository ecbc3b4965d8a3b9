import { z } from "zod";
import type { Figure } from "../../experiment";
import { parseOptions } from "../../formats/options";
import type { RowsOrFrame } from "../frame/table";
import type { TidyRow } from "../rows";
import {
  emptyFigure,
  groupRows,
  labelledAxis,
  labelOf,
  listAxis,
  mostLines,
  numbers,
  pointDetails,
} from "./columns";
import { readRows, refuseRepeats, titleOf, intervalSchema, wrap, type Trace } from "./columns";
import { axisTitle, referenceLine, reportedTraces, seriesOffset, valueAxis } from "./marks";
import { reportedSchema, valueAxisSchema } from "./marks";
import { type Panel, panelFigure, panelSchema } from "./panels";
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

/** The rows of one panel, and the labels that they have. */
interface Group {
  title: string;
  rows: TidyRow[];
  labels: string[];
}

type Settled = BarOptions & Required<Pick<BarOptions, "labelTitle" | "valueTitle">> & { names: string[] };

/** Bars that grow along `axis`. */
function barTraces({ rows, labels }: Group, axis: "x" | "y", options: Settled): Trace[] {
  const { label, value, low, high, series, names } = options;
  const place = (row: TidyRow) =>
    labels.indexOf(labelOf(row, label)) +
    seriesOffset(names.indexOf(labelOf(row, series)), names.length, GROUP_WIDTH);
  const describe = (row: TidyRow) => [labelOf(row, label), labelOf(row, series)].filter(Boolean).join(", ");
  const measured = [...groupRows(rows, series)].map(([name, bars]) => ({
    type: "bar",
    name: name || "Measured",
    legendgroup: `series ${name}`,
    ...(axis === "x" && { orientation: "h" }),
    [axis === "x" ? "y" : "x"]: bars.map(place),
    [axis]: numbers(bars, value),
    width: (0.92 * GROUP_WIDTH) / names.length,
    marker: { color: translucent(seriesStyle(names.indexOf(name)).color, 0.7) },
    ...pointDetails(bars, axis, { value, low, high }, describe),
  }));
  return [...measured, ...reportedTraces(rows, axis, place, options)];
}

/** How many panels of upright bars fit abreast; none if their labels would overlap, or break within a word. */
function roomFor(groups: Group[], order: string[]): number {
  const isWhole = (label: string) => label.split(/\s/).every(({ length }) => length <= LABEL_WIDTH);
  if (!order.every(isWhole) || mostLines(order, LABEL_WIDTH) > 3) return 0;
  const most = Math.max(...groups.map(({ labels }) => labels.length));
  const lines = order.flatMap((label) => wrap(label, LABEL_WIDTH).split("\n"));
  const longest = Math.max(...lines.map(({ length }) => length));
  return Math.min(3, Math.floor(CHARACTERS_ACROSS / (most * (longest + 1))));
}

function upright(groups: Group[], order: string[], options: Settled): Figure {
  const panels = groups.map((group): Panel => ({
    title: group.title,
    traces: barTraces(group, "y", options),
    xaxis: {
      ...labelledAxis(group.labels, LABEL_WIDTH),
      ...axisTitle(options.labelTitle),
      range: [-0.6, group.labels.length - 0.4],
    },
    yaxis: { rangemode: "tozero", ...valueAxis(options.valueTitle, options) },
    shapes: referenceLine("y", options.reference),
  }));
  return panelFigure(panels, options, {
    shared: options.sharedY === false ? undefined : "y",
    below: 40 + 16 * mostLines(order, LABEL_WIDTH),
    abreast: roomFor(groups, order),
  });
}

function sideways(groups: Group[], order: string[], options: Settled): Figure {
  const isEven = groups.every(({ labels }) => labels.length === order.length);
  const panels = groups.map((group, i): Panel => ({
    title: group.title,
    traces: barTraces(group, "x", options),
    xaxis: { rangemode: "tozero", ...valueAxis(options.valueTitle, options) },
    yaxis: {
      ...listAxis(group.labels, options.names.length).axis,
      ...axisTitle(options.labelTitle),
      showticklabels: i === 0,
    },
    shapes: referenceLine("x", options.reference),
  }));
  return panelFigure(panels, options, {
    shared: options.sharedY === false ? undefined : "x",
    height: Math.max(listAxis(order, options.names.length).lineHeight * order.length, 70),
    // Panels abreast share their labels.
    abreast: isEven ? 2 : 1,
  });
}

/** Grouped bars from zero, with intervals. One row is one bar. They lie on their side if their labels need the room. */
export function barFigure(data: RowsOrFrame, given: BarOptions): Figure {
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
  const draw = roomFor(groups, order) ? upright : sideways;
  const figure = draw(groups, order, { ...options, labelTitle, valueTitle, names });
  return { ...figure, layout: { ...figure.layout, barmode: "overlay" } };
}

import type { Figure } from "../../experiment";
import type { Rows, TidyRow } from "../rows";
import { emptyFigure, groupRows, headingOf, labelledAxis, labelOf, numberOf, pointDetails } from "./columns";
import { readRows, titleOf, wrap, type Heading, type IntervalColumns } from "./columns";
import { GREY, seriesStyle } from "./theme";

export interface EstimateOptions extends Heading, IntervalColumns {
  /** The column that names each line. Lines keep the order of the rows, from the top. */
  label: string;
  value: string;
  /** The column that tells the estimates on one line apart. */
  series?: string;
  valueTitle?: string;
  /** Where the vertical line stands: 0 by default, and null for none. */
  reference?: number | null;
}

const LABEL_WIDTH = 24;

/** Estimates with their intervals, one below the other. One row is one estimate. */
export function estimateFigure(data: Rows, options: EstimateOptions): Figure {
  const { label, value, low, high, series, reference = 0 } = options;
  const table = readRows(data, [label, value, low, high, series]);
  if (!table.rows.length) return emptyFigure(options);
  const labels = [...groupRows(table.rows, label).keys()];
  const groups = [...groupRows(table.rows, series)];

  const traces = groups.map(([name, rows], i) => {
    const offset = ((i - (groups.length - 1) / 2) * 0.6) / groups.length;
    const describe = (row: TidyRow) => [labelOf(row, label), name].filter(Boolean).join(", ");
    return {
      type: "scatter",
      mode: "markers",
      name,
      x: rows.map((row) => numberOf(row, value)),
      y: rows.map((row) => labels.indexOf(labelOf(row, label)) + offset),
      marker: { ...seriesStyle(i), size: 8 },
      ...pointDetails(rows, "x", { value, low, high }, describe),
    };
  });
  const textLines = Math.max(...labels.map((text) => wrap(text, LABEL_WIDTH).split("\n").length));
  const lineHeight = Math.max(16 * textLines, 16 * groups.length) + 16;
  const line = { type: "line", x0: reference, x1: reference, yref: "paper", y0: 0, y1: 1, layer: "between" };
  const layout = {
    height: lineHeight * labels.length + (series ? 130 : 90),
    showlegend: series !== undefined,
    xaxis: { title: { text: wrap(options.valueTitle ?? titleOf(table, value), 34) } },
    yaxis: {
      ...labelledAxis(labels, LABEL_WIDTH),
      range: [labels.length - 0.5, -0.5],
      showline: false,
      ticks: "",
    },
    shapes: reference === null ? [] : [{ ...line, line: { color: GREY, width: 1 } }],
  };
  return { ...headingOf(options), data: traces, layout };
}

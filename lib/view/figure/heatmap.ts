import { z } from "zod";
import type { Figure } from "../../experiment";
import { parseOptions } from "../../formats/options";
import { formatValue } from "../format";
import type { RowsOrFrame } from "../frame/table";
import type { TidyRow } from "../rows";
import { emptyFigure, groupRows, headingOf, labelledAxis, labelOf, linkOf, numberOf } from "./columns";
import { readRows, refuseRepeats, titleOf, wrap } from "./columns";
import { axisTitle } from "./marks";
import { panelFigure, type Panel, panelSchema } from "./panels";
import { DIVERGING, INK, SEQUENTIAL } from "./theme";
import { withChosenSizes } from "./type-size";

const optionsSchema = z.strictObject({
  ...panelSchema.omit({ series: true }).shape,
  /** The columns that name a cell. Labels keep the order of the rows, from the top left. */
  x: z.string(),
  y: z.string(),
  value: z.string(),
  xTitle: z.string().optional(),
  yTitle: z.string().optional(),
  valueTitle: z.string().optional(),
  /** Decimal places of the number in each cell; 2 by default. */
  digits: z.number().optional(),
});
export type HeatmapOptions = z.input<typeof optionsSchema>;

type Settled = HeatmapOptions & Required<Pick<HeatmapOptions, "xTitle" | "yTitle" | "valueTitle">>;

/** Past this many cells a side, their numbers no longer fit. */
const MAX_ANNOTATED = 12;

/** The pixels along one side, which give each label at least a line of its own. */
const sideOf = ({ length }: string[]): number => Math.max(Math.min(length * 44, 640), length * 14, 240);

const longestOf = (labels: string[]): number => Math.min(60, Math.max(...labels.map(({ length }) => length)));

/** Whether many columns' labels are wider than their cells, and so stand on end. */
const isCrowded = (labels: string[]): boolean =>
  labels.length > MAX_ANNOTATED && 7 * longestOf(labels) > sideOf(labels) / labels.length;

function matrixPanel(
  title: string,
  rows: TidyRow[],
  across: string[],
  down: string[],
  options: Settled,
): Panel {
  const { x, y, value, xTitle, yTitle, valueTitle, digits = 2 } = options;
  const byLine = groupRows(rows, y);
  const cells = down.map((label) => {
    const byColumn = groupRows(byLine.get(label) ?? [], x);
    return across.map((column) => byColumn.get(column)?.[0]);
  });
  const each = <T>(pick: (row: TidyRow) => T) =>
    cells.map((line) => line.map((row) => (row ? pick(row) : null)));
  const shown = (row: TidyRow) => formatValue(numberOf(row, value), digits);

  const values = each((row) => numberOf(row, value));
  const reach = values.flat().reduce((most: number, cell) => Math.max(most, Math.abs(cell ?? 0)), 0) || 1;
  const signed = values.flat().some((cell) => cell !== null && cell < 0);
  const annotated = Math.max(across.length, down.length) <= MAX_ANNOTATED;
  const trace = {
    type: "heatmap",
    z: values,
    zmin: signed ? -reach : 0,
    zmax: reach,
    colorscale: signed ? DIVERGING : SEQUENTIAL,
    showscale: !options.panel,
    colorbar: {
      title: { text: wrap(valueTitle, 12), side: "top" },
      thickness: 12,
      outlinewidth: 0,
    },
    ...(annotated && {
      text: each(shown).map((line) => line.map((text) => text ?? "")),
      texttemplate: "%{text}",
      textfont: { color: INK },
      xgap: 2,
      ygap: 2,
    }),
    hovertext: each((row) => `${yTitle}: ${labelOf(row, y)}\n${xTitle}: ${labelOf(row, x)}\n${shown(row)}`),
    hoverinfo: "text",
    hoverongaps: false,
    customdata: each((row) => linkOf(row, value)),
  };
  const axis = (labels: string[], title: string) => ({
    ...labelledAxis(labels, labels.length > MAX_ANNOTATED ? 60 : 16),
    ...axisTitle(title),
    showline: false,
    ticks: "",
    ticklabelstandoff: 4,
  });
  return {
    title,
    traces: [trace],
    xaxis: { ...axis(across, xTitle), ...(isCrowded(across) && { tickangle: -90 }) },
    yaxis: { ...axis(down, yTitle), autorange: "reversed" },
  };
}

/**
 * A matrix with its numbers written in. One row is one cell, and zero is always white. Panels each have
 * their own scale, and no colour bar.
 */
export function heatmapFigure(data: RowsOrFrame, given: HeatmapOptions): Figure {
  const options = parseOptions("heatmapFigure", optionsSchema, given);
  const { x, y, value, panel } = options;
  const table = readRows(data, [x, y, value, panel]);
  if (!table.rows.length) return emptyFigure(options);
  refuseRepeats(table.rows, [x, y, panel]);
  const {
    xTitle = titleOf(table, x),
    yTitle = titleOf(table, y),
    valueTitle = titleOf(table, value),
  } = options;
  const [across, down] = [x, y].map((key) => [...groupRows(table.rows, key).keys()]);
  const panels = [...groupRows(table.rows, panel)].map(([title, rows], i) => {
    const matrix = matrixPanel(title, rows, across, down, { ...options, xTitle, yTitle, valueTitle });
    return { ...matrix, yaxis: { ...matrix.yaxis, showticklabels: i === 0 } };
  });
  if (panel) {
    const abreast = Math.min(3, Math.floor(MAX_ANNOTATED / across.length) || 1);
    return panelFigure(panels, options, { height: Math.min(Math.max(down.length * 36, 140), 640), abreast });
  }
  const [{ traces, xaxis, yaxis }] = panels;
  const layout = withChosenSizes({
    width: sideOf(across) + 220,
    height: sideOf(down) + 80 + (isCrowded(across) ? 7 * longestOf(across) : 0),
    xaxis,
    yaxis,
  });
  return { ...headingOf(options), data: traces, layout };
}

import type { Figure } from "../../experiment";
import { UsageError } from "../../formats/errors";
import { formatValue } from "../format";
import type { Rows, TidyRow } from "../rows";
import { emptyFigure, groupRows, headingOf, labelledAxis, labelOf, numberOf } from "./columns";
import { readRows, titleOf, wrap, type Heading } from "./columns";
import { DIVERGING, INK, SEQUENTIAL } from "./theme";

export interface HeatmapOptions extends Heading {
  /** The columns that name a cell. Labels keep the order of the rows, from the top left. */
  x: string;
  y: string;
  value: string;
  xTitle?: string;
  yTitle?: string;
  valueTitle?: string;
  /** Decimal places of the number in each cell; 2 by default. */
  digits?: number;
}

/** Past this many cells a side, their numbers no longer fit. */
const MAX_ANNOTATED = 12;

/** A matrix with its numbers written in. One row is one cell, and zero is always white. */
export function heatmapFigure(data: Rows, options: HeatmapOptions): Figure {
  const { x, y, value, digits = 2 } = options;
  const table = readRows(data, [x, y, value]);
  if (!table.rows.length) return emptyFigure(options);
  const {
    xTitle = titleOf(table, x),
    yTitle = titleOf(table, y),
    valueTitle = titleOf(table, value),
  } = options;

  const across = [...groupRows(table.rows, x).keys()];
  const down = groupRows(table.rows, y);
  const cells = [...down].map(([label, rows]) => {
    const byColumn = groupRows(rows, x);
    return across.map((column) => {
      const [row, second] = byColumn.get(column) ?? [];
      if (second) throw new UsageError(`Two rows have ${x} = ${column} and ${y} = ${label}. Summarise them.`);
      return row;
    });
  });
  const each = <T>(pick: (row: TidyRow) => T) =>
    cells.map((line) => line.map((row) => (row ? pick(row) : null)));
  const shown = (row: TidyRow) => formatValue(numberOf(row, value), digits);

  const z = each((row) => numberOf(row, value));
  const reach = z.flat().reduce((most: number, cell) => Math.max(most, Math.abs(cell ?? 0)), 0) || 1;
  const signed = z.flat().some((cell) => cell !== null && cell < 0);
  const annotated = Math.max(across.length, down.size) <= MAX_ANNOTATED;
  const trace = {
    type: "heatmap",
    z,
    zmin: signed ? -reach : 0,
    zmax: reach,
    colorscale: signed ? DIVERGING : SEQUENTIAL,
    colorbar: {
      title: { text: wrap(valueTitle, 12), side: "top", font: { size: 12 } },
      thickness: 12,
      outlinewidth: 0,
    },
    ...(annotated && {
      text: each(shown).map((line) => line.map((text) => text ?? "")),
      texttemplate: "%{text}",
      textfont: { color: INK, ...(across.length <= 4 && { size: 13 }) },
      xgap: 2,
      ygap: 2,
    }),
    hovertext: each((row) => `${yTitle}: ${labelOf(row, y)}\n${xTitle}: ${labelOf(row, x)}\n${shown(row)}`),
    hoverinfo: "text",
    hoverongaps: false,
    customdata: each(({ filter }) => (filter ? { filter } : null)),
  };
  const axis = (labels: string[], title: string) => ({
    ...labelledAxis(labels, 16),
    title: { text: wrap(title, 34) },
    showline: false,
    ticks: "",
    ticklabelstandoff: 4,
  });
  const side = (count: number) => Math.min(Math.max(count * 44, 240), 640);
  const layout = {
    width: side(across.length) + 220,
    height: side(down.size) + 80,
    xaxis: axis(across, xTitle),
    yaxis: { ...axis([...down.keys()], yTitle), autorange: "reversed" },
  };
  return { ...headingOf(options), data: [trace], layout };
}

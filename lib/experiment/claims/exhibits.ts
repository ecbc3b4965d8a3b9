/** A contrast's own table and figure. */
import { UsageError } from "../../formats/errors";
import { sum } from "../../stats";
import { drawn, estimateCells, estimateColumns } from "../../view/estimates";
import { curveFigure, estimateFigure } from "../../view/figure";
import { differing, selections } from "../filter";
import type { TrialIndex } from "../trial-index";
import type {
  Column,
  Comparison,
  Contrast,
  Figure,
  Filter,
  Measured,
  Row,
  Table,
  Tabulated,
  Value,
  Where,
} from "../types";
import { estimateOn } from "./estimate";
import { type ContrastRow, measureName, rowsOf } from "./rows";
import { compares, distinct, laidOver, leavesOf, termsOf, trialsOf } from "./terms";

const cellOf = (wanted: Where[string] = null): Value =>
  Array.isArray(wanted) ? wanted.join(" or ") : (wanted as Value);

/** A row for each arm, with its plain mean. */
function armRows(contrast: Contrast): ContrastRow[] {
  const arms = distinct(leavesOf(contrast).flatMap((leaf) => termsOf(leaf).map(([, where]) => where)));
  const shown = differing(arms);
  const { x, series, panel } = contrast.figure ?? {};
  const named = [x, series, panel].filter(
    (key) => key !== undefined && arms.some((arm) => key in arm),
  ) as string[];
  const keys = [...new Set([...shown.flatMap(Object.keys), ...named])];
  return arms.map((where) => ({
    labels: Object.fromEntries(keys.map((key) => [key, cellOf(where[key])])),
    levels: [],
    contrast: { ...laidOver(contrast, { terms: [] }), where },
  }));
}

const shownRows = (contrast: Contrast) => (contrast.by ? rowsOf(contrast) : armRows(contrast));

/** Every trial that a contrast's table reads, given those that one of its cells does. */
export function tabledIn(contrast: Contrast, readBy: (cell: Comparison) => Where[]): Where[] {
  const variants = [{}, ...Object.values(contrast.columns ?? {})];
  const cells = shownRows(contrast).flatMap((row) =>
    variants.map((variant) => laidOver(row.contrast, variant)),
  );
  return distinct([...cells.flatMap(readBy), ...selections(contrast.by ? [] : trialsOf(contrast))]);
}

/** Refuses a figure that names what its table will not have, before any trial is run. */
export function checkFigure(contrast: Contrast): void {
  const { figure, id } = contrast;
  if (!figure) return;
  const keys = Object.keys(shownRows(contrast)[0]?.labels ?? {});
  const unknown = [figure.x, figure.series, figure.panel].find(
    (key) => key !== undefined && !keys.includes(key),
  );
  if (unknown === undefined && keys.length) return;
  throw new UsageError(
    `The figure of ${id} has no ${unknown ?? "rows"} to draw. Its rows differ in: ${keys.join(", ") || "nothing"}.`,
  );
}

function shareOf({ arms }: Measured, key: "unreadable" | "failed"): number {
  const counting = arms.filter(({ weight }) => weight);
  return sum(counting.map((arm) => arm[key])) / sum(counting.map(({ trials }) => trials));
}

/** The trials behind a cell, without the items that its `only` leaves out. */
function trialsBehind({ filter, byItem }: Measured, comparison: Comparison): Filter {
  const isNarrowed = leavesOf(comparison).some(({ only }) => only);
  return isNarrowed ? selections(filter).map((where) => ({ ...where, item: [...byItem.keys()] })) : filter;
}

function rowOf(index: TrialIndex, { labels, contrast }: ContrastRow, scale: number): Row[] {
  const found = estimateOn(index, contrast);
  const values = { ...labels, n: found?.n ?? null, ...estimateCells("estimate", found, scale) };
  const filters: Record<string, Filter> = {};
  for (const [key, column] of Object.entries(contrast.columns ?? {})) {
    const cell = laidOver(contrast, column);
    const own = estimateOn(index, cell);
    Object.assign(values, estimateCells(key, own, scale));
    if (own) filters[key] = trialsBehind(own, cell);
  }
  const hasColumns = Object.keys(filters).length > 0;
  if (!found) return hasColumns ? [{ values, filters }] : [];
  const [treatment, control] = found.arms.map(({ mean }) => mean && mean * scale);
  const shares = { unreadable: shareOf(found, "unreadable"), failed: shareOf(found, "failed") };
  const means = contrast.treatment && { treatment, control };
  const filter = trialsBehind(found, contrast);
  return [{ values: { ...values, ...means, ...shares }, filter, ...(hasColumns && { filters }) }];
}

function figureOf(contrast: Contrast, table: Table): Figure {
  const { kind, id = contrast.id, series, panel, xTitle, yTitle, sharedY, ...given } = contrast.figure!;
  const { title = table.title, caption = table.caption, paper = table.paper } = given;
  const keys = table.columns
    .slice(
      0,
      table.columns.findIndex(({ key }) => key === "n"),
    )
    .map(({ key }) => key);
  const { x = keys.find((key) => key !== series && key !== panel) ?? keys[0] } = given;
  const { value, ...ends } = drawn("estimate");
  const common = { id, title, caption, paper, series, panel, ...ends };
  const isDifference = contrast.by !== undefined && compares(rowsOf(contrast)[0].contrast);
  if (kind === "forest") {
    return estimateFigure(table, {
      ...common,
      label: x,
      value,
      valueTitle: xTitle,
      reference: isDifference ? 0 : null,
    });
  }
  const places = table.rows.flatMap(({ values }) => (typeof values[x] === "number" ? values[x] : []));
  const dodge = places.length ? (Math.max(...places) - Math.min(...places)) / 30 : 0;
  return curveFigure(table, {
    ...common,
    x,
    y: value,
    xTitle,
    yTitle,
    sharedY,
    dodge,
    ...(isDifference && { reference: 0 }),
  });
}

/** The table of a contrast, with a row for each of its `by` or else for each arm, and its figure. */
export function tabulate(index: TrialIndex, contrast: Contrast, modelId: string): Tabulated {
  const { title = contrast.id, caption = "", paper } = contrast.table ?? contrast.figure ?? {};
  const { id = contrast.id, digits = 3, scale = 1 } = contrast.table ?? {};
  const shown = shownRows(contrast);
  const rows = shown.flatMap((row) => rowOf(index, row, scale));
  const isDifference = shown.some((row) => compares(row.contrast));
  const mean = typeof contrast.measure === "string" ? `Mean ${measureName(contrast)}` : "Mean";
  const { label = isDifference ? "Difference" : mean } = contrast.table ?? {};
  const optional: Column[] = [
    { key: "unreadable", label: "Share unreadable", digits: 2 },
    { key: "failed", label: "Share failed", digits: 2 },
  ];
  const means = shown.some((row) => row.contrast.treatment) ? ["Treatment", "Control"] : [];
  const columns: Column[] = [
    ...Object.keys(shown[0]?.labels ?? {}).map((key) => ({
      key,
      label: key[0].toUpperCase() + key.slice(1),
    })),
    { key: "n", label: contrast.cluster ? "Clusters" : "Items" },
    ...means.map((name) => ({ key: name.toLowerCase(), label: name, digits })),
    ...estimateColumns("estimate", label, digits),
    ...Object.entries(contrast.columns ?? {}).flatMap(([key, own]) =>
      estimateColumns(key, own.label, own.digits ?? digits),
    ),
    ...optional.filter(({ key }) => rows.some(({ values }) => values[key])),
  ];
  const counts = rows.flatMap(({ values }) => (values.n as number | null) ?? []);
  const sizes = [...new Set([Math.min(...counts), Math.max(...counts)])].join(" to ");
  const over = counts.length
    ? `, with 95% intervals; n = ${sizes} ${contrast.cluster ? "clusters" : "items"}`
    : "";
  const source = caption.includes(modelId) ? "" : `Measured on ${modelId}${over}.`;
  const table = { id, title, caption: `${caption} ${source}`.trim(), ...(paper && { paper }), columns, rows };
  return contrast.figure ? { table, figure: figureOf(contrast, table) } : { table };
}

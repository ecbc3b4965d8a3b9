import { z } from "zod";
import type { Figure } from "../../experiment";
import { parseOptions } from "../../formats/options";
import { UsageError } from "../../formats/errors";
import type { RowsOrFrame } from "../frame/table";
import { valueOf, type TidyRow } from "../rows";
import { emptyFigure, groupRows, headingOf, labelOf, linkOf, numberOf, readRows } from "./columns";
import { refuseRepeats, titleOf, wrap, headingSchema, type Trace } from "./columns";
import { GREY, SEQUENTIAL, translucent } from "./theme";
import { withChosenSizes } from "./type-size";

const optionsSchema = z.strictObject({
  ...headingSchema.shape,
  /** The columns with a node's id and its parent's, which is null at a root. Children keep their order. */
  node: z.string(),
  parent: z.string(),
  /** The columns with the text in a node, and on the edge that leads to it. */
  label: z.string(),
  edge: z.string().optional(),
  /** A column from 0 to 1 that shades the nodes. */
  shade: z.string().optional(),
  shadeTitle: z.string().optional(),
});
export type TreeOptions = z.input<typeof optionsSchema>;

interface Node {
  row: TidyRow;
  text: string;
  edge: string;
  depth: number;
  /** Pixels from the top to its middle. */
  y: number;
  children: Node[];
}

/** In pixels. A character's width is a generous mean, since the figure is laid out before any font is. */
const [CHARACTER, LINE, PADDING, SPACE, ELBOW, MARGIN] = [6.4, 15.6, 6, 10, 10, 12];

const widthOf = (text: string) => CHARACTER * Math.max(...text.split("\n").map(({ length }) => length));
const heightOf = (text: string) => LINE * text.split("\n").length + PADDING;

/** The nodes, with the leaves one below the other and each parent midway between its children. */
function placeNodes(rows: TidyRow[], { node, parent, label, edge }: TreeOptions): Node[] {
  const isRoot = (row: TidyRow) => valueOf(row, parent) === null;
  const text = (row: TidyRow, key: string | undefined, width: number) =>
    key && valueOf(row, key) !== null ? wrap(labelOf(row, key), width) : "";
  const childrenOf = groupRows(
    rows.filter((row) => !isRoot(row)),
    parent,
  );
  const slot = Math.max(
    ...rows.map((row) => Math.max(heightOf(text(row, label, 24)), heightOf(text(row, edge, 14)))),
  );
  const nodes: Node[] = [];
  let leaves = 0;
  const place = (row: TidyRow, depth: number): Node => {
    const children = (childrenOf.get(labelOf(row, node)) ?? []).map((child) => place(child, depth + 1));
    const y = children.length ? (children[0].y + children.at(-1)!.y) / 2 : (leaves++ + 0.5) * (slot + SPACE);
    nodes.push({ row, text: text(row, label, 24), edge: text(row, edge, 14), depth, y, children });
    return nodes.at(-1)!;
  };
  for (const root of rows.filter(isRoot)) place(root, 0);
  const lost = rows.find((row) => !nodes.some((placed) => placed.row === row));
  if (lost)
    throw new UsageError(`No root leads to the node ${labelOf(lost, node)}. A root's ${parent} is null.`);
  return nodes;
}

/** The left and right edges of the nodes at each depth. */
function placeColumns(nodes: Node[]): { left: number; right: number }[] {
  const columns: { left: number; right: number }[] = [];
  for (let depth = 0; nodes.some((node) => node.depth === depth); depth++) {
    const widest = (part: "text" | "edge") =>
      Math.max(...nodes.filter((node) => node.depth === depth).map((node) => widthOf(node[part])));
    const left = depth ? columns[depth - 1].right + widest("edge") + 2 * ELBOW : 1;
    columns.push({ left, right: left + widest("text") + 2 * PADDING });
  }
  return columns;
}

/** A decision tree, or a tree of probabilities, from left to right. One row is one node. */
export function treeFigure(data: RowsOrFrame, given: TreeOptions): Figure {
  const options = parseOptions("treeFigure", optionsSchema, given);
  const { node, parent, label, edge, shade } = options;
  const table = readRows(data, [node, parent, label, edge, shade]);
  if (!table.rows.length) return emptyFigure(options);
  refuseRepeats(table.rows, [node]);
  const nodes = placeNodes(table.rows, options);
  const columns = placeColumns(nodes);
  const middle = ({ depth }: Node) => (columns[depth].left + columns[depth].right) / 2;
  const fork = (depth: number) => columns[depth].right + ELBOW;

  const elbows = nodes.flatMap(({ depth, y, children }) =>
    children.map((child) => ({
      x: [columns[depth].right, fork(depth), fork(depth), columns[depth + 1].left, null],
      y: [y, y, child.y, child.y, null],
    })),
  );
  const shapes = nodes.map(({ row, text, depth, y }) => ({
    type: "rect",
    layer: "below",
    ...{
      x0: columns[depth].left,
      x1: columns[depth].right,
      y0: y - heightOf(text) / 2,
      y1: y + heightOf(text) / 2,
    },
    line: { color: GREY, width: 1 },
    fillcolor: translucent(SEQUENTIAL[1][1] as string, shade ? 0.7 * (numberOf(row, shade) ?? 0) : 0),
  }));
  const annotations: Trace[] = nodes.flatMap((placed) => {
    const { text, edge, depth, y } = placed;
    const onEdge =
      depth && edge ? [{ text: edge, x: fork(depth - 1) + 2, xanchor: "left", y, yanchor: "bottom" }] : [];
    return [{ text, x: middle(placed), xanchor: "center", y, yanchor: "middle" }, ...onEdge];
  });
  const key = shade && wrap(`Darker: higher ${options.shadeTitle ?? titleOf(table, shade)}`, 60);
  if (key)
    annotations.push({ text: key, xref: "paper", x: 0, yref: "paper", y: 0, yanchor: "top", align: "left" });

  const lines = { x: elbows.flatMap(({ x }) => x), y: elbows.flatMap(({ y }) => y) };
  // Unseen points give the nodes their links.
  const targets = {
    mode: "markers",
    x: nodes.map(middle),
    y: nodes.map(({ y }) => y),
    marker: { size: 36, opacity: 0 },
    hovertext: nodes.map(({ text }) => text),
    hoverinfo: "text",
    customdata: nodes.map(({ row }) => linkOf(row, label)),
  };
  const top = Math.min(0, ...nodes.map(({ y, edge }) => y - heightOf(edge)));
  const bottom = Math.max(...shapes.map(({ y1 }) => y1)) + SPACE / 2;
  const right = Math.ceil(Math.max(columns.at(-1)!.right + 1, key ? widthOf(key) : 0));
  const foot = MARGIN + (key ? heightOf(key) : 0);
  const hidden = { visible: false, fixedrange: true, automargin: false };
  return {
    ...headingOf(options),
    data: [{ ...lines, mode: "lines", line: { color: GREY, width: 1 }, hoverinfo: "skip" }, targets],
    layout: withChosenSizes({
      width: right + 2 * MARGIN,
      height: Math.ceil(bottom - top + MARGIN + foot),
      margin: { l: MARGIN, r: MARGIN, t: MARGIN, b: foot },
      meta: { fixedWidth: true },
      showlegend: false,
      xaxis: { ...hidden, range: [0, right] },
      yaxis: { ...hidden, range: [bottom, top] },
      shapes,
      annotations: annotations.map((note) => ({ ...note, showarrow: false })),
    }),
  };
}

/** A fitted decision tree, as a figure and as text. */
import type { Figure } from "../experiment";
import { isRecord } from "../formats/values";
import type { DecisionTree, TreeNode } from "../stats/decision-tree";
import { treeFigure } from "./figure";
import type { Heading } from "./figure/columns";
import { formatCount, formatNumber } from "./format";

interface Wording {
  /** What a yes means, such as "prosocial". */
  outcome?: string;
  /** What a row is; "row" by default. */
  unit?: string;
}

export function isDecisionTree(value: unknown): value is DecisionTree {
  return (
    isRecord(value) && isRecord(value.root) && Array.isArray(value.features) && Array.isArray(value.flags)
  );
}

/** One row for each node, parents first. An edge answers the question in its parent. */
function nodeRows({ root, flags }: DecisionTree, { outcome = "yes", unit = "row" }: Wording) {
  const rows: { node: string; parent: string | null; label: string; edge: string | null; share: number }[] =
    [];
  function add({ rows: count, share, split }: TreeNode, node: string, edge: string | null): void {
    const tally = `${Math.round(100 * share)}% ${outcome}\n${formatCount(count, unit)}`;
    const asked = split && (flags.includes(split.feature) ? "" : ` above ${formatNumber(split.threshold)}`);
    const label = split ? `${tally}\n${split.feature}${asked}?` : tally;
    rows.push({ node, parent: edge && node.slice(0, -1), label, edge, share });
    if (!split) return;
    add(split.above, `${node}y`, "yes");
    add(split.below, `${node}n`, "no");
  }
  add(root, ".", null);
  return rows;
}

export function decisionTreeFigure(tree: DecisionTree, options: Heading & Wording = {}): Figure {
  const columns = { node: "node", parent: "parent", label: "label", edge: "edge", shade: "share" };
  const { outcome, unit, ...heading } = options;
  return treeFigure(nodeRows(tree, { outcome, unit }), {
    ...heading,
    ...columns,
    shadeTitle: `share ${outcome ?? "of yes"}`,
  });
}

export function decisionTreeText(tree: DecisionTree, wording: Wording = {}): string {
  const line = ({ node, edge, label }: ReturnType<typeof nodeRows>[number]) =>
    `${"  ".repeat(node.length - 1)}${edge ? `${edge}: ` : ""}${label.replaceAll("\n", ", ")}`;
  return nodeRows(tree, wording).map(line).join("\n");
}

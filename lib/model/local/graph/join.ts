/** Joins the results of parts that may have been skipped. */
import { range } from "../../../formats/values";
import type { Graph } from "../../onnx/graph";

/** What a skipped part gives: no rows of this shape. */
export const nothing = (g: Graph, ...shape: number[]): string =>
  g.constant(new Float32Array(0), [0, ...shape]);

/** WebGPU joins long lists in batches, and fails on a batch that is all empty. */
const GPU_JOINS = 7;

export function joined(g: Graph, parts: string[], gpu: boolean): string {
  if (!gpu || parts.length <= GPU_JOINS) return g.op("Concat", parts, { axis: 0 });
  const groups = range(0, Math.ceil(parts.length / GPU_JOINS)).map((i) =>
    joined(g, parts.slice(i * GPU_JOINS, (i + 1) * GPU_JOINS), gpu),
  );
  return joined(g, groups, gpu);
}

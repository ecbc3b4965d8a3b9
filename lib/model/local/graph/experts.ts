/** A mixture of experts (Shazeer et al. 2017). Only the experts that some token of the step chose are run. */
import { range } from "../../../formats/values";
import type { Graph } from "../../onnx/graph";
import { outputsOf, type Router } from "../families/architecture";
import { rowSum } from "./head";
import { joined, nothing } from "./join";

/** The places that would sort a list; equal values keep their order. */
function sortOrder(g: Graph, list: string): string {
  return g.ops("TopK", [list, g.op("Shape", [list])], 2, { largest: 0 })[1];
}

/** Gives each row of `x`, [tokens, width], the weighted sum of its experts' results. */
export function mixExperts(
  g: Graph,
  { x, scores, router }: { x: string; scores: string; router: Router },
  run: (g: Graph, tokens: string, expert: number) => string,
  gpu: boolean,
): string {
  const [experts, width] = [range(0, outputsOf(router.scores)), router.scores.inputs];
  const [top, chosen] = g.ops("TopK", [g.op("Softmax", [scores], { axis: 1 }), g.ints(router.active)], 2);
  const shares = router.normalised ? g.op("Div", [top, rowSum(g, top)]) : top;

  // Sorted by expert, the choices of each are one run of rows.
  const choices = g.reshape(chosen, -1);
  const order = sortOrder(g, choices);
  const sorted = g.op("Gather", [x, g.op("Div", [order, g.ints(router.active)])]);
  const numbers = g.reshape(g.ints(...experts), -1, 1);
  const counted = (comparison: string) => {
    const matches = g.op("Cast", [g.op(comparison, [choices, numbers])], { to: { type: "i64" } });
    return g.op("ReduceSum", [matches, g.ints(1)], { keepdims: 0 });
  };
  const [starts, ends] = [counted("Less"), counted("LessOrEqual")];
  const isChosen = g.op("Less", [starts, ends]);

  const results = experts.flatMap((expert) => {
    const own = (g: Graph, list: string) => g.op("Gather", [list, g.ints(expert)]);
    return g.choose(
      own(g, isChosen),
      (g) => [run(g, g.op("Slice", [sorted, own(g, starts), own(g, ends)]), expert)],
      (g) => [nothing(g, width)],
    );
  });
  const byToken = g.op("Gather", [joined(g, results, gpu), sortOrder(g, order)]);
  const sums = g.op("MatMul", [
    g.reshape(shares, -1, 1, router.active),
    g.reshape(byToken, -1, router.active, width),
  ]);
  return g.reshape(sums, -1, width);
}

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

type Expert = (g: Graph, tokens: string, expert: number) => string;

/** `x` is [tokens, width], and `scores` are the router's. */
interface Routing {
  x: string;
  scores: string;
  router: Router;
}

/** Each token's experts and their shares, both [tokens, active]. */
function route(g: Graph, { scores, router }: Routing): { chosen: string; shares: string } {
  const [top, chosen] = g.ops("TopK", [g.op("Softmax", [scores], { axis: 1 }), g.ints(router.active)], 2);
  return { chosen, shares: router.normalised ? g.op("Div", [top, rowSum(g, top)]) : top };
}

interface Choices {
  /** A row for every `sharing` choices. */
  x: string;
  sharing: number;
  chosen: string;
  router: Router;
  outputs: number;
}

/** The chosen expert's result for each choice, [tokens × active, outputs]. */
function runChosen(
  g: Graph,
  { x, sharing, chosen, router, outputs }: Choices,
  run: Expert,
  gpu: boolean,
): string {
  const experts = range(0, outputsOf(router.scores));
  // Sorted by expert, the choices of each are one run of rows.
  const choices = g.reshape(chosen, -1);
  const order = sortOrder(g, choices);
  const sorted = g.op("Gather", [x, g.op("Div", [order, g.ints(sharing)])]);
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
      (g) => [nothing(g, outputs)],
    );
  });
  return g.op("Gather", [joined(g, results, gpu), sortOrder(g, order)]);
}

function weightedSum(g: Graph, shares: string, results: string, { active, scores }: Router): string {
  const sums = g.op("MatMul", [
    g.reshape(shares, -1, 1, active),
    g.reshape(results, -1, active, scores.inputs),
  ]);
  return g.reshape(sums, -1, scores.inputs);
}

/** Gives each token the weighted sum of its experts' results. */
export function mixExperts(g: Graph, routing: Routing, run: Expert, gpu: boolean): string {
  const { x, router } = routing;
  const { chosen, shares } = route(g, routing);
  const choices = { x, sharing: router.active, chosen, router, outputs: router.scores.inputs };
  return weightedSum(g, shares, runChosen(g, choices, run, gpu), router);
}

/** The first third of `mixExperts`. A token's row holds its experts' numbers, their shares, then each one's neurons. */
export function expertsUp(
  g: Graph,
  routing: Routing & { outputs: number },
  up: Expert,
  gpu: boolean,
): string {
  const { x, router, outputs } = routing;
  const { chosen, shares } = route(g, routing);
  const neurons = runChosen(g, { x, sharing: router.active, chosen, router, outputs }, up, gpu);
  const numbers = g.op("Cast", [chosen], { to: { type: "f32" } });
  return g.op("Concat", [numbers, shares, g.reshape(neurons, -1, router.active * outputs)], { axis: 1 });
}

/** `x` has rows as `expertsUp` makes them, with `inputs` values for each expert. */
interface Routed {
  x: string;
  router: Router;
  inputs: number;
}

function unpack(g: Graph, { x, router: { active }, inputs }: Routed): string[] {
  const [numbers, shares, neurons] = g.ops("Split", [x, g.ints(active, active, active * inputs)], 3, {
    axis: 1,
  });
  return [numbers, shares, g.reshape(neurons, -1, inputs)];
}

/** `activate` makes one value of each gate and what it gates. */
export function activateExperts(g: Graph, routed: Routed, activate: (x: string) => string): string {
  const [numbers, shares, neurons] = unpack(g, routed);
  const activated = g.reshape(activate(neurons), -1, (routed.router.active * routed.inputs) / 2);
  return g.op("Concat", [numbers, shares, activated], { axis: 1 });
}

export function expertsDown(g: Graph, routed: Routed, down: Expert, gpu: boolean): string {
  const { router } = routed;
  const [numbers, shares, x] = unpack(g, routed);
  const chosen = g.op("Cast", [numbers], { to: { type: "i64" } });
  const choices = { x, sharing: 1, chosen, router, outputs: router.scores.inputs };
  return weightedSum(g, shares, runChosen(g, choices, down, gpu), router);
}

/**
 * The forward pass, as one graph whose every part sits behind a switch. A run starts and stops where the
 * switches say, so the engine can read or change activations between any two parts, in plain TypeScript,
 * and no intervention ever needs another graph.
 */
import { Graph } from "../../onnx/graph";
import { GRAINS, STAGES } from "../stages";
import { declareAttentionInputs } from "./attention";
import { type Context, runStages, type State, unembed } from "./block";
import { declareHeadInputs, HEAD_OUTPUTS, type HeadOutput, rowSum } from "./head";
import { joined, nothing } from "./join";
import { declareRecurrenceInputs, STATE_PARTS, stateOutput, stateShapes } from "./recurrence";

const HEAD_NAMES = Object.keys(HEAD_OUTPUTS) as HeadOutput[];

/** The switches that follow those of the blocks. */
export const EXTRAS = ["pattern", "head", ...HEAD_NAMES] as const;
export type Extra = (typeof EXTRAS)[number];

/** The logits, and a checksum that is not finite if anything on the way to a row's logits was not. */
function head(g: Graph, state: State, context: Context): string[] {
  const stream = g.op("Gather", [g.op("Add", state), "head_rows"]);
  const logits = unembed(g, stream, context);
  return [logits, g.op("Add", [rowSum(g, g.op("Mul", [stream, stream])), rowSum(g, logits)])];
}

/** The bytes of the graph's `.onnx` file. */
export function buildGraph(context: Context): Uint8Array {
  const { model, grain, gpu } = context;
  const g = new Graph();
  let state: State = [
    g.input("stream", "f32", ["tokens", model.width]),
    g.input("branch", "f32", ["tokens", "branch_width"]),
  ];
  declareAttentionInputs(g, context);
  if (model.recurrence) declareRecurrenceInputs(g, model);
  declareHeadInputs(g);

  const starts = GRAINS[grain].map((stage) => STAGES.indexOf(stage));
  const groups = starts.map((start, i) => STAGES.slice(start, starts[i + 1]));
  const parts = model.blocks.length * groups.length;
  const switches = Array.from({ length: parts + EXTRAS.length }, (_, i) => g.input(`run_${i}`, "bool", []));
  const extras = Object.fromEntries(EXTRAS.map((name, i) => [name, switches[parts + i]])) as Record<
    Extra,
    string
  >;

  const cache: string[] = [];
  const patterns: string[] = [];
  /** Adds the next switched part. Skipped, it passes the state on and gives `blanks` for its other results. */
  const part = (run: (g: Graph) => string[], blanks: (g: Graph) => string[] = () => []): string[] => {
    const [stream, branch, ...others] = g.choose(switches.shift()!, run, (g) => [...state, ...blanks(g)]);
    state = [stream, branch];
    return others;
  };

  model.blocks.forEach(({ recurrent }, block) => {
    const shapes = recurrent ? stateShapes(model) : [[model.headWidth], [model.headWidth]];
    const withPattern = grain !== "block" && !recurrent;
    for (const stages of groups) {
      const run = (g: Graph): string[] => {
        const { state: next, kept = [], weights } = runStages(g, state, { block, stages }, context);
        if (!weights) return [...next, ...kept];
        const pattern = g.choose(
          extras.pattern,
          (g) => [g.reshape(weights, -1)],
          (g) => [nothing(g)],
        );
        return [...next, ...kept, ...pattern];
      };
      if (!stages.includes("mix")) {
        part(run);
        continue;
      }
      const results = part(run, (g) =>
        [...shapes, ...(withPattern ? [[]] : [])].map((shape) => nothing(g, ...shape)),
      );
      if (withPattern) patterns.push(results.pop()!);
      if (recurrent) STATE_PARTS.forEach((name, i) => g.output(stateOutput(block, name), results[i]));
      else cache.push(...results);
    }
  });

  const [logits, checksum] = g.choose(
    extras.head,
    (g) => head(g, state, context),
    (g) => [nothing(g, 1), nothing(g, 1)],
  );
  g.output("checksum", checksum);
  const shape = { vocabulary: model.vocabulary, gpu };
  for (const name of HEAD_NAMES) {
    const [result] = g.choose(
      extras[name],
      (g) => [HEAD_OUTPUTS[name](g, logits, shape)],
      (g) => [nothing(g, 1)],
    );
    g.output(name, result);
  }
  g.output("next_stream", state[0]);
  g.output("next_branch", state[1]);
  // [blocks with attention that ran, (keys, values), tokens, kvHeads, headWidth]
  g.output("new_cache", joined(g, cache, gpu));
  if (patterns.length) g.output("pattern", joined(g, patterns, gpu));
  return g.encode();
}

/** Passes a short text through the model in f32, one block at a time, to see what each projection is given. */
import { range } from "../../../formats/values";
import { Graph } from "../../onnx/graph";
import { openSession, type OrtTensor, tensor } from "../../onnx/runtime";
import { addScaled } from "../../vectors";
import type { Checkpoint } from "../checkpoint";
import { attentionInputs } from "../engine/attention-inputs";
import { cpuCache } from "../engine/cache";
import { laneInputs } from "../engine/lanes";
import { Sequence } from "../engine/sequence";
import { tile } from "../engine/tiles";
import {
  type Architecture,
  type LinearSource,
  linearsIn,
  nameOf,
  outputsOf,
  vectorsOf,
} from "../families/architecture";
import { declareAttentionInputs } from "../graph/attention";
import { type Context, normed, runStages } from "../graph/block";
import { declareRecurrenceInputs } from "../graph/recurrence";
import { STAGES } from "../stages";
import { holdMatrix, type Matrix, streamMatrix } from "./matrix";
import type { Samples } from "./smoothing";

/** Every token attends to the first, and every chat opens with the same few, so errors there reach all text. */
const WEIGHTS = { first: 64, opening: 8 };
const OPENING_TOKENS = 24;

export interface Calibrated {
  source: LinearSource;
  /** Valid until the next one is asked for. */
  matrix: Matrix;
  /** An expert sees too few tokens to have its own. */
  samples?: Samples;
}

/** The inputs that describe one sequence with nothing cached. */
function stepInputs(ids: number[], model: Architecture): Record<string, OrtTensor> {
  const sequence = new Sequence(
    0,
    { ids, edits: [], reads: [], head: { kind: "logits", from: 0, mean: false } },
    model,
  );
  const chunks = [{ sequence, from: 0, count: ids.length, offset: 0 }];
  return {
    ...cpuCache(model, 1).inputs,
    ...attentionInputs(chunks, tile(chunks, model, false), model),
    ...laneInputs(chunks, model),
  };
}

/** Every projection of the model, in the order of the forward pass, with its inputs for the tokens `ids`. */
export async function* calibrate(
  checkpoint: Checkpoint,
  { model, ids, threads }: { model: Architecture; ids: number[]; threads?: number },
): AsyncGenerator<Calibrated> {
  const fixed = stepInputs(ids, model);
  const weights = ids.map((_, position) =>
    !position ? WEIGHTS.first : position < OPENING_TOKENS ? WEIGHTS.opening : 1,
  );
  const vectors = new Map(vectorsOf(model).map((source) => [source.name, source]));
  const sizeOf = (source: LinearSource) => source.inputs * outputsOf(source);
  // One block's matrices at a time, always in the same memory.
  const rooms = new Map<string, Float32Array>();
  const { embedded, placed } = checkpoint.embed(ids, range(0, ids.length));
  addScaled(embedded, placed, 1);
  let stream = tensor(embedded, [ids.length, model.width]);

  /** Runs a part of the model whose projections are `sources`, and moves the stream on. */
  async function pass(sources: LinearSource[], build: (g: Graph, context: Context) => string) {
    const root = new Graph();
    const feeds: Record<string, OrtTensor> = { ...fixed, stream };
    root.input("stream", "f32", ["tokens", model.width]);
    declareAttentionInputs(root, { model, gpu: false });
    if (model.recurrence) declareRecurrenceInputs(root, model);
    const matrices = new Map(
      sources.map((source, place) => {
        const key = `${place} ${sizeOf(source)}`;
        if (!rooms.has(key)) rooms.set(key, new Float32Array(sizeOf(source)));
        const shape = [outputsOf(source), source.inputs];
        feeds[root.input(nameOf(source), "f32", shape)] = tensor(rooms.get(key)!, shape);
        return [source, holdMatrix(streamMatrix(checkpoint, source), rooms.get(key)!)];
      }),
    );
    const seen = new Map<LinearSource, string>();
    const result = build(root, {
      model,
      gpu: false,
      grain: "block",
      vector: (g, name) => g.constant(checkpoint.vector(vectors.get(name)!), vectors.get(name)!.shape),
      project(g, x, source) {
        if (g === root) seen.set(source, x);
        const { bias } = matrices.get(source)!;
        return g.op("Gemm", [x, nameOf(source), ...(bias ? [g.constant(bias)] : [])], { transB: 1 });
      },
    });
    for (const [source, x] of seen) root.output(`given_${nameOf(source)}`, root.op("Identity", [x]));
    root.output("result", result);
    const session = await openSession(root.encode(), { graphOptimizationLevel: "disabled", threads });
    const results = await session.run(feeds).finally(() => session.release());
    stream = results.result;
    return { matrices, given: (source: LinearSource) => results[`given_${nameOf(source)}`] };
  }
  const samplesOf = (given?: OrtTensor) => given && { values: given.data as Float32Array, weights };

  for (const [index, block] of model.blocks.entries()) {
    const { matrices, given } = await pass(linearsIn(block), (g, context) => {
      const { state } = runStages(g, ["stream", g.scalar(0)], { block: index, stages: STAGES }, context);
      return g.op("Add", state);
    });
    for (const [source, matrix] of matrices) {
      // An expert's first projection reads what the router does.
      const reader =
        block.router && block.mlps.some(({ up }) => up === source) ? block.router.scores : source;
      yield { source, matrix, samples: samplesOf(given(reader)) };
    }
  }
  await pass([], (g, context) => normed(g, "stream", model.finalNorm, context));
  yield { source: model.head, matrix: streamMatrix(checkpoint, model.head), samples: samplesOf(stream) };
}

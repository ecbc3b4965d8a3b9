/** The logit lens (nostalgebraist, 2020): what the model would predict if it stopped after each block. */
import { z } from "zod";
import { UsageError } from "../formats/errors";
import { jobOptions, parseOptions } from "../formats/options";
import type { LocalModel } from "../model";
import { spanSchema } from "../model/interventions";
import { requestSchema } from "../model/request-options";
import type { Model, Prompt } from "../model/types";
import { rowOf } from "../model/vectors";
import { blockOutputs } from "./blocks";
import { asLocal } from "./circuits/answer";

const optionsSchema = requestSchema.extend({
  /** The tokens to look at; the last by default. */
  span: spanSchema.optional(),
  /** All by default. */
  blocks: z.array(z.number()).readonly().optional(),
  /** How many candidates to give at each place; 5 by default. */
  top: z.int().positive().default(5),
  ...jobOptions,
});

/** The prediction of the token that follows `position`, read after one block. */
export interface LensReading {
  block: number;
  position: number;
  /** The likeliest first. */
  top: { id: number; token: string; probability: number }[];
  /** In nats. */
  entropy: number;
  /** What this block makes of the token that the whole model finds likeliest. Rank 1 is the top. */
  final: { token: string; probability: number; rank: number };
}

/** What `logitLens` gives: the next token that a model would choose if it stopped after each block. */
export interface Lens {
  /** The position of the first of `tokens`. */
  from: number;
  tokens: string[];
  /** By block, then position. */
  readings: LensReading[];
}

/** Rows of logits are large, so only this many are held at once. */
const ROWS_AT_ONCE = 32;

function summarise(logits: Float32Array, count: number, finalId?: number) {
  const best: number[] = [];
  for (let id = 0; id < logits.length; id++) {
    if (best.length === count && logits[id] <= logits[best[count - 1]]) continue;
    best.splice(best.findLastIndex((other) => logits[other] >= logits[id]) + 1, 0, id);
    best.splice(count);
  }
  const [peak, final] = [logits[best[0]], finalId ?? best[0]];
  let [total, weighted, rank] = [0, 0, 1];
  for (let id = 0; id < logits.length; id++) {
    const odds = Math.exp(logits[id] - peak);
    total += odds;
    weighted += odds * (logits[id] - peak);
    if (logits[id] > logits[final]) rank++;
  }
  const candidate = (id: number) => ({ id, probability: Math.exp(logits[id] - peak) / total });
  const entropy = Math.log(total) - weighted / total;
  return { top: best.map(candidate), entropy, final: { ...candidate(final), rank } };
}

/** The logits of each vector: patched in after the last block, it meets only the final norm and unembedding. */
export async function unembed(
  model: Model,
  vectors: Float32Array[],
  signal?: AbortSignal,
): Promise<Float32Array[]> {
  const width = vectors[0].length;
  const values = { shape: [vectors.length, width], data: new Float32Array(vectors.length * width) };
  vectors.forEach((vector, row) => values.data.set(vector, row * width));
  const steer = { kind: "patch", hook: blockOutputs(model).at(-1)!, values } as const;
  const capture = await model.capture({ ids: vectors.map(() => 0) }, { hooks: ["logits"], steer, signal });
  const { shape, data } = capture.activations.logits;
  return vectors.map((_, row) => rowOf(data, row, shape[1]));
}

/** Each id's text. It is read after another token, as some tokenizers drop a text's first space. */
export function textsOf(model: LocalModel, ids: number[], before: number): Map<number, string> {
  return new Map([...new Set(ids)].map((id) => [id, model.tokenize({ ids: [before, id] }).tokens[1]]));
}

/**
 * Reads the residual stream after each block through the model's own final norm and unembedding. Each reading
 * costs as much as one token of a prompt.
 */
export async function logitLens(
  model: Model,
  prompt: Prompt,
  given?: z.input<typeof optionsSchema>,
): Promise<Lens> {
  const options = parseOptions("logitLens", optionsSchema, given);
  const all = blockOutputs(model);
  const local = asLocal(model, "logitLens");
  const {
    blocks = [...all.keys()],
    top,
    onProgress,
    span,
    tools,
    thinking,
    prefill,
    steer,
    signal,
  } = options;
  if (!blocks.length || !blocks.every((block) => Number.isInteger(block) && all[block]))
    throw new UsageError(`blocks must list some of 0 to ${all.length - 1}, got [${blocks}].`);
  // The last block comes first, since the others are compared with it.
  const order = [...new Set([all.length - 1, ...blocks])];
  const hooks = order.map((block) => all[block]);
  const pool = span ? undefined : "last";
  const { from, ids, tokens, activations } = await model.capture(prompt, {
    hooks,
    pool,
    span,
    tools,
    thinking,
    prefill,
    steer,
    signal,
  });
  const width = activations[hooks[0]].shape.at(-1)!;
  const places = order.flatMap((block) => ids.map((_, token) => ({ block, token })));

  const found: ReturnType<typeof summarise>[] = [];
  const report = () =>
    onProgress?.({ task: "Logit lens", done: found.length, total: places.length, unit: "readings" });
  report();
  while (found.length < places.length) {
    const some = places.slice(found.length, found.length + ROWS_AT_ONCE);
    const vectors = some.map(({ block, token }) => rowOf(activations[all[block]].data, token, width));
    for (const [i, logits] of (await unembed(model, vectors, signal)).entries())
      found.push(summarise(logits, top, found[some[i].token]?.final.id));
    report();
  }

  const candidates = found.flatMap((reading) => reading.top.map(({ id }) => id));
  const texts = textsOf(local, candidates, ids.at(-1)!);
  const readings = places.map(({ block, token }, i) => {
    const { id, ...final } = found[i].final;
    return {
      block,
      position: from + token,
      top: found[i].top.map(({ id, probability }) => ({ id, token: texts.get(id)!, probability })),
      entropy: found[i].entropy,
      final: { token: texts.get(id)!, ...final },
    };
  });
  const wanted = readings.filter(({ block }) => blocks.includes(block));
  return { from, tokens, readings: wanted.sort((a, b) => a.block - b.block) };
}

/** What `generate` would have read out, had it written a conversation's last message. */
import { UsageError } from "../../formats/errors";
import type { Tensor } from "../../formats/safetensors";
import type { Attention, Message, Model, RequestOptions, VectorReadOut } from "../../model/types";
import { dot, finiteVector, rowOf } from "../../model/vectors";
import { mean, sum } from "../../stats/describe";
import { addByKey, type Locator, sharesOf } from "./attention";
import { probabilities, tokensOf } from "./read-outs";
import type { Focus, Turn } from "./types";

/** Bounds memory: each position has a row of logits, and a row of attention for each head. */
const CHUNK = 48;
const LAST_QUERIES = 50;

const rowsOf = ({ shape, data }: Tensor) =>
  Array.from({ length: shape[0] }, (_, i) => rowOf(data, i, shape[1]));

function entropyOf(logits: Float32Array): number {
  return probabilities(logits).reduce((total, p) => (p > 0 ? total - p * Math.log(p) : total), 0);
}

/** From a pattern of [heads, queries, keys], the weights on some keys as [query][head][key]. */
function weightsOn(
  { shape: [heads, queries, keys], data }: Tensor,
  from: number,
  count: number,
): number[][][] {
  return Array.from({ length: queries }, (_, query) =>
    Array.from({ length: heads }, (_, head) =>
      Array.from(rowOf(data, head * queries + query, keys).subarray(from, from + count)),
    ),
  );
}

function summarise(byQuery: number[][][], tokens: string[]): Attention {
  const last = byQuery.slice(-LAST_QUERIES);
  const weights = last[0].map((row, head) =>
    row.map((_, key) => mean(last.map((query) => query[head][key]))),
  );
  const byToken = tokens.map((_, key) => mean(weights.map((row) => row[key])));
  const total = sum(byToken);
  const byHead = weights.map((row) => sum(row));
  return {
    tokens,
    queries: last.length,
    weights,
    byHead,
    byToken,
    sum: total,
    perToken: total / tokens.length,
  };
}

interface Reads {
  probes: readonly VectorReadOut[];
  /** The hook of an attention pattern. */
  pattern: string;
  locate: Locator;
  focus?: Focus;
}

export async function readTurn(
  model: Model,
  messages: readonly Message[],
  { probes, pattern, locate, focus }: Reads,
  request: RequestOptions,
): Promise<Turn> {
  const message = messages.length - 1;
  const { from, tokens } = await tokensOf(model, messages, { message }, request);
  // A template may rewrite earlier turns as a conversation grows, so the focus is found anew for each.
  const target = focus && (await tokensOf(model, messages, { message: focus.message }, request));
  const hooks = ["logits", ...probes.map(({ hook }) => hook), pattern];
  const directions = probes.map(({ hook, direction }) => finiteVector(direction, hook));

  const entropy: number[] = [];
  const scores: number[][] = probes.map(() => []);
  const weights: number[][][] = [];
  const byKey = new Float64Array(from + tokens.length);
  for (let done = 0; done < tokens.length; done += CHUNK) {
    // A token is read at the position that predicted it.
    const span = { from: from - 1 + done, to: from - 1 + Math.min(done + CHUNK, tokens.length) };
    const { activations } = await model.capture(messages, { ...request, hooks, span });
    entropy.push(...rowsOf(activations.logits).map(entropyOf));
    probes.forEach(({ name, hook, bias = 0 }, k) => {
      const [, width] = activations[hook].shape;
      if (directions[k].length !== width)
        throw new UsageError(
          `The probe ${name} has ${directions[k].length} numbers, but ${hook} has ${width}`,
        );
      scores[k].push(...rowsOf(activations[hook]).map((row) => dot(row, directions[k]) + bias));
    });
    addByKey(byKey, activations[pattern]);
    if (target) weights.push(...weightsOn(activations[pattern], target.from, target.tokens.length));
  }
  return {
    message,
    tokens,
    entropy,
    attentionShares: sharesOf(byKey, await locate(messages, from), from),
    ...(probes.length > 0 && { probes: Object.fromEntries(probes.map(({ name }, k) => [name, scores[k]])) }),
    ...(target && {
      attention: weights.map((heads) => mean(heads.map((row) => sum(row)))),
      attended: summarise(weights, target.tokens),
    }),
  };
}

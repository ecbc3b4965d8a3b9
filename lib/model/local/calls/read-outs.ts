/** Checks the read-outs of a request, and makes a reply's numbers of what the engine read for them. */
import { UsageError } from "../../../formats/errors";
import type { EncodedPrompt } from "../../text";
import type { Attention, AttentionReadOut, ReadOut, Reply, VectorReadOut } from "../../types";
import { rowOf } from "../../vectors";
import type { Read, Result } from "../engine/protocol";
import { siteOf } from "../hooks";
import { projectionOf } from "./edits";
import type { Parts } from "./parts";

const LAST_TOKENS = 50;

/** The reads that a request's read-outs need, and how to turn their results into parts of a reply. */
export interface ReadOutPlan {
  reads: Read[];
  finish(result: Result, tokens: number): Pick<Reply, "readOuts" | "attention">;
}

const total = (values: ArrayLike<number>): number => Array.from(values).reduce((a, b) => a + b, 0);
const isAttention = (readOut: VectorReadOut | AttentionReadOut): readOut is AttentionReadOut =>
  "to" in readOut;

function checkNames(readOuts: readonly ReadOut[]): void {
  const names = readOuts.map((one) => (typeof one === "string" ? one : one.name));
  if (new Set(names).size < names.length) {
    throw new UsageError(`Read-outs need different names: ${names.join(", ")}`);
  }
}

function attentionRead({ name, hook, to }: AttentionReadOut, prompt: EncodedPrompt, parts: Parts): Read {
  const site = siteOf(hook, parts.target.model);
  if (site.part !== "pattern") {
    throw new UsageError(`The read-out "${name}" needs a hook that ends in attn.hook_pattern, not ${hook}`);
  }
  return { site, from: prompt.ids.length - 1, to: Infinity, keep: "rows", keys: prompt.locate(to) };
}

/** `rows` has [heads, the span's tokens] for each query. */
function summarise(rows: Float32Array[], heads: number, tokens: string[]): Attention {
  const weights = Array.from({ length: heads }, (_, head) =>
    tokens.map((_, key) => total(rows.map((row) => row[head * tokens.length + key])) / (rows.length || 1)),
  );
  const byToken = tokens.map((_, key) => total(weights.map((ofHead) => ofHead[key])) / heads);
  const sum = total(byToken);
  return {
    tokens,
    queries: rows.length,
    weights,
    byHead: weights.map(total),
    byToken,
    sum,
    perToken: sum / tokens.length,
  };
}

export function planReadOuts(readOuts: readonly ReadOut[], prompt: EncodedPrompt, parts: Parts): ReadOutPlan {
  checkNames(readOuts);
  const { target, codec } = parts;
  const { heads } = target.model;
  const inner = readOuts.filter((one) => typeof one !== "string");
  const reads = inner.map((one) =>
    isAttention(one) ? attentionRead(one, prompt, parts) : projectionOf(one, prompt.ids.length - 1, parts),
  );
  const finish: ReadOutPlan["finish"] = (result, tokens) => {
    const attention: [string, Attention][] = [];
    const series = readOuts.map((one): [string, number[]] => {
      if (typeof one === "string")
        return [one, (one === "entropy" ? result.entropies : result.logProbs).slice(0, tokens)];
      const values = result.reads[inner.indexOf(one)];
      if (!isAttention(one))
        return [one.name, Array.from(values.subarray(0, tokens), (x) => x + (one.bias ?? 0))];
      const { from, to } = reads[inner.indexOf(one)].keys!;
      const rows = Array.from({ length: tokens }, (_, token) => rowOf(values, token, heads * (to - from)));
      const pieces = codec.pieces(prompt.ids.slice(0, to)).slice(from);
      attention.push([one.name, summarise(rows.slice(-(one.last ?? LAST_TOKENS)), heads, pieces)]);
      return [one.name, rows.map((row) => total(row) / heads)];
    });
    return {
      readOuts: Object.fromEntries(series),
      ...(attention.length ? { attention: Object.fromEntries(attention) } : {}),
    };
  };
  return { reads, finish };
}

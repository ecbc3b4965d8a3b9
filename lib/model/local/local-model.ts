import { UsageError } from "../../formats/errors";
import type { Tensor } from "../../formats/safetensors";
import { decodingOf } from "../generate-options";
import { type EncodedPrompt, parseReply, type TextCodec } from "../text";
import type * as Api from "../types";
import { editsOf, projectionOf } from "./edits";
import type { EngineClient } from "./engine/client";
import { notFinite } from "./engine/head";
import type { Head, Read } from "./engine/protocol";
import type { Target } from "./graph/compile";
import { siteOf } from "./hooks";
import { ReplyText } from "./reply-text";

/** A model that runs on this machine, so that its insides can be read and changed. */
export interface LocalModel extends Api.Model {
  readonly info: Required<Api.ModelInfo>;
  /** Forgets the prefixes that earlier calls left for reuse. Results are the same; only timings change. */
  clearCache(): void;
}

export interface Parts {
  id: string;
  target: Target;
  codec: TextCodec;
  engine: EngineClient;
  /** How many tokens the cache has room for. */
  cacheTokens: number;
}

/** Below this, the smallest logits overflow when divided, and sampling is greedy in any case. */
const COLDEST = 1e-6;

/** Checks that a request's tokens exist and fit, and returns the most that a sequence may have. */
function checkFit(ids: readonly number[], { target: { model }, cacheTokens }: Parts, reply = 0): number {
  if (!ids.length) throw new UsageError("The prompt is empty");
  const unknown = ids.find((id) => !Number.isInteger(id) || id < 0 || id >= model.vocabulary);
  if (unknown !== undefined) {
    throw new UsageError(
      `Token id ${unknown} is outside this model's vocabulary (0 to ${model.vocabulary - 1})`,
    );
  }
  const tooLong = (limit: string) =>
    new UsageError(
      `The prompt has ${ids.length} tokens${reply ? " and needs room for a reply" : ""}, but ${limit}`,
    );
  if (ids.length + reply > model.context) throw tooLong(`the model's context holds ${model.context}`);
  if (ids.length + reply > cacheTokens)
    throw tooLong(`the memory budget holds ${cacheTokens}; raise memoryBudget`);
  return Math.min(model.context, cacheTokens);
}

async function generate(parts: Parts, prompt: Api.Prompt, options: Api.GenerateOptions): Promise<Api.Reply> {
  const { target, codec, engine } = parts;
  const { maxTokens: wanted, stop, ...sampling } = decodingOf(options);
  if (sampling.temperature < COLDEST) sampling.temperature = 0;
  const encoded = codec.encodePrompt(prompt, options);
  const { ids } = encoded;
  const maxTokens = Math.min(wanted, checkFit(ids, parts, 1) - ids.length);

  const { read = [] } = options;
  const vectors = read.filter((readOut) => typeof readOut !== "string");
  const names = read.map((readOut) => (typeof readOut === "string" ? readOut : readOut.name));
  const unknown = read.find(
    (readOut) => typeof readOut === "string" && !["entropy", "logprob"].includes(readOut),
  );
  if (unknown)
    throw new UsageError(`Unknown read-out "${unknown}"; give "entropy", "logprob" or a named vector`);
  if (new Set(names).size < names.length)
    throw new UsageError(`Read-outs need different names: ${names.join(", ")}`);

  const from = ids.length - 1;
  const [logProbs, entropy] = [read.includes("logprob"), read.includes("entropy")];
  const text = new ReplyText(codec, stop, options.onText);
  const result = await engine.run(
    {
      ids,
      edits: editsOf(options.steer, encoded, from + maxTokens, target),
      reads: vectors.map((vector) => projectionOf(vector, from, target)),
      head: { kind: "generate", from, sampling, maxTokens, endIds: codec.endIds, logProbs, entropy },
    },
    { signal: options.signal, onToken: (token) => text.push(token) },
  );
  text.end();

  const series = (readOut: Api.ReadOut): number[] => {
    if (typeof readOut === "string") return readOut === "entropy" ? result.entropies : result.logProbs;
    return Array.from(result.reads[vectors.indexOf(readOut)], (value) => value + (readOut.bias ?? 0));
  };
  return {
    ...parseReply(text.raw, { thinkingOpen: encoded.thinkingOpen, tools: options.tools }),
    raw: text.raw,
    finish: text.stopped ? "stop" : result.ended ? "end" : "length",
    tokens: text.tokens,
    ids: text.ids,
    readOuts: Object.fromEntries(
      read.map((readOut, i) => [names[i], series(readOut).slice(0, text.ids.length)]),
    ),
    usage: { promptTokens: ids.length, replyTokens: text.ids.length },
  };
}

async function scoreOne(
  parts: Parts,
  prompt: EncodedPrompt,
  continuation: string,
  { steer, signal }: Api.RequestOptions,
): Promise<Api.Score> {
  const { target, codec, engine } = parts;
  const targets = codec.encodeContinuation(continuation);
  checkFit(prompt.ids, parts);
  if (!targets.length) return { logProb: 0, tokens: [], tokenLogProbs: [] };
  const whole = [...prompt.ids, ...targets];
  checkFit(whole, parts);
  const head: Head = { kind: "score", from: prompt.ids.length - 1, targets };
  const edits = editsOf(steer, prompt, whole.length, target);
  const { logProbs } = await engine.run({ ids: whole.slice(0, -1), edits, reads: [], head }, { signal });
  return {
    logProb: logProbs.reduce((a, b) => a + b),
    tokens: codec.pieces(targets),
    tokenLogProbs: logProbs,
  };
}

/** Reorders [tokens, heads, keys] to [heads, tokens, keys]. */
function byHead(rows: Float32Array, heads: number, keys: number): Tensor {
  const tokens = rows.length / (heads * keys);
  const data = new Float32Array(rows.length);
  for (let token = 0; token < tokens; token++) {
    for (let head = 0; head < heads; head++) {
      const start = (token * heads + head) * keys;
      data.set(rows.subarray(start, start + keys), (head * tokens + token) * keys);
    }
  }
  return { shape: [heads, tokens, keys], data };
}

async function capture(parts: Parts, prompt: Api.Prompt, options: Api.CaptureOptions): Promise<Api.Capture> {
  const { target, codec, engine } = parts;
  const { pool, signal } = options;
  const hooks = [...new Set(options.hooks)];
  if (!hooks.length) throw new UsageError("Name at least one hook to capture");
  if (pool && pool !== "mean" && pool !== "last")
    throw new UsageError(`pool is "mean" or "last", not "${pool}"`);
  const encoded = codec.encodePrompt(prompt, options);
  const span = options.span ? encoded.locate(options.span) : { from: 0, to: encoded.ids.length };
  // Later tokens cannot affect the span.
  const ids = encoded.ids.slice(0, span.to);
  checkFit(ids, parts);
  const last = ids.length - 1;
  const from = pool === "last" ? last : pool === "mean" ? Math.min(Math.max(span.from, 1), last) : span.from;

  const inner = hooks.filter((hook) => hook !== "logits");
  const reads = inner.map((hook): Read => {
    return { site: siteOf(hook, target.model), from, to: ids.length, keep: pool ? "mean" : "rows" };
  });
  const head: Head | undefined = hooks.includes("logits")
    ? { kind: "logits", from, mean: !!pool }
    : undefined;
  const edits = editsOf(options.steer, encoded, encoded.ids.length, target);
  const result = await engine.run({ ids, edits, reads, head }, { signal });

  const tensorOf = (hook: string): Tensor => {
    const index = inner.indexOf(hook);
    const data = index < 0 ? result.logits! : result.reads[index];
    const rows = pool ? 1 : ids.length - from;
    const bad = data.findIndex((value) => !Number.isFinite(value));
    if (bad >= 0)
      throw notFinite(`The activations of ${hook}`, from + Math.floor(bad / (data.length / rows)));
    if (reads[index]?.site.part !== "pattern")
      return { shape: pool ? [data.length] : [rows, data.length / rows], data };
    return pool
      ? { shape: [target.model.heads, ids.length], data }
      : byHead(data, target.model.heads, ids.length);
  };
  return {
    from,
    ids: ids.slice(from),
    tokens: codec.pieces(ids).slice(from),
    special: ids.slice(from).map((id) => codec.isSpecial(id)),
    activations: Object.fromEntries(hooks.map((hook) => [hook, tensorOf(hook)])),
  };
}

export function localModel(parts: Parts): LocalModel {
  const { id, target, codec, engine } = parts;
  const { family, blocks, width, heads, vocabulary, context } = target.model;
  return {
    info: {
      id,
      revision: target.revision,
      precision: target.precision,
      device: target.gpu ? "gpu" : "cpu",
      capabilities: [
        "internals",
        "score",
        "entropy",
        "logprob",
        ...(codec.supportsTools ? ["tools" as const] : []),
      ],
      shape: { family, blocks: blocks.length, width, heads, vocabulary, context },
    },
    generate: (prompt, options = {}) => generate(parts, prompt, options),
    async score(prompt, continuations, options = {}) {
      const encoded = codec.encodePrompt(prompt, options);
      return Promise.all(continuations.map((text) => scoreOne(parts, encoded, text, options)));
    },
    capture: (prompt, options) => capture(parts, prompt, options),
    clearCache: () => engine.clear(),
    close: () => engine.close(),
  };
}

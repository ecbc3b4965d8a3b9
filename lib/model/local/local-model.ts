import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import type { Tensor } from "../../formats/tensor";
import { captureSchema, generateSchema, scoreOptions, tokenizeSchema } from "../request-options";
import type { Model, ModelInfo, Prompt, TokenizeOptions, Tokens } from "../types";
import { capture } from "./calls/capture";
import { generate } from "./calls/generate";
import type { Parts } from "./calls/parts";
import { score } from "./calls/score";
import { tokenId, tokenize } from "./calls/tokenize";
import { attentionBlocks } from "./families/architecture";
import { siteOf } from "./hooks";
import { readWeight, weightOf } from "./weights";

const weightsSchema = z.strictObject({
  /** Keeps only these tokens' rows of `W_E`, columns of `W_U` or values of `b_U`. Each is a token's text or its id. */
  tokens: z
    .array(z.union([z.string(), z.int()]))
    .readonly()
    .optional(),
});

/** A model that runs on this machine, so that its insides can be read and changed. */
export interface LocalModel extends Model {
  readonly info: ModelInfo & Required<Pick<ModelInfo, "shape">>;
  /** What arithmetic on the weights must know of the forward pass. */
  readonly config: {
    norm: "layer" | "rms";
    normEpsilon: number;
    /** Whether a norm comes between attention's output projection and the stream. */
    postNorms: boolean;
    learnedPositions: boolean;
    logitCap?: number;
  };
  /** A prompt's tokens, as every other call reads it: a string goes through the chat template, and `{ text }` does not. */
  tokenize(prompt: Prompt, options?: TokenizeOptions): Tokens;
  /** The id of a text that is one token, such as `" Mary"`. An id is checked and given back. */
  tokenId(token: string | number): number;
  /**
   * A weight by its TransformerLens name, such as `W_U` or `blocks.9.attn.W_O`, unrounded and with any adapter
   * merged in. A family's constant multipliers are folded in, and norms' gains are not.
   */
  weights(name: string, options?: z.input<typeof weightsSchema>): Tensor;
  /** How long a hook's vector is, and how many heads lie side by side in it, if any. */
  hookShape(hook: string): { width: number; heads?: number };
  /** Forgets the prefixes that earlier calls left for reuse. Results are the same; only timings change. */
  clearCache(): void;
}

/** Frees a model that nothing refers to any more, as when a notebook's cell loads it again. */
const abandoned = new FinalizationRegistry((engine: Parts["engine"]) => engine.closeWhenIdle());

export function localModel(parts: Parts): LocalModel {
  const { id, base, target, codec, engine } = parts;
  const { family, blocks, width, heads, vocabulary, context, norm, normEpsilon, logitCap } = target.model;
  abandoned.register(parts, engine);
  const hybrid = target.model.recurrence && { attentionBlocks: attentionBlocks(target.model) };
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
        "prefill",
        ...(codec.supportsTools ? ["tools" as const] : []),
        ...(codec.canThink ? ["thinking" as const] : []),
      ],
      fingerprint: codec.fingerprint,
      shape: { family, blocks: blocks.length, width, heads, vocabulary, context, ...hybrid },
      ...(base && { base }),
    },
    config: {
      norm: norm === "layer" ? norm : "rms",
      normEpsilon,
      postNorms: !!blocks[0].postNorms,
      learnedPositions: !!target.model.positions,
      ...(logitCap && { logitCap }),
    },
    tokenize: (prompt, options) => tokenize(parts, prompt, parseOptions("tokenize", tokenizeSchema, options)),
    tokenId: (token) => tokenId(parts, token),
    weights(name, options) {
      if (typeof name !== "string") throw new UsageError('weights takes a name, such as "W_U".');
      const ids = parseOptions("weights", weightsSchema, options).tokens?.map((token) =>
        tokenId(parts, token),
      );
      return readWeight(weightOf(target.model, name, ids), parts.openCheckpoint);
    },
    hookShape(hook) {
      const { width, heads } = siteOf(String(hook), target.model);
      return { width, ...(heads && { heads }) };
    },
    generate: async (prompt, options) =>
      generate(parts, prompt, parseOptions("generate", generateSchema, options)),
    score: async (prompt, continuations, options) =>
      score(parts, prompt, continuations, scoreOptions(continuations, options)),
    capture: async (prompt, options) =>
      capture(parts, prompt, parseOptions("capture", captureSchema, options)),
    clearCache: () => engine.clear(),
    close: () => engine.close(),
  };
}

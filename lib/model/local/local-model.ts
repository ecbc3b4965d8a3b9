import { parseOptions } from "../../formats/options";
import { captureSchema, generateSchema, scoreOptions } from "../request-options";
import type { Model, ModelInfo } from "../types";
import { capture } from "./calls/capture";
import { generate } from "./calls/generate";
import type { Parts } from "./calls/parts";
import { score } from "./calls/score";
import { attentionBlocks } from "./families/architecture";

/** A model that runs on this machine, so that its insides can be read and changed. */
export interface LocalModel extends Model {
  readonly info: ModelInfo & Required<Pick<ModelInfo, "shape">>;
  /** Forgets the prefixes that earlier calls left for reuse. Results are the same; only timings change. */
  clearCache(): void;
}

export function localModel(parts: Parts): LocalModel {
  const { id, base, target, codec, engine } = parts;
  const { family, blocks, width, heads, vocabulary, context } = target.model;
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

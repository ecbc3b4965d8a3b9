import type { Tensor } from "../formats/safetensors";
import type { CaptureOptions, GenerateOptions, RequestOptions } from "./request-options";

export type {
  Ablation,
  Addition,
  AttentionBlock,
  AttentionReadOut,
  Controller,
  Intervention,
  Patch,
  Positions,
  Projection,
  ReadOut,
  Span,
  VectorReadOut,
} from "./interventions";
export type {
  CaptureOptions,
  GenerateOptions,
  PromptOptions,
  RequestOptions,
  TokenizeOptions,
  Tool,
} from "./request-options";

/** A model's request to call one of the `tools` that it was offered. */
export interface ToolCall {
  /** Set by servers; pass it back as `toolCallId` with the result. */
  id?: string;
  name: string;
  arguments: Record<string, unknown>;
}

/** One turn of a conversation. */
export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
  toolCalls?: ToolCall[];
  /** On a tool's result: the call that it answers. */
  toolCallId?: string;
}

/** A user's message, a conversation, plain text with no chat template, or token ids. */
export type Prompt = string | readonly Message[] | { text: string } | { ids: readonly number[] };

/** Attention weights on a span, as means over the last tokens of a reply. */
export interface Attention {
  /** The span's tokens. */
  tokens: string[];
  /** How many generated tokens were averaged. */
  queries: number;
  /** [heads][span's tokens]. */
  weights: number[][];
  /** For each head, summed over the span. */
  byHead: number[];
  /** For each of the span's tokens, averaged over heads. */
  byToken: number[];
  /** Averaged over heads and summed over the span. */
  sum: number;
  /** `sum` over the span's length, which makes spans of different lengths comparable. */
  perToken: number;
}

/** What a controller did, with one value for each token, at the position that predicted it. */
export interface ControlTrace {
  levels: number[];
  /** NaN at an attention sink, which the controller passes over. */
  readings: number[];
}

/** How a reply was really drawn. A cut or penalty that was off is left out. "server" is a server's own choice. */
export type SamplingUsed = Partial<
  Record<"temperature" | "topP" | "topK" | "minP" | "repetitionPenalty", number | "server">
>;

/** What `model.generate` gives: the text, and whatever was recorded while it was written. */
export interface Reply {
  /** The answer, without thinking or tool calls. Empty if the reply was cut off inside its thinking. */
  text: string;
  /** Everything that the model wrote. */
  raw: string;
  thinking?: string;
  /** The formats of Qwen, Qwen3.5, Llama 3 and Mistral are tested on scripted replies only. */
  toolCalls: ToolCall[];
  /** The text of attempted calls that could not be parsed. */
  malformedCalls: string[];
  /**
   * The model ended its turn, wrote a stop string, or ran into `maxTokens` or the end of its context. Most
   * servers do not report a stop string, and give "end".
   */
  finish: "end" | "stop" | "length";
  /** The text of each generated token, without the one that ends the turn. Empty if a server gives none. */
  tokens: string[];
  /** The ids of `tokens`. Empty for a remote model. */
  ids: number[];
  /** For each read-out, by name, one value for each token, taken at the position that predicted it. */
  readOuts: Record<string, number[]>;
  /** For each attention read-out, by name. Its entry in `readOuts` is each token's own `sum`. */
  attention?: Record<string, Attention>;
  /** For each controller, by the name of what it reads. */
  control?: Record<string, ControlTrace>;
  /** From a server, its own counts, or 0 if it gives none. */
  usage: { promptTokens: number; replyTokens: number };
  sampling?: SamplingUsed;
}

/** How likely a model finds one continuation of a prompt. */
export interface Score {
  /** The natural logarithm of the continuation's probability. */
  logProb: number;
  tokens: string[];
  tokenLogProbs: number[];
}

/** What `model.capture` gives: a prompt's tokens, and the numbers inside the model at each. */
/** A prompt, or a span of it, as the model reads it. */
export interface Tokens {
  /** The position of the first token. */
  from: number;
  ids: number[];
  tokens: string[];
  /** Whether each token is a control token. */
  special: boolean[];
}

/** A prompt's tokens, with their activations at each hook that was asked for. */
export interface Capture extends Tokens {
  /** By hook, whether each token is an attention sink there: position 0, or a state over 10 times the typical length. Missing for a mean. */
  sinks?: Record<string, boolean[]>;
  /** By hook: [tokens, width], or [width] if pooled; an attention pattern is [heads, tokens, keys]. */
  activations: Record<string, Tensor>;
}

/** How weights are kept: exactly ("f32"), or rounded to 8 or 4 bits, which takes less memory. */
export type Precision = "f32" | "q8" | "q4";

/** "internals" covers `steer`, `control`, `capture` and vector read-outs; "score" covers `score`. */
export type Capability = "internals" | "score" | "entropy" | "logprob" | "tools" | "prefill" | "thinking";

/** Which model this is, where it runs and what it can do. */
export interface ModelInfo {
  /** The hub id, the folder's name or the server's name for the model. */
  id: string;
  /** The hub commit, or a hash of a folder's weights and settings; "unknown" for a remote model. */
  revision: string;
  precision: Precision | "unknown";
  device: "cpu" | "gpu" | "remote";
  capabilities: readonly Capability[];
  /**
   * What else decides the replies, by name: `chatTemplate` and `tokenizer`, or `server`, `serverModel` and `body`. Trials whose
   * models differ in any of these must not be mixed.
   */
  fingerprint?: Record<string, string>;
  /** Known for local models only. */
  shape?: {
    family: string;
    blocks: number;
    width: number;
    heads: number;
    vocabulary: number;
    context: number;
    /** In a model that also has linear-attention layers, the blocks that have an attention pattern. */
    attentionBlocks?: number[];
  };
  /** Set if an adapter was merged in. With `reuse`, what was fitted on the base model is accepted here. */
  base?: { id: string; revision: string; reuse: boolean };
}

/** A language model. Start many calls at once: the model batches them. */
export interface Model {
  readonly info: ModelInfo;
  /** Asks a server what it is and what it serves, which completes `info`. The first call does so too. */
  connect?(signal?: AbortSignal): Promise<void>;
  /**
   * Writes a reply. The repetition penalty, temperature, `topK`, `topP` and `minP` apply in that order.
   *
   * If a prefill or plain text ends in a space, the space is taken off and the first token is drawn from
   * those that start with one (token healing), so `prefill + reply.text` is the text as the model saw it. `{
   * ids }` are never changed.
   *
   * @example
   * ```ts
   * import { loadModel } from "affect-lab";
   *
   * const model = await loadModel();
   * const reply = await model.generate("What is the capital of France?", { maxTokens: 20 });
   * console.log(reply.text); // The capital of France is Paris.
   * ```
   */
  generate(prompt: Prompt, options?: GenerateOptions): Promise<Reply>;
  /**
   * The log-probability of each continuation after the prompt. A continuation counts as the reply. The two
   * are tokenised as one, so it does not matter on which side a space stands.
   *
   * A server scores only continuations of one token, from its 20 likeliest. One that is not among them scores
   * `-Infinity` if it could not reach 1% of the listed options' probability, and otherwise the call throws
   * `CapabilityError`.
   *
   * @example
   * ```ts
   * import { loadModel } from "affect-lab";
   *
   * const model = await loadModel();
   * const [paris, rome] = await model.score({ text: "The capital of France is" }, [" Paris", " Rome"]);
   * console.log(paris.logProb > rome.logProb); // true
   * ```
   */
  score(prompt: Prompt, continuations: readonly string[], options?: RequestOptions): Promise<Score[]>;
  /** Activations for a prompt, after any interventions. Blocks past the deepest hook are not run. */
  capture(prompt: Prompt, options: CaptureOptions): Promise<Capture>;
  /**
   * Frees the model's memory. Calls still running are rejected.
   *
   * @example
   * ```ts
   * import { loadModel } from "affect-lab";
   *
   * const model = await loadModel();
   * const { text } = await model.generate({ text: "Once upon a" }, { maxTokens: 1 });
   * await model.close();
   * console.log(text.trim()); // time
   * ```
   */
  close(): Promise<void>;
}

/** The model cannot do what a call needs. Studies mark the measure as not testable. */
export class CapabilityError extends Error {
  override name = "CapabilityError";

  constructor(
    readonly capability: Capability,
    message: string,
  ) {
    super(message);
  }
}

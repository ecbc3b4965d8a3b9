import type { Tensor } from "../formats/safetensors";

/** A function that the model may call, described as in the OpenAI chat protocol. */
export interface Tool {
  name: string;
  description?: string;
  /** A JSON Schema for the arguments. */
  parameters?: Record<string, unknown>;
}

export interface ToolCall {
  /** Set by servers; pass it back as `toolCallId` with the result. */
  id?: string;
  name: string;
  arguments: Record<string, unknown>;
}

export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
  toolCalls?: ToolCall[];
  /** On a tool's result: the call that it answers. */
  toolCallId?: string;
}

/** A user's message, a conversation, plain text with no chat template, or token ids. */
export type Prompt = string | readonly Message[] | { text: string } | { ids: readonly number[] };

/** How a conversation becomes tokens. */
export interface PromptOptions {
  tools?: readonly Tool[];
  /** Lets a model that can think do so before it answers; false by default. */
  thinking?: boolean;
  /** The first words of the reply, written for the model. They are not returned. Needs the capability. */
  prefill?: string;
}

/** Tokens `from` up to but not including `to`; those of the last occurrence of a text; those of a message. */
export type Span = { from: number; to?: number } | { text: string } | { message: number };

/**
 * Where an intervention acts. "reply" is every position that predicts a token of the reply, so it starts
 * at the prompt's last token.
 */
export type Positions = "all" | "prompt" | "reply" | Span;

interface Site {
  /** A hook name, such as `blocks.14.hook_resid_post`. */
  hook: string;
  /** "all" by default. */
  positions?: Positions;
  /** The revision of the model that the vector was read from. Any other model refuses it. */
  revision?: string;
  /** At `attn.hook_z`, the heads to act on; all by default. Vectors keep the hook's whole width. */
  heads?: readonly number[];
  /** Marks a random direction that serves as a control. It has no effect on the result. */
  random?: boolean;
}

/** Adds `strength × direction`; if `relative`, adds `strength × ‖h‖` along the direction instead. */
export interface Addition extends Site {
  kind?: "add";
  direction: ArrayLike<number>;
  /** 1 by default. */
  strength?: number;
  /** Relative additions skip position 0 and any later attention sink, whose norm dwarfs all others. */
  relative?: boolean;
}

/** Removes the component along a direction. */
export interface Projection extends Site {
  kind: "project-out";
  direction: ArrayLike<number>;
}

/** Replaces activations by stored ones: [width] for every position, or [positions, width] in order. */
export interface Patch extends Site {
  kind: "patch";
  values: Tensor;
}

/** Sets activations to zero. */
export interface Ablation extends Site {
  kind: "ablate";
}

/** In every block, the tokens after a span of the prompt cannot attend to it. They keep their positions. */
export interface AttentionBlock {
  kind: "block-attention";
  to: Span;
}

export type Intervention = Addition | Projection | Patch | Ablation | AttentionBlock;

/** A number for each generated token: the dot product of a hook's activation with a vector, plus a bias. */
export interface VectorReadOut {
  name: string;
  hook: string;
  direction: ArrayLike<number>;
  bias?: number;
  /** The revision of the model that the vector was fitted on. Any other model refuses it. */
  revision?: string;
}

/** Where the generated tokens look: one block's attention weights on a span of the prompt. */
export interface AttentionReadOut {
  name: string;
  /** An attention pattern, such as `blocks.20.attn.hook_pattern`. */
  hook: string;
  to: Span;
  /** How many of the reply's last tokens `Reply.attention` averages over; 50 by default. */
  last?: number;
}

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

/** "entropy" (nats) and "logprob" describe the model's own distribution, before temperature and cuts. */
export type ReadOut = "entropy" | "logprob" | VectorReadOut | AttentionReadOut;

/**
 * Reads a number at each token of a reply, and sets the level of some additions for the next. With the error
 * `target − reading`, the level is `start + integral × (sum of errors) + gain × (smoothed error)`.
 */
export interface Controller {
  rule: "hold";
  /** A probe is read before the interventions at its own hook, so there it sees the text and not the push. */
  read: "entropy" | VectorReadOut;
  target: number;
  /** What level 1 adds. It acts on the reply. */
  steer: Addition | readonly Addition[];
  /** The least and the greatest level. They also bound the sum's term. */
  limits: readonly [number, number];
  /** Both 0 by default, and negative if a higher level lowers the reading. */
  gain?: number;
  integral?: number;
  /** Each error moves the smoothed one, which begins at 0, by 1 / this of the way; 1 by default. */
  smoothing?: number;
  /** The level for the first token; 0 by default. */
  start?: number;
}

/** What a controller did, with one value for each token, at the position that predicted it. */
export interface ControlTrace {
  levels: number[];
  /** NaN at an attention sink, which the controller passes over. */
  readings: number[];
}

export interface RequestOptions extends PromptOptions {
  /** Applied in order. Relative strengths all refer to the norm before any of them. */
  steer?: Intervention | readonly Intervention[];
  signal?: AbortSignal;
}

export interface GenerateOptions extends RequestOptions {
  /** The most tokens of the answer; 256 by default. */
  maxTokens?: number;
  /** With `thinking`, the most tokens of thinking, on top of `maxTokens`; 2,048 by default. */
  thinkingTokens?: number;
  /** 0 is greedy, as a model is unless its `generation_config.json` says otherwise. */
  temperature?: number;
  topP?: number;
  topK?: number;
  /** Leaves out tokens whose probability is below this share of the likeliest one's. */
  minP?: number;
  /** Above 1, makes every token that the prompt or the reply already holds less likely. */
  repetitionPenalty?: number;
  /** False ignores the sampling in the model's `generation_config.json`: what is not set here is then off. */
  generationConfig?: boolean;
  /** 0 by default. A draw depends only on the seed and the token's index in the reply. */
  seed?: number;
  /** The reply ends before the first of these. */
  stop?: string | readonly string[];
  read?: readonly ReadOut[];
  /** Steering that follows the reply as it is written. It is applied after `steer`. */
  control?: Controller | readonly Controller[];
  /** Receives the reply piece by piece as it is written, thinking and tool calls included. */
  onText?: (piece: string) => void;
}

/** How a reply was really drawn. A cut or penalty that was off is left out. "server" is a server's own choice. */
export type SamplingUsed = Partial<
  Record<"temperature" | "topP" | "topK" | "minP" | "repetitionPenalty", number | "server">
>;

export interface Reply {
  /** The answer, without thinking or tool calls. Empty if the reply was cut off inside its thinking. */
  text: string;
  /** Everything that the model wrote. */
  raw: string;
  thinking?: string;
  toolCalls: ToolCall[];
  /** The text of attempted calls that could not be parsed. */
  malformedCalls: string[];
  /** The model ended its turn, wrote a stop string, or ran into `maxTokens` or the end of its context. */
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
  usage: { promptTokens: number; replyTokens: number };
  sampling?: SamplingUsed;
}

export interface Score {
  /** The natural logarithm of the continuation's probability. */
  logProb: number;
  tokens: string[];
  tokenLogProbs: number[];
}

export interface CaptureOptions extends RequestOptions {
  /** Hook names; `logits` counts as one. */
  hooks: readonly string[];
  /** The tokens to read; all by default. */
  span?: Span;
  /** Gives [width] in place of [tokens, width]. "mean" leaves out position 0 and later attention sinks. */
  pool?: "mean" | "last";
}

export interface Capture {
  /** The position of the first token that was read. */
  from: number;
  ids: number[];
  tokens: string[];
  /** Whether each token is a control token. */
  special: boolean[];
  /** By hook: [tokens, width], or [width] if pooled; an attention pattern is [heads, tokens, keys]. */
  activations: Record<string, Tensor>;
}

export type Precision = "f32" | "q8" | "q4";

/** "internals" covers `steer`, `control`, `capture` and vector read-outs; "score" covers `score`. */
export type Capability = "internals" | "score" | "entropy" | "logprob" | "tools" | "prefill";

export interface ModelInfo {
  /** The hub id, the folder's name or the server's name for the model. */
  id: string;
  /** The hub commit, or a hash of a folder's weights and settings; "unknown" for a remote model. */
  revision: string;
  precision: Precision | "unknown";
  device: "cpu" | "gpu" | "remote";
  capabilities: readonly Capability[];
  /**
   * What else decides the replies, by name: `chatTemplate`, or `server`, `serverModel` and `body`. Trials whose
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
  generate(prompt: Prompt, options?: GenerateOptions): Promise<Reply>;
  /** The log-probability of each continuation after the prompt. A continuation counts as the reply. */
  score(prompt: Prompt, continuations: readonly string[], options?: RequestOptions): Promise<Score[]>;
  /** Activations for a prompt, after any interventions. Blocks past the deepest hook are not run. */
  capture(prompt: Prompt, options: CaptureOptions): Promise<Capture>;
  /** Frees the model's memory. Calls still running are rejected. */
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

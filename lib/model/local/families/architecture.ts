import type { Rotary } from "./rotary";

/** A projection, made by stacking the rows of one or more checkpoint tensors. */
export interface LinearSource {
  /** Module names, without `.weight`, and how many rows each has. */
  parts: { name: string; rows: number }[];
  inputs: number;
  bias: boolean;
  /** A constant that multiplies the result. */
  scale: number;
  /** Whether the checkpoint has it as [inputs, rows]. */
  transposed?: boolean;
}

/** The sizes of a Gated DeltaNet layer. `kernel` is the length of its convolution. */
export interface Recurrence {
  keyHeads: number;
  valueHeads: number;
  keyWidth: number;
  valueWidth: number;
  kernel: number;
}

/** The small tensors of a Gated DeltaNet layer. */
export interface RecurrentSource {
  convolution: string;
  logRate: string;
  stepBias: string;
  norm: string;
}

export interface MlpSource {
  /** The gate, then the values that it gates. */
  up: LinearSource;
  down: LinearSource;
}

/** Sends each token to its `active` likeliest experts. Their shares are `normalised` to sum to 1, or left as they are. */
export interface Router {
  scores: LinearSource;
  active: number;
  normalised: boolean;
}

/** Where one block's weights lie in the checkpoint. */
export interface BlockSource {
  attentionNorm?: string;
  /** Queries, then keys, then values; in a recurrent block, then the output's gate and the two update gates. */
  qkv: LinearSource;
  /** Norms applied to the queries and to the keys: to each head, or if `whole` to all heads at once. */
  headNorms?: { query: string; key: string; whole: boolean };
  /** Set if the block does not rotate its queries and keys, though others do. */
  withoutRotary?: boolean;
  attentionOut: LinearSource;
  mlpNorm?: string;
  /** One, or with a router one for each expert. */
  mlps: MlpSource[];
  router?: Router;
  /** Whether attention sees only the last `window` positions. */
  windowed: boolean;
  /** Norms applied to what each part adds to the stream. */
  postNorms?: { attention: string; mlp: string };
  /** Set if the block has a Gated DeltaNet layer in place of attention. */
  recurrent?: RecurrentSource;
}

/**
 * Everything that the engine needs to know of a model, as plain data. A family's job is to fill it in.
 * Whatever is left out is as in Llama.
 */
export interface Architecture {
  family: string;
  width: number;
  heads: number;
  kvHeads: number;
  headWidth: number;
  vocabulary: number;
  context: number;
  /** In place of RMS norms: a layer norm with a bias, or an RMS norm whose gain is stored less one. */
  norm?: "layer" | "rms-from-one";
  normEpsilon: number;
  /** In place of a SiLU gate. GELU is the tanh form. */
  mlp?: "gated-gelu" | "gelu";
  attentionScale: number;
  /** Soft caps on attention's scores and on the logits. */
  attentionCap?: number;
  logitCap?: number;
  /** Whether each head's query is followed by a gate for its result. */
  gatedAttention?: boolean;
  /** Positions are either rotary, or a learned table of this name that is added to the embedding. */
  rotary?: Rotary;
  positions?: string;
  window?: number;
  /** In place of `rotary`, for blocks with a window. */
  windowRotary?: Rotary;
  recurrence?: Recurrence;
  embedding: { name: string; scale: number };
  blocks: BlockSource[];
  finalNorm: string;
  head: LinearSource;
  /** Whether the embedding and the head are one matrix, of which a checkpoint may hold either copy. */
  tied: boolean;
  /** A regular expression for tensors that a checkpoint may hold and text does not need. */
  unused?: string;
}

export function outputsOf(linear: LinearSource): number {
  return linear.parts.reduce((sum, part) => sum + part.rows, 0);
}

/** The name by which a projection is known. */
export const nameOf = (linear: LinearSource): string => linear.parts[0].name;

export function linearsIn({ qkv, attentionOut, router, mlps }: BlockSource): LinearSource[] {
  return [
    qkv,
    attentionOut,
    ...(router ? [router.scores] : []),
    ...mlps.flatMap(({ up, down }) => [up, down]),
  ];
}

/** Every projection of the model, in the order of the forward pass. */
export function linearsOf({ blocks, head }: Architecture): LinearSource[] {
  return [...blocks.flatMap(linearsIn), head];
}

/** The width of a recurrent block's queries, keys and values together. */
export function mixedWidth({ keyHeads, keyWidth, valueHeads, valueWidth }: Recurrence): number {
  return 2 * keyHeads * keyWidth + valueHeads * valueWidth;
}

/** The numbers of the blocks that have attention, and so keys and values to cache. */
export function attentionBlocks({ blocks }: Architecture): number[] {
  return blocks.flatMap((block, index) => (block.recurrent ? [] : [index]));
}

export const biasName = (weight: string): string => weight.replace(/weight$/, "bias");

/** A tensor that is not a projection or an embedding. `offset` is added to what the checkpoint holds. */
export interface VectorSource {
  name: string;
  shape: number[];
  offset?: number;
}

export function vectorsOf(model: Architecture): VectorSource[] {
  const { blocks, finalNorm, width, heads, kvHeads, headWidth, recurrence } = model;
  const norm = (name: string, length: number): VectorSource[] => [
    { name, shape: [length], offset: Number(model.norm === "rms-from-one") },
    ...(model.norm === "layer" ? [{ name: biasName(name), shape: [length] }] : []),
  ];
  const ofRecurrence = (source: RecurrentSource, sizes: Recurrence): VectorSource[] => [
    { name: source.convolution, shape: [mixedWidth(sizes), 1, sizes.kernel] },
    { name: source.logRate, shape: [sizes.valueHeads] },
    { name: source.stepBias, shape: [sizes.valueHeads] },
    { name: source.norm, shape: [sizes.valueWidth] },
  ];
  const ofHeads = ({ query, key, whole }: NonNullable<BlockSource["headNorms"]>): VectorSource[] => [
    ...norm(query, headWidth * (whole ? heads : 1)),
    ...norm(key, headWidth * (whole ? kvHeads : 1)),
  ];
  const ofBlock = ({ attentionNorm, mlpNorm, postNorms, headNorms, recurrent }: BlockSource) => [
    ...[attentionNorm, mlpNorm, ...Object.values(postNorms ?? {})].flatMap((name) =>
      name ? norm(name, width) : [],
    ),
    ...(headNorms ? ofHeads(headNorms) : []),
    ...(recurrent ? ofRecurrence(recurrent, recurrence!) : []),
  ];
  return [...blocks.flatMap(ofBlock), ...norm(finalNorm, width)];
}

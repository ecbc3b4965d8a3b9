import type { Rotary } from "./rotary";

/** A projection, made by stacking the rows of one or more checkpoint tensors. */
export interface LinearSource {
  /** Module names, without `.weight`, and how many rows each has. */
  parts: { name: string; rows: number }[];
  inputs: number;
  bias: boolean;
  /** A constant that multiplies the result. */
  scale: number;
}

/** Where one block's weights lie in the checkpoint. */
export interface BlockSource {
  attentionNorm: string;
  /** Queries, then keys, then values. */
  qkv: LinearSource;
  /** Norms applied to each head of the queries and of the keys. */
  headNorms?: { query: string; key: string };
  attentionOut: LinearSource;
  mlpNorm: string;
  /** The gate, then the values that it gates. */
  mlpIn: LinearSource;
  mlpOut: LinearSource;
  /** Whether attention sees only the last `window` positions. */
  windowed: boolean;
}

/** Everything that the engine needs to know of a model, as plain data. A family's job is to fill it in. */
export interface Architecture {
  family: string;
  width: number;
  heads: number;
  kvHeads: number;
  headWidth: number;
  mlpWidth: number;
  vocabulary: number;
  context: number;
  normEpsilon: number;
  attentionScale: number;
  rotary: Rotary;
  window?: number;
  embedding: { name: string; scale: number };
  blocks: BlockSource[];
  finalNorm: string;
  head: LinearSource;
  /** Whether the embedding and the head are one matrix, of which a checkpoint may hold either copy. */
  tied: boolean;
}

export function outputsOf(linear: LinearSource): number {
  return linear.parts.reduce((sum, part) => sum + part.rows, 0);
}

/** Every projection of the model, in the order of the forward pass. */
export function linearsOf({ blocks, head }: Architecture): LinearSource[] {
  return [...blocks.flatMap((block) => [block.qkv, block.attentionOut, block.mlpIn, block.mlpOut]), head];
}

/** The name and length of every norm's gain. */
export function normsOf({ blocks, finalNorm, width, headWidth }: Architecture): [string, number][] {
  const ofStream = [...blocks.flatMap((block) => [block.attentionNorm, block.mlpNorm]), finalNorm];
  const ofHeads = blocks.flatMap((block) => Object.values(block.headNorms ?? {}));
  return [
    ...ofStream.map((name): [string, number] => [name, width]),
    ...ofHeads.map((name): [string, number] => [name, headWidth]),
  ];
}

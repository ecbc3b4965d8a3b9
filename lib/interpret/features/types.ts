import type { Sae } from "../sae";

/** An SAE's latent, a neuron of a block's MLP, or any direction, such as a probe's read-out. */
export type Feature =
  | { sae: Sae; latent: number }
  | { block: number; neuron: number }
  | {
      hook: string;
      direction: ArrayLike<number>;
      name?: string;
      bias?: number;
      model?: string;
      revision?: string;
    };

export interface FeatureExample {
  /** The text's index among those given. */
  text: number;
  /** The feature's most extreme value in it. */
  activation: number;
  tokens: string[];
  /** The value on each token. NaN on attention sinks and special tokens, which are not read. */
  activations: number[];
}

export interface TokenEffect {
  id: number;
  token: string;
  /** Its logit less the mean of all, if the state after the last block were the feature's direction alone. */
  logit: number;
}

export interface SteeredReply {
  prompt: string;
  /** What was added along the feature's direction, as a share of the state's length. */
  strength: number;
  text: string;
  /** The unsteered model's perplexity on the reply. Null if the reply is empty. */
  perplexity: number | null;
}

/** What is known of one feature. It is plain data, which `show` draws. */
export interface Dashboard {
  /** Such as "Latent 17". */
  name: string;
  model: string;
  hook: string;
  /** How many tokens were read, their median value, and for a latent the share on which it fired. */
  summary: { tokens: number; median: number; density?: number };
  /** The texts with the highest values, highest first. */
  top: FeatureExample[];
  /** Those with the lowest. Empty for a latent that is never negative. */
  bottom: FeatureExample[];
  /** Bin i counts the values from `edges[i]` up to `edges[i + 1]`. A latent's zeros are left out. */
  histogram: { edges: number[]; counts: number[] };
  /** The direct effect on the next token, which leaves out later blocks. Empty at a hook that feeds attention or an MLP. */
  raised: TokenEffect[];
  lowered: TokenEffect[];
  replies: SteeredReply[];
}

import type { Architecture, BlockSource, LinearSource, MlpSource } from "./architecture";
import { readRotary } from "./rotary";
import type { Settings } from "./settings";

/** How a family departs from Llama. */
export interface Variation {
  /** Which projections have a bias; by default, what `attention_bias` and `mlp_bias` say. */
  bias?: { qkv: boolean; attentionOut: boolean; mlp: boolean };
  headWidth?: number;
  /** Multiplies what attention and the MLP add to the stream. */
  residualScale?: number;
  /** The share of each head that is rotated, unless the settings give another. */
  rotaryShare?: number;
}

/** Settings of other families that would change the maths if a checkpoint relied on them. */
const FOREIGN = ["quantization_config", "attn_logit_softcapping", "final_logit_softcapping", "clip_qkv"];

/** A projection whose rows come from these modules under `path`. */
export function linearAt(
  path: string,
  rows: Record<string, number>,
  inputs: number,
  { bias = false, scale = 1 } = {},
): LinearSource {
  const parts = Object.entries(rows).map(([name, rows]) => ({ name: `${path}.${name}`, rows }));
  return { parts, inputs, bias, scale };
}

/** Llama's MLP, `hidden` wide, under `path`. */
export function mlpAt(
  path: string,
  width: number,
  hidden: number,
  { bias = false, scale = 1 } = {},
): MlpSource {
  return {
    up: linearAt(path, { gate_proj: hidden, up_proj: hidden }, width, { bias }),
    down: linearAt(path, { down_proj: width }, hidden, { bias, scale }),
  };
}

export function llama(config: Settings, variation: Variation = {}): Architecture {
  for (const key of FOREIGN) config.allowOnly(key);
  config.allowOnly("hidden_act", "silu", "swish");
  config.allowOnly("rope_interleaved", false);
  config.allowOnly("is_causal", true);
  config.allowOnly("num_local_experts", 0);

  const width = config.count("hidden_size");
  const heads = config.count("num_attention_heads");
  const kvHeads = config.count("num_key_value_heads", heads);
  if (heads % kvHeads) throw config.invalid("num_key_value_heads", `a divisor of ${heads}`);
  const headWidth = config.count("head_dim", variation.headWidth ?? Math.floor(width / heads));
  const mlpWidth = config.count("intermediate_size");
  const vocabulary = config.count("vocab_size");
  const context = config.count("max_position_embeddings", 2048);
  const rotary = readRotary(config, headWidth, context, variation.rotaryShare);

  const attentionBias = config.flag("attention_bias");
  const {
    residualScale: scale = 1,
    bias = { qkv: attentionBias, attentionOut: attentionBias, mlp: config.flag("mlp_bias") },
  } = variation;

  const block = (index: number): BlockSource => {
    const path = `model.layers.${index}`;
    const attention = `${path}.self_attn`;
    const [queries, keys] = [heads * headWidth, kvHeads * headWidth];
    return {
      attentionNorm: `${path}.input_layernorm.weight`,
      qkv: linearAt(attention, { q_proj: queries, k_proj: keys, v_proj: keys }, width, { bias: bias.qkv }),
      attentionOut: linearAt(attention, { o_proj: width }, queries, { bias: bias.attentionOut, scale }),
      mlpNorm: `${path}.post_attention_layernorm.weight`,
      mlps: [mlpAt(`${path}.mlp`, width, mlpWidth, { bias: bias.mlp, scale })],
      windowed: false,
    };
  };

  return {
    family: String(config.get("model_type")),
    width,
    heads,
    kvHeads,
    headWidth,
    vocabulary,
    context: Math.max(context, Math.floor(rotary.reach ?? 0)),
    normEpsilon: config.number("rms_norm_eps", 1e-6),
    attentionScale: headWidth ** -0.5,
    rotary,
    embedding: { name: "model.embed_tokens.weight", scale: 1 },
    blocks: Array.from({ length: config.count("num_hidden_layers") }, (_, index) => block(index)),
    finalNorm: "model.norm.weight",
    head: { parts: [{ name: "lm_head", rows: vocabulary }], inputs: width, bias: false, scale: 1 },
    tied: config.flag("tie_word_embeddings"),
  };
}

/** Gives every block a norm on its queries and keys: on each head, or on the `whole` of them. */
export function addHeadNorms(model: Architecture, { whole = false } = {}): void {
  model.blocks.forEach((block, index) => {
    const path = `model.layers.${index}.self_attn`;
    block.headNorms = { query: `${path}.q_norm.weight`, key: `${path}.k_norm.weight`, whole };
  });
}

/** Gives every block the same sliding window. */
export function addWindow(model: Architecture, window: number): void {
  model.window = window;
  for (const block of model.blocks) block.windowed = true;
}

/** For each block, whether it is of the type `other`. Without a list, every `period`th has full attention. */
export function layerTypes(config: Settings, other: string, period: number): boolean[] {
  config.allowOnly("layer_types", "full_attention", other);
  const length = config.count("num_hidden_layers");
  const types = config.get("layer_types");
  if (types === undefined) return Array.from({ length }, (_, index) => (index + 1) % period !== 0);
  if (!Array.isArray(types) || types.length !== length)
    throw config.invalid("layer_types", `a list of ${length}`);
  return types.map((type) => type === other);
}

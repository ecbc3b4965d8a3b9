import type { Architecture } from "./architecture";
import { addHeadNorms, layerTypes, llama } from "./llama";
import { readRotary } from "./rotary";
import type { Settings } from "./settings";

/** transformers' defaults, on which published configs rely. */
const DEFAULTS = {
  hidden_size: 2304,
  intermediate_size: 9216,
  num_hidden_layers: 26,
  num_attention_heads: 8,
  num_key_value_heads: 4,
  head_dim: 256,
  query_pre_attn_scalar: 256,
  sliding_window: 4096,
  tie_word_embeddings: true,
};
const CAPS = ["attn_logit_softcapping", "final_logit_softcapping"];

/** Llama with a norm after each part as well as before it. All but every `period`th block have a window. */
function gemma(config: Settings, period: number): Architecture {
  config.allowOnly("hidden_activation", "gelu_pytorch_tanh");
  config.allowOnly("use_bidirectional_attention", false);
  const attention = config.flag("attention_bias");
  const bias = { qkv: attention, attentionOut: attention, mlp: false };
  const model = llama(config.without("hidden_act", ...CAPS), { bias });
  const [attentionCap, logitCap] = CAPS.map((key) => config.number(key, 0) || undefined);
  const windowed = layerTypes(config, "sliding_attention", period);
  model.blocks.forEach((block, index) => {
    const norm = (name: string) => `model.layers.${index}.${name}_layernorm.weight`;
    block.windowed = windowed[index];
    block.mlpNorm = norm("pre_feedforward");
    block.postNorms = { attention: norm("post_attention"), mlp: norm("post_feedforward") };
  });
  model.embedding.scale = Math.fround(Math.sqrt(model.width));
  return {
    ...model,
    norm: "rms-from-one",
    mlp: "gated-gelu",
    attentionScale: config.number("query_pre_attn_scalar") ** -0.5,
    attentionCap,
    logitCap,
    window: config.count("sliding_window"),
  };
}

export function gemma2(config: Settings): Architecture {
  const own = { vocab_size: 256_000, max_position_embeddings: 8192, [CAPS[0]]: 50, [CAPS[1]]: 30 };
  return gemma(config.withDefaults({ ...DEFAULTS, ...own }), 2);
}

/** Gemma 3: norms on the heads in place of a cap on attention, and other rotary settings inside a window. */
export function gemma3(given: Settings): Architecture {
  const config = given.withDefaults({ ...DEFAULTS, vocab_size: 262_208, max_position_embeddings: 131_072 });
  config.allowOnly("attn_logit_softcapping");
  const byType = config.section("rope_parameters");
  const full = config.without("rope_parameters").withDefaults({
    rope_parameters: byType.get("full_attention"),
    rope_theta: 1e6,
  });
  const sliding = config.without("rope_parameters", "rope_scaling", "rope_theta").withDefaults({
    rope_parameters: byType.get("sliding_attention"),
    rope_theta: config.number("rope_local_base_freq", 10_000),
  });
  const model = gemma(full, config.count("sliding_window_pattern", 6));
  addHeadNorms(model);
  return { ...model, windowRotary: readRotary(sliding, model.headWidth, model.context) };
}

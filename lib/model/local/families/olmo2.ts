import type { Architecture } from "./architecture";
import { addHeadNorms, llama } from "./llama";
import type { Settings } from "./settings";

/** OLMo 2: Llama with its norms after each part in place of before it, and one over all queries and all keys. */
export function olmo2(config: Settings): Architecture {
  const attention = config.flag("attention_bias");
  const bias = { qkv: attention, attentionOut: attention, mlp: false };
  const model = llama(config.withDefaults({ rms_norm_eps: 1e-5 }), { bias });
  addHeadNorms(model, { whole: true });
  model.blocks.forEach((block, index) => {
    const norm = (name: string) => `model.layers.${index}.post_${name}_layernorm.weight`;
    block.attentionNorm = block.mlpNorm = undefined;
    block.postNorms = { attention: norm("attention"), mlp: norm("feedforward") };
  });
  return model;
}

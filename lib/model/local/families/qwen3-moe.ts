import { range } from "../../../formats/values";
import type { Architecture } from "./architecture";
import { addHeadNorms, linearAt, llama, mlpAt } from "./llama";
import type { Settings } from "./settings";

/** Qwen3 with a mixture of experts in place of most or all of its MLPs. */
export function qwen3Moe(config: Settings): Architecture {
  config.allowOnly("use_sliding_window", false);
  config.allowOnly("dual_chunk_attention_config");
  const model = llama(config.without("num_local_experts").withDefaults({ num_key_value_heads: 4 }));
  addHeadNorms(model);

  const experts = config.count("num_experts", config.count("num_local_experts", 128));
  const active = config.count("num_experts_per_tok", 8);
  if (active > experts) throw config.invalid("num_experts_per_tok", `at most ${experts}`);
  const hidden = config.count("moe_intermediate_size", 768);
  const dense = config.get("mlp_only_layers") ? config.numbers("mlp_only_layers") : [];
  model.blocks.forEach((block, index) => {
    if (dense.includes(index) || (index + 1) % config.count("decoder_sparse_step", 1)) return;
    const path = `model.layers.${index}.mlp`;
    block.mlps = range(0, experts).map((expert) => mlpAt(`${path}.experts.${expert}`, model.width, hidden));
    block.router = {
      scores: linearAt(path, { gate: experts }, model.width),
      active,
      normalised: config.flag("norm_topk_prob"),
    };
  });
  return model;
}

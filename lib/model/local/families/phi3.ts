import { type Architecture, outputsOf } from "./architecture";
import { addWindow, llama } from "./llama";
import type { Settings } from "./settings";

const DEFAULTS = {
  max_position_embeddings: 4096,
  original_max_position_embeddings: 4096,
  rms_norm_eps: 1e-5,
};

/** Phi-3 and Phi-4: Llama with its projections stored already joined. It may rotate only part of each head. */
export function phi3(given: Settings): Architecture {
  const config = given.withDefaults(DEFAULTS);
  // In this family transformers reads "yarn" as LongRoPE, and has no other scaling.
  for (const rope of ["rope_scaling", "rope_parameters"].map((key) => config.section(key)))
    for (const key of ["type", "rope_type"]) rope.allowOnly(key, "default", "longrope");
  const model = llama(config, { bias: { qkv: false, attentionOut: false, mlp: false }, rotaryShare: 1 });
  model.blocks.forEach(({ qkv, mlps: [{ up }] }, index) => {
    qkv.parts = [{ name: `model.layers.${index}.self_attn.qkv_proj`, rows: outputsOf(qkv) }];
    up.parts = [{ name: `model.layers.${index}.mlp.gate_up_proj`, rows: outputsOf(up) }];
  });
  if (config.count("sliding_window", model.context) < model.context)
    addWindow(model, config.count("sliding_window"));
  return model;
}

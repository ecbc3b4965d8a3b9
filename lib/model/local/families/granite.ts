import type { Architecture } from "./architecture";
import { llama } from "./llama";
import type { Settings } from "./settings";

/** Granite 3: Llama with four constants. */
export function granite(config: Settings): Architecture {
  const model = llama(config, { residualScale: config.number("residual_multiplier", 1) });
  model.attentionScale = config.number("attention_multiplier", 1);
  model.embedding.scale = config.number("embedding_multiplier", 1);
  model.head.scale = 1 / config.number("logits_scaling", 1);
  return model;
}

/** Granite 4's dense models, which share a model type with siblings that have Mamba layers or experts. */
export function denseGraniteHybrid(config: Settings): Architecture {
  const layersKey = config.get("layers_block_type") ? "layers_block_type" : "layer_types";
  // transformers reads each of these, when absent, as Mamba layers, experts and no rotation.
  if (!config.get(layersKey)) throw config.invalid(layersKey, 'a list of "attention"');
  config.allowOnly(layersKey, "attention", "full_attention");
  if (config.get("num_local_experts") === undefined) throw config.invalid("num_local_experts", "0");
  if (!config.get("position_embedding_type")) throw config.invalid("position_embedding_type", '"rope"');
  config.allowOnly("position_embedding_type", "rope");
  config.allowOnly("normalization_function", "rmsnorm");

  const model = granite(config);
  const hidden = config.count("shared_intermediate_size", 1024);
  model.blocks.forEach(({ mlps: [{ up, down }] }, index) => {
    const path = `model.layers.${index}.shared_mlp`;
    up.parts = [{ name: `${path}.input_linear`, rows: 2 * hidden }];
    down.parts = [{ name: `${path}.output_linear`, rows: model.width }];
    down.inputs = hidden;
  });
  return model;
}

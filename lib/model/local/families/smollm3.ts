import type { Architecture } from "./architecture";
import { llama } from "./llama";
import type { Settings } from "./settings";

const DEFAULTS = {
  num_key_value_heads: 4,
  max_position_embeddings: 32_768,
  rope_theta: 2e6,
  tie_word_embeddings: true,
};

/** SmolLM3: Llama in which every fourth block has no rotary positions. */
export function smollm3(given: Settings): Architecture {
  const config = given.withDefaults(DEFAULTS);
  config.allowOnly("use_sliding_window", false);
  config.allowOnly("layer_types", "full_attention");
  const model = llama(config);
  // Despite its name, the list has a 1 for each block that does rotate.
  const rotates = config.get("no_rope_layers")
    ? config.numbers("no_rope_layers", model.blocks.length)
    : undefined;
  const interval = config.count("no_rope_layer_interval", 4);
  model.blocks.forEach(
    (block, index) => (block.withoutRotary = !(rotates?.[index] ?? (index + 1) % interval)),
  );
  return model;
}

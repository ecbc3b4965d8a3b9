import type { Architecture } from "./architecture";
import { addHeadNorms, llama } from "./llama";
import type { Settings } from "./settings";

/** A sliding window, if switched on, covers the listed blocks, or else those from `max_window_layers` on. */
function withWindows(model: Architecture, config: Settings): Architecture {
  config.allowOnly("layer_types", "full_attention", "sliding_attention");
  config.allowOnly("dual_chunk_attention_config");
  if (!config.flag("use_sliding_window") || config.get("sliding_window") === undefined) return model;
  const types = config.get("layer_types") as string[] | undefined;
  model.window = config.count("sliding_window");
  model.blocks.forEach((block, index) => {
    block.windowed = types
      ? types[index] === "sliding_attention"
      : index >= config.number("max_window_layers", 28);
  });
  return model;
}

/** Qwen2 and 2.5: Llama with biases on queries, keys and values. */
export function qwen2(config: Settings): Architecture {
  return withWindows(llama(config, { bias: { qkv: true, attentionOut: false, mlp: false } }), config);
}

/** Qwen3: Llama with a norm on each head of the queries and keys. */
export function qwen3(config: Settings): Architecture {
  const model = llama(config, { headWidth: 128 });
  addHeadNorms(model);
  return withWindows(model, config);
}

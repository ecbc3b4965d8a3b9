import type { Architecture } from "./architecture";
import { addWindow, llama } from "./llama";
import type { Settings } from "./settings";

/** Llama with one sliding window for every block, which `"sliding_window": null` switches off. */
export function mistral(config: Settings): Architecture {
  config.allowOnly("layer_types");
  const model = llama(config, { bias: { qkv: false, attentionOut: false, mlp: false } });
  if (config.mentions("sliding_window") && config.get("sliding_window") === undefined) return model;
  addWindow(model, config.count("sliding_window", 4096));
  return model;
}

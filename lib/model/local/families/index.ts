import { readJson } from "../../../formats/json";
import type { Architecture } from "./architecture";
import { gemma2, gemma3 } from "./gemma";
import { gpt2 } from "./gpt2";
import { denseGraniteHybrid, granite } from "./granite";
import { llama } from "./llama";
import { mistral } from "./mistral";
import { olmo2 } from "./olmo2";
import { phi3 } from "./phi3";
import { qwen2, qwen3 } from "./qwen";
import { qwen35 } from "./qwen3-5";
import { qwen3Moe } from "./qwen3-moe";
import { Settings } from "./settings";
import { smollm3 } from "./smollm3";

type Family = (config: Settings) => Architecture;

/** The language model inside a vision-language wrapper, whose other parts are left on disk. */
function inWrapper(family: Family): Family {
  return (config) => {
    config.allowOnly("quantization_config");
    if (!config.get("text_config")) throw config.invalid("text_config", "a table");
    const model = family(config.section("text_config"));
    return {
      ...model,
      family: String(config.get("model_type")),
      tied: config.flag("tie_word_embeddings", model.tied),
      unused: String.raw`^(visual|vision_tower|multi_modal_projector|mtp)\.`,
    };
  };
}

/** By `model_type`. */
const FAMILIES: Record<string, Family> = {
  llama,
  granite,
  granitemoehybrid: denseGraniteHybrid,
  mistral,
  qwen2,
  qwen3,
  qwen3_moe: qwen3Moe,
  qwen3_5: inWrapper(qwen35),
  qwen3_5_text: qwen35,
  gemma2,
  gemma3: inWrapper(gemma3),
  gemma3_text: gemma3,
  gpt2,
  olmo2,
  phi3,
  smollm3,
};

/** Reads a `config.json`. An unknown family, or a setting that we do not implement, is refused by name. */
export function readArchitecture(configPath: string): Architecture {
  const config = new Settings(Object(readJson(configPath)) as Record<string, unknown>, configPath);
  const family = config.get("model_type");
  if (typeof family !== "string") throw config.invalid("model_type", "the name of a model family");
  config.allowOnly("model_type", ...Object.keys(FAMILIES));
  return FAMILIES[family](config);
}

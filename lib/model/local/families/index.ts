import { readJson } from "../../../formats/json";
import type { Architecture } from "./architecture";
import { denseGraniteHybrid, granite } from "./granite";
import { llama } from "./llama";
import { mistral } from "./mistral";
import { qwen2, qwen3 } from "./qwen";
import { Settings } from "./settings";

/** By `model_type`. */
const FAMILIES: Record<string, (config: Settings) => Architecture> = {
  llama,
  granite,
  granitemoehybrid: denseGraniteHybrid,
  mistral,
  qwen2,
  qwen3,
};

/** Reads a `config.json`. An unknown family, or a setting that we do not implement, is refused by name. */
export function readArchitecture(configPath: string): Architecture {
  const config = new Settings(Object(readJson(configPath)) as Record<string, unknown>, configPath);
  const family = config.get("model_type");
  if (typeof family !== "string") throw config.invalid("model_type", "the name of a model family");
  config.allowOnly("model_type", ...Object.keys(FAMILIES));
  return FAMILIES[family](config);
}

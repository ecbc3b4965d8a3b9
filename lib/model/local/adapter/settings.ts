/** Reads PEFT's `adapter_config.json`. */
import { readJson } from "../../../formats/json";
import { Settings } from "../families/settings";

/** What it takes to merge an adapter, as plain data. Ranks are read from the tensors. */
export interface AdapterSettings {
  weights: string;
  alpha: number;
  /** Other alphas, by a regular expression for the end of a module's name. The first match counts. */
  alphas: [pattern: string, alpha: number][];
  /** Rank-stabilised LoRA divides alpha by the rank's square root instead of the rank. */
  stabilised: boolean;
}

/** Variants that are not a fixed change of weights, or that need more than the two matrices. */
const NOT_IMPLEMENTED = [
  "alora_invocation_tokens",
  "layer_replication",
  "trainable_token_indices",
  "use_bdlora",
].concat(["arrow_config", "kasa_config", "monteclora_config", "target_parameters"]);

export function readAdapterConfig(path: string): {
  settings: Omit<AdapterSettings, "weights">;
  base?: string;
  revision?: string;
} {
  const values = Object(readJson(path)) as Record<string, unknown>;
  const config = new Settings(values, path);
  if (!config.get("peft_type")) throw config.invalid("peft_type", '"LORA"');
  config.allowOnly("peft_type", "LORA");
  for (const key of NOT_IMPLEMENTED) config.allowOnly(key);
  for (const key of ["lora_bias", "use_qalora", "ensure_weight_tying"]) config.allowOnly(key, false);
  // The other ways of starting (PiSSA, OLoRA, LoftQ) also change the base model's weights.
  config.allowOnly("init_lora_weights", true, false, "gaussian", "eva", "orthogonal");

  const patterns = config.section("alpha_pattern");
  const alphas = Object.keys(values.alpha_pattern ?? {}).map((key): [string, number] => [
    key,
    patterns.number(key),
  ]);
  const text = (key: string) => (typeof values[key] === "string" && values[key]) || undefined;
  return {
    settings: { alpha: config.number("lora_alpha", 8), alphas, stabilised: config.flag("use_rslora") },
    base: text("base_model_name_or_path"),
    revision: text("revision"),
  };
}

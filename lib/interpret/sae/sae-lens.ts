/** SAELens's cfg.json, from before and after version 6: https://github.com/decoderesearch/SAELens */
import { statSync } from "node:fs";
import { z } from "zod";
import { readJson } from "../../formats/json";
import { isRecord } from "../../formats/values";
import type { Layout } from "./weights";

export const [CONFIG, WEIGHTS] = ["cfg.json", "sae_weights.safetensors"];
const MAX_CONFIG_BYTES = 10_000_000;

const count = z.number().int().positive();
export const oneOf = <const T extends readonly string[]>(...known: T): z.ZodType<T[number]> =>
  z.enum(known, { error: ({ input }) => `${JSON.stringify(input)} is not one of ${known.join(", ")}` });
const schema = z.object({
  architecture: oneOf("standard", "gated", "jumprelu", "topk", "abstopk").default("standard"),
  d_in: count,
  d_sae: count,
  k: count.nullish(),
  activation_fn: oneOf("relu", "topk").nullish(),
  activation_fn_kwargs: z.object({ k: count.nullish(), signed: z.boolean().nullish() }).nullish(),
  apply_b_dec_to_input: z.boolean().default(true),
  normalize_activations: z.preprocess(
    (value) => (value === true ? "expected_average_only_in" : value || "none"),
    oneOf("none", "expected_average_only_in", "constant_norm_rescale", "layer_norm"),
  ),
  rescale_acts_by_decoder_norm: z.boolean().nullish(),
  finetuning_scaling_factor: z.boolean().nullish(),
  model_name: z.string().nullish(),
  hook_name: z.string().nullish(),
  hook_head_index: z.null("an SAE of a single head is not supported").optional(),
  model_from_pretrained_kwargs: z.object({ center_writing_weights: z.boolean().optional() }).nullish(),
});

const RENAMED = {
  hook_point: "hook_name",
  hook_point_head_index: "hook_head_index",
  activation_fn_str: "activation_fn",
};

/** On a Hugging Face model, SAELens names the module whose output it reads, such as `model.layers.12`. */
const BLOCK_MODULE = /^(?:(?:model|language_model|transformer)\.)*(?:layers|h)\.(\d+)$/;

/** What the files of an SAE say about it. */
export interface Description extends Layout {
  hook?: string;
  /** The model's name, as the SAE's authors give it. */
  trainedOn?: string;
  /** It was trained on activations times a constant, which may or may not be folded into its weights. */
  scaled?: boolean;
}

/** Reads a small JSON object. */
export function readSettings(path: string): Record<string, unknown> {
  const { size } = statSync(path);
  if (size > MAX_CONFIG_BYTES) throw new Error(`${path} is too large for a config: it has ${size} bytes`);
  const json = readJson(path);
  if (!isRecord(json)) throw new Error(`${path} is not a JSON object of settings`);
  return json;
}

/** Checks settings against a schema. An error names the file and the key. */
export function parseSettings<T>(shape: z.ZodType<T>, settings: unknown, path: string): T {
  const { data, error } = shape.safeParse(settings);
  if (error) throw new Error(`${path}: ${error.issues[0].path.join(".")}: ${error.issues[0].message}`);
  return data;
}

/** Reads either layout: version 6 moved some keys under `metadata`, and earlier ones had other names. */
export function describeConfig(json: Record<string, unknown>, path: string): Description {
  const flat = { ...(isRecord(json.metadata) && json.metadata), ...json };
  for (const [old, current] of Object.entries(RENAMED)) flat[current] ??= flat[old];
  const config = parseSettings(schema, flat, path);
  const { architecture } = config;
  const isTopK = architecture === "topk" || architecture === "abstopk" || config.activation_fn === "topk";
  const k = config.activation_fn_kwargs?.k ?? config.k;
  if (isTopK && !k) throw new Error(`${path} describes a TopK SAE, but gives no k`);
  const rule = config.normalize_activations;
  return {
    kind: isTopK ? "topk" : architecture,
    signed: architecture === "abstopk" || (isTopK && Boolean(config.activation_fn_kwargs?.signed)),
    width: config.d_in,
    latents: config.d_sae,
    k: isTopK ? k! : undefined,
    subtractBias: config.apply_b_dec_to_input,
    // The versions that wrote `hook_point` loaded models with TransformerLens's defaults, which centre.
    centre: config.model_from_pretrained_kwargs?.center_writing_weights ?? "hook_point" in flat,
    normalise: rule === "constant_norm_rescale" || rule === "layer_norm" ? rule : undefined,
    scaled: rule === "expected_average_only_in",
    byDecoderNorm: isTopK && Boolean(config.rescale_acts_by_decoder_norm),
    fineTuned: Boolean(config.finetuning_scaling_factor),
    hook: config.hook_name?.replace(BLOCK_MODULE, "blocks.$1.hook_resid_post"),
    trainedOn: config.model_name ?? undefined,
  };
}

/** sparsify's cfg.json, which lies beside sae.safetensors: https://github.com/EleutherAI/sparsify */
import { z } from "zod";
import { type Description, parseSettings } from "../sae-lens";

export const SPARSIFY_WEIGHTS = "sae.safetensors";

const count = z.int().positive();
const schema = z.object({
  d_in: count,
  num_latents: z.int().min(0).default(0),
  expansion_factor: count.default(32),
  k: count.default(32),
  signed: z.boolean().default(false),
  activation: z.literal("topk", { error: ({ input }) => `${String(input)} is not supported` }).optional(),
  transcode: z.literal(false, "this is a transcoder, not an SAE").optional(),
  skip_connection: z.literal(false, "an SAE with a skip connection is not supported").optional(),
});

/** An SAE's folder is named after the module whose output it reads, such as `layers.10` or `h.0.mlp`. */
const MODULE = /[/.](?:layers|h)\.(\d+)(?:\.(mlp|self_attn|attn))?(?:\/seed\d+)?$/;

/** SAELens names its file cfg.json too. */
export const isSparsify = (json: Record<string, unknown>): boolean =>
  !("d_sae" in json) && ("num_latents" in json || "expansion_factor" in json);

export function describeSparsify(json: Record<string, unknown>, path: string, folder: string): Description {
  const config = parseSettings(schema, json, path);
  const [, block, part] = MODULE.exec(folder) ?? [];
  const site = !part ? "hook_resid_post" : part === "mlp" ? "hook_mlp_out" : "hook_attn_out";
  return {
    kind: "topk",
    width: config.d_in,
    latents: config.num_latents || config.d_in * config.expansion_factor,
    k: config.k,
    signed: config.signed,
    subtractBias: true,
    names: { W_enc: "encoder.weight", b_enc: "encoder.bias" },
    transposed: ["W_enc"],
    hook: block && `blocks.${block}.${site}`,
  };
}

/** The config.json beside an ae.pt, as in SAEBench: https://github.com/saprmarks/dictionary_learning */
import { z } from "zod";
import { UsageError } from "../../../formats/errors";
import { type Description, oneOf, parseSettings } from "../sae-lens";
import type { Layout } from "../weights";

const WEIGHTS = { W_enc: "encoder.weight", W_dec: "decoder.weight" };
const linear = (names: Layout["names"] = {}): Pick<Layout, "names" | "transposed"> => ({
  names: { ...WEIGHTS, b_enc: "encoder.bias", ...names },
  transposed: ["W_enc", "W_dec"],
});

/** Outside training, BatchTopK is JumpReLU with one threshold. The library loads `AutoEncoder` with unit rows. */
const CLASSES = {
  AutoEncoder: { kind: "standard", ...linear({ b_dec: "bias" }), byDecoderNorm: true },
  AutoEncoderNew: { kind: "standard", ...linear({ b_dec: "decoder.bias" }), subtractBias: false },
  GatedAutoEncoder: {
    kind: "gated",
    ...linear({ b_dec: "decoder_bias", b_gate: "gate_bias", b_mag: "mag_bias" }),
  },
  JumpReluAutoEncoder: { kind: "jumprelu", subtractBias: false },
  AutoEncoderTopK: { kind: "topk", ...linear(), unused: ["k", "threshold"] },
  BatchTopKSAE: { kind: "jumprelu", ...linear(), unused: ["k"] },
  MatryoshkaBatchTopKSAE: { kind: "jumprelu", unused: ["k", "group_sizes"] },
} satisfies Record<string, Layout>;

const count = z.int().positive();
const schema = z.object({
  trainer: z.object({
    dict_class: oneOf(...(Object.keys(CLASSES) as (keyof typeof CLASSES)[])),
    activation_dim: count.optional(),
    dict_size: count.optional(),
    k: count.nullish(),
    layer: z.int().min(0).nullish().catch(undefined),
    lm_name: z.string().nullish(),
    submodule_name: z.string().nullish(),
  }),
  buffer: z.object({ io: z.string().optional() }).optional(),
});

/** The module's name is free text. Without one, it is taken for a block, as the library's own scripts have it. */
function siteOf(module: string, io: string): string | undefined {
  if (/resid/i.test(module)) {
    if (/mid/i.test(module)) return "hook_resid_mid";
    return io === "in" || /pre/i.test(module) ? "hook_resid_pre" : "hook_resid_post";
  }
  if (io !== "out") return undefined;
  return /mlp/i.test(module) ? "hook_mlp_out" : /att/i.test(module) ? "hook_attn_out" : undefined;
}

export function describeDictionary(json: Record<string, unknown>, path: string): Description {
  const { trainer, buffer: { io = "out" } = {} } = parseSettings(schema, json, path);
  if (io === "in_and_out") throw new UsageError(`${path} describes a transcoder, not an SAE.`);
  const layout: Layout = CLASSES[trainer.dict_class];
  const site = siteOf(trainer.submodule_name ?? "resid", io);
  return {
    subtractBias: true,
    ...layout,
    width: trainer.activation_dim,
    latents: trainer.dict_size,
    k: (layout.kind === "topk" && trainer.k) || undefined,
    hook: site && typeof trainer.layer === "number" ? `blocks.${trainer.layer}.${site}` : undefined,
    trainedOn: trainer.lm_name ?? undefined,
  };
}

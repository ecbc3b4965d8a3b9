import type { Architecture, BlockSource, LinearSource } from "./architecture";
import type { Settings } from "./settings";

/** GPT-2: learned positions, layer norms, biases everywhere and an MLP with no gate. */
export function gpt2(config: Settings): Architecture {
  config.allowOnly("activation_function", "gelu_new", "gelu_pytorch_tanh");
  config.allowOnly("scale_attn_by_inverse_layer_idx", false);
  config.allowOnly("add_cross_attention", false);
  config.allowOnly("quantization_config");

  const width = config.count("n_embd", 768);
  const heads = config.count("n_head", 12);
  if (width % heads) throw config.invalid("n_head", `a divisor of ${width}`);
  const mlpWidth = config.count("n_inner", 4 * width);
  const vocabulary = config.count("vocab_size", 50_257);

  const block = (index: number): BlockSource => {
    const linear = (name: string, inputs: number, rows: number): LinearSource => {
      return {
        parts: [{ name: `h.${index}.${name}`, rows }],
        inputs,
        bias: true,
        scale: 1,
        transposed: true,
      };
    };
    return {
      attentionNorm: `h.${index}.ln_1.weight`,
      qkv: linear("attn.c_attn", width, 3 * width),
      attentionOut: linear("attn.c_proj", width, width),
      mlpNorm: `h.${index}.ln_2.weight`,
      mlps: [{ up: linear("mlp.c_fc", width, mlpWidth), down: linear("mlp.c_proj", mlpWidth, width) }],
      windowed: false,
    };
  };

  return {
    family: "gpt2",
    width,
    heads,
    kvHeads: heads,
    headWidth: width / heads,
    vocabulary,
    context: config.count("n_positions", 1024),
    norm: "layer",
    normEpsilon: config.number("layer_norm_epsilon", 1e-5),
    mlp: "gelu",
    attentionScale: config.flag("scale_attn_weights", true) ? (width / heads) ** -0.5 : 1,
    positions: "wpe.weight",
    embedding: { name: "wte.weight", scale: 1 },
    blocks: Array.from({ length: config.count("n_layer", 12) }, (_, index) => block(index)),
    finalNorm: "ln_f.weight",
    head: { parts: [{ name: "lm_head", rows: vocabulary }], inputs: width, bias: false, scale: 1 },
    tied: config.flag("tie_word_embeddings", true),
    unused: String.raw`\.attn\.(masked_)?bias$`,
  };
}

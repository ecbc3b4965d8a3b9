import { type Architecture, mixedWidth, type Recurrence } from "./architecture";
import { addHeadNorms, layerTypes, llama } from "./llama";
import type { Settings } from "./settings";

function readRecurrence(config: Settings): Recurrence {
  const keyHeads = config.count("linear_num_key_heads", 16);
  const valueHeads = config.count("linear_num_value_heads", 32);
  if (valueHeads % keyHeads) throw config.invalid("linear_num_value_heads", `a multiple of ${keyHeads}`);
  const kernel = config.count("linear_conv_kernel_dim", 4);
  if (kernel < 2) throw config.invalid("linear_conv_kernel_dim", "2 or more");
  const keyWidth = config.count("linear_key_head_dim", 128);
  return { keyHeads, valueHeads, keyWidth, valueWidth: config.count("linear_value_head_dim", 128), kernel };
}

/** Qwen3.5's dense models: Gated DeltaNet in most blocks, and gated attention in the rest. */
export function qwen35(config: Settings): Architecture {
  config.allowOnly("attn_output_gate", true);
  const attention = config.flag("attention_bias");
  const bias = { qkv: attention, attentionOut: attention, mlp: false };
  const model = llama(config, { headWidth: 256, bias, rotaryShare: 0.25 });
  addHeadNorms(model);
  const recurrence = readRecurrence(config);
  const values = recurrence.valueHeads * recurrence.valueWidth;
  const isLinear = layerTypes(config, "linear_attention", config.count("full_attention_interval", 4));
  if (isLinear.every(Boolean)) throw config.invalid("layer_types", "a list with some full_attention");

  model.blocks.forEach((block, index) => {
    if (!isLinear[index]) return void (block.qkv.parts[0].rows *= 2);
    const path = `model.layers.${index}.linear_attn`;
    const rows = {
      qkv: mixedWidth(recurrence),
      z: values,
      b: recurrence.valueHeads,
      a: recurrence.valueHeads,
    };
    const parts = Object.entries(rows).map(([name, rows]) => ({ name: `${path}.in_proj_${name}`, rows }));
    block.qkv = { parts, inputs: model.width, bias: false, scale: 1 };
    block.attentionOut = {
      ...block.qkv,
      parts: [{ name: `${path}.out_proj`, rows: model.width }],
      inputs: values,
    };
    block.headNorms = undefined;
    block.recurrent = {
      convolution: `${path}.conv1d.weight`,
      logRate: `${path}.A_log`,
      stepBias: `${path}.dt_bias`,
      norm: `${path}.norm.weight`,
    };
  });
  return { ...model, norm: "rms-from-one", gatedAttention: true, recurrence };
}

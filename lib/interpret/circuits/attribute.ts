/** Direct logit attribution (Elhage et al. 2021): the stream is a sum, so a logit is one too. */
import type { z } from "zod";
import { UsageError } from "../../formats/errors";
import { pause } from "../../formats/pause";
import { parseOptions } from "../../formats/options";
import { range } from "../../formats/values";
import type { LocalModel } from "../../model";
import { requestSchema } from "../../model/request-options";
import type { Intervention, Model } from "../../model/types";
import { addScaled, dot, headResults, rowOf } from "../../model/vectors";
import { asLocal, logitDifference, promptSchema, tokenSchema } from "./answer";

const optionsSchema = requestSchema.extend({
  prompt: promptSchema,
  /** The next token whose logit is explained: its text, with any leading space, or its id. */
  answer: tokenSchema,
  /** A token whose logit is subtracted. */
  against: tokenSchema.optional(),
});

/** What one part of the model adds to a logit difference. */
export interface AttributionPart {
  /** `embed`, `pos_embed`, a head such as `L9H6`, an MLP such as `9_mlp_out`, `bias`, or what explains the rest. */
  name: string;
  value: number;
  /** Set for a head or an MLP. */
  block?: number;
  head?: number;
}

/** A logit difference, split among the parts of the model that wrote it. */
export interface Attribution {
  /** What `total` is, in words. */
  metric: string;
  total: number;
  /** In the order of the forward pass. They sum to `total`. */
  parts: AttributionPart[];
}

/** What a norm divides a vector by. */
function scaleOf(x: Float32Array, { normEpsilon }: LocalModel["config"]): number {
  return Math.sqrt(dot(x, x) / x.length + normEpsilon);
}

/** The final norm, held at the scale that it has for `stream`, and the unembedding, as one direction and a bias. */
function readOut(model: LocalModel, ids: number[], stream: Float32Array) {
  const { config } = model;
  const centred = (x: Float32Array) => {
    const mean = config.norm === "layer" ? x.reduce((a, b) => a + b) / x.length : 0;
    return x.map((value) => value - mean);
  };
  const columns = model.weights("W_U", { tokens: ids }).data;
  const difference = stream.map((_, i) =>
    ids.length > 1 ? columns[2 * i] - columns[2 * i + 1] : columns[i],
  );
  const [gain, scale] = [model.weights("ln_final.w").data, scaleOf(centred(stream), config)];
  return {
    direction: centred(difference.map((x, i) => (x * gain[i]) / scale)),
    bias: config.norm === "layer" ? dot(model.weights("ln_final.b").data, difference) : 0,
  };
}

/** The part of `z` that is the same for any input, since a head's weights on its values sum to 1. */
function constantValues(model: LocalModel, block: number, width: number): Float32Array {
  const weights = (name: string) => model.weights(`blocks.${block}.${name}`);
  const {
    shape: [count, size],
    data: bias,
  } = weights("attn.b_V");
  if (model.config.norm === "layer") {
    const [shift, values] = [weights("ln1.b").data, weights("attn.W_V").data];
    for (let row = 0; row < count * shift.length; row++)
      addScaled(
        rowOf(bias, Math.floor(row / shift.length), size),
        rowOf(values, row, size),
        shift[row % shift.length],
      );
  }
  const sharing = width / bias.length;
  return Float32Array.from(
    { length: width },
    (_, i) => bias[Math.floor(i / size / sharing) * size + (i % size)],
  );
}

/** Where the heads are read: after whatever steers them. A change to their sum belongs to no head. */
function headsHook(steer: readonly Intervention[]): "attn.hook_z" | "attn.hook_result" {
  const at = (place: string) => steer.filter((one) => "hook" in one && one.hook.endsWith(`.${place}`));
  const merged = at("hook_attn_out").find(({ kind = "add" }) => kind !== "add");
  if (merged) {
    throw new UsageError(
      `attribute cannot share "${merged.kind}" at hook_attn_out among the heads, which are summed by then. ` +
        "Intervene at attn.hook_z or attn.hook_result.",
    );
  }
  return at("attn.hook_result").length ? "attn.hook_result" : "attn.hook_z";
}

/** What each of a block's heads adds along `direction`, and what the block's attention adds whatever the input. */
function attentionParts(
  model: LocalModel,
  block: number,
  hook: string,
  seen: Float32Array,
  direction: Float32Array,
) {
  const weights = (name: string) => model.weights(`blocks.${block}.${name}`);
  const {
    shape: [heads, size, width],
    data: projection,
  } = weights("attn.W_O");
  const constant = headResults(constantValues(model, block, heads * size), projection, heads);
  const bias = weights("attn.b_O").data;
  for (const head of range(0, heads)) addScaled(bias, rowOf(constant, head, width), 1);
  const written = hook === "attn.hook_z" ? headResults(seen, projection, heads) : seen;
  const all = written.map((x, i) => x - constant[i]);
  const results = range(0, heads).map((head) => rowOf(all, head, width));
  if (model.config.postNorms) {
    const sum = bias.slice();
    for (const result of results) addScaled(sum, result, 1);
    const [gain, scale] = [weights("ln1_post.w").data, scaleOf(sum, model.config)];
    direction = direction.map((x, i) => (x * gain[i]) / scale);
  }
  return { heads: results.map((result) => dot(result, direction)), bias: dot(bias, direction) };
}

/**
 * Splits the next token's logit difference among the embedding, each head, each MLP and the biases, by what each
 * writes straight into the final stream. Rounded weights, a cap on the logits or steering add a part for the rest.
 *
 * @example
 * ```ts
 * import { attribute, loadModel } from "affect-lab";
 *
 * const model = await loadModel("openai-community/gpt2", { precision: "f32" });
 * const prompt = { text: "When Mary and John went to the store, John gave a drink to" };
 * const { parts } = await attribute(model, { prompt, answer: " Mary", against: " John" });
 * console.log(parts.toSorted((a, b) => b.value - a.value)[0].name); // L9H6
 * ```
 */
export async function attribute(model: Model, options: z.input<typeof optionsSchema>): Promise<Attribution> {
  const local = asLocal(model, "attribute");
  const { prompt, answer, against, ...request } = parseOptions("attribute", optionsSchema, options);
  const metric = logitDifference(local, answer, against);
  const { shape, precision } = local.info;
  const blocks = range(0, shape.blocks);
  const final = `blocks.${shape.blocks - 1}.hook_resid_post`;
  const steer = [request.steer ?? []].flat();
  const headsAt = headsHook(steer);
  const inner = blocks.flatMap((block) => [`blocks.${block}.${headsAt}`, `blocks.${block}.hook_mlp_out`]);
  const hooks = ["hook_embed", ...inner, final, "logits"];
  const { from, activations } = await local.capture(prompt, { ...request, hooks, pool: "last" });

  const read = readOut(local, metric.ids, activations[final].data);
  const along = (x: Float32Array) => dot(x, read.direction);
  const parts: AttributionPart[] = [{ name: "embed", value: along(activations.hook_embed.data) }];
  if (local.config.learnedPositions)
    parts.push({ name: "pos_embed", value: along(rowOf(local.weights("W_pos").data, from, shape.width)) });
  let { bias } = read;
  for (const block of blocks) {
    // Reading the weights holds the thread, so an interrupt is let in between blocks.
    await pause(request.signal);
    const [heads, mlp] = inner.slice(2 * block).map((hook) => activations[hook].data);
    const attention = attentionParts(local, block, headsAt, heads, read.direction);
    parts.push(...attention.heads.map((value, head) => ({ name: `L${block}H${head}`, value, block, head })), {
      name: `${block}_mlp_out`,
      value: along(mlp),
      block,
    });
    bias += attention.bias;
    request.onProgress?.({ task: "Attribution", done: block + 1, total: blocks.length, unit: "blocks" });
  }
  parts.push({ name: "bias", value: bias });

  const total = metric.of(activations.logits.data);
  const causes = [
    steer.length && "steering",
    local.config.logitCap && "logit cap",
    precision !== "f32" && "rounding",
  ].filter(Boolean);
  if (causes.length)
    parts.push({ name: causes.join(" and "), value: parts.reduce((rest, { value }) => rest - value, total) });
  return { metric: metric.name, total, parts };
}

/** What a feature does: to the next token directly, and to whole replies. */
import { range } from "../../formats/values";
import type { Model } from "../../model/types";
import { addScaled, norm, rowOf, unit } from "../../model/vectors";
import { mean } from "../../stats/describe";
import { asLocal } from "../circuits/answer";
import { repliesUnder } from "../dials/swing";
import { textsOf, unembed } from "../lens";
import type { Dashboard, SteeredReply } from "./types";

export interface Placed {
  hook: string;
  direction: Float32Array;
}

/** For each place in a block that writes to the residual stream: where its output appears, and the stream after it. */
const WRITES: Record<string, [output: string, stream: string]> = {
  "attn.hook_z": ["hook_attn_out", "hook_resid_mid"],
  "attn.hook_result": ["hook_attn_out", "hook_resid_mid"],
  hook_attn_out: ["hook_attn_out", "hook_resid_mid"],
  "mlp.hook_post": ["hook_mlp_out", "hook_resid_post"],
  hook_mlp_out: ["hook_mlp_out", "hook_resid_post"],
};

/** An expert's neuron writes only on the tokens that are routed to it, so several are tried. */
const ROUTED_TOKENS = 48;

const isStream = (hook: string): boolean => /(^hook_embed|\.hook_resid_\w+)$/.test(hook);
const negated = (vector: Float32Array) => vector.map((value) => -value);
/** Half the difference between what a vector and its opposite give, in which any bias cancels. */
const oddPart = ([plus, minus]: Float32Array[]) => plus.map((value, i) => (value - minus[i]) / 2);

/** A direction as it reaches the residual stream. One that feeds attention or an MLP stays where it is. */
export async function inStream(
  model: Model,
  { hook, direction }: Placed,
  signal?: AbortSignal,
): Promise<Placed> {
  const [, block, place] = /^(blocks\.\d+\.)(.+)$/.exec(hook) ?? [];
  if (!Object.hasOwn(WRITES, place)) return { hook, direction };
  const [output, stream] = WRITES[place].map((name) => block + name);
  const { vocabulary } = model.info.shape!;
  const ids = range(0, ROUTED_TOKENS).map((i) => Math.floor(((i + 0.5) * vocabulary) / ROUTED_TOKENS));
  // The model itself multiplies, so that its adapter and any norm after the projection count.
  async function written(data: Float32Array): Promise<Float32Array> {
    const steer = { kind: "patch" as const, hook, values: { shape: [data.length], data } };
    const { shape, data: rows } = (await model.capture({ ids }, { hooks: [output], steer, signal }))
      .activations[output];
    const total = new Float32Array(shape[1]);
    for (const row of ids.keys()) addScaled(total, rowOf(rows, row, shape[1]), 1);
    return total;
  }
  return {
    hook: stream,
    direction: oddPart(await Promise.all([direction, negated(direction)].map(written))),
  };
}

/** The `count` tokens at each end of the logit lens on a direction. */
export async function tokenEffects(
  model: Model,
  { hook, direction }: Placed,
  count: number,
  signal?: AbortSignal,
): Promise<Pick<Dashboard, "raised" | "lowered">> {
  if (!isStream(hook) || !norm(direction)) return { raised: [], lowered: [] };
  // Long enough that the final norm's epsilon does not count.
  const state = unit(direction).map((value) => value * Math.sqrt(direction.length));
  const logits = oddPart(await unembed(model, [state, negated(state)], signal));
  const centre = mean(Array.from(logits));
  const order = [...logits.keys()].sort((a, b) => logits[b] - logits[a]);
  const [most, least] = [order.slice(0, count), order.slice(-count).reverse()];
  const texts = textsOf(asLocal(model, "featureDashboard"), [...most, ...least], 0);
  const effect = (id: number) => ({ id, token: texts.get(id)!, logit: logits[id] - centre });
  return { raised: most.map(effect), lowered: least.map(effect) };
}

/** Replies to each prompt at each strength. A prompt's replies share a seed. */
export async function steeredReplies(
  model: Model,
  { hook, direction }: Placed,
  { prompts, strengths, plain }: { prompts: readonly string[]; strengths: readonly number[]; plain: boolean },
  signal?: AbortSignal,
): Promise<SteeredReply[]> {
  if (!prompts.length || !norm(direction)) return [];
  const replies = await repliesUnder(
    model,
    strengths.map((strength) => [{ hook, direction, strength, relative: true, positions: "reply" }]),
    prompts.map((text) => ({ id: text, prompt: plain ? { text } : text })),
    { signal, task: "Steering replies" },
  );
  return prompts.flatMap((prompt, i) =>
    strengths.map((strength, setting) => {
      const { text, loss } = replies[setting][i];
      return { prompt, strength, text, perplexity: loss === null ? null : Math.exp(loss) };
    }),
  );
}

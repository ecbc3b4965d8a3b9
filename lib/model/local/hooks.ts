import { UsageError } from "../../formats/errors";
import { suggestion } from "../../formats/options";
import { type Architecture, attentionBlocks } from "./families/architecture";
import { cutAfter, type Stage, STAGES_PER_BLOCK } from "./stages";

/** Where a hook's values lie in a row of the branch: `count` runs of `size`, each `stride` after the last. */
export interface Pieces {
  start: number;
  size: number;
  stride: number;
  count: number;
  /** The row begins with each run's place in the hook, which is its expert's number. */
  routed?: boolean;
}

/**
 * A place in the forward pass. After `cut` stages, `branch` is what the last stage made and `stream` is
 * the residual stream with that branch added. `result` is the branch, split by the head that made it.
 */
export interface Site {
  cut: number;
  part: "branch" | "stream" | "pattern" | "result";
  width: number;
  /** Set if the heads' vectors lie side by side here. */
  heads?: number;
  /** Set if the hook is only some of the branch. */
  pieces?: Pieces;
  /** A longer state here is an attention sink. `measureSinks` sets it. */
  sinkLength?: number;
}

/** Equal for the same place. */
export const siteKey = ({ cut, part, pieces }: Site): string => `${cut} ${part} ${pieces?.start}`;

/** Where each head's query, key or value lies among the outputs of a block's first projection. */
export function headPieces(model: Architecture, block: number, role: "q" | "k" | "v"): Pieces {
  const { heads, kvHeads, headWidth, recurrence, gatedAttention } = model;
  const sizes = model.blocks[block].recurrent
    ? recurrence!
    : { keyHeads: kvHeads, valueHeads: kvHeads, keyWidth: headWidth, valueWidth: headWidth };
  const keys = { size: sizes.keyWidth, stride: sizes.keyWidth, count: sizes.keyHeads };
  const queries = model.blocks[block].recurrent
    ? keys
    : { size: headWidth, stride: (gatedAttention ? 2 : 1) * headWidth, count: heads };
  const afterQueries = queries.stride * queries.count;
  if (role === "q") return { start: 0, ...queries };
  if (role === "k") return { start: afterQueries, ...keys };
  const start = afterQueries + keys.stride * keys.count;
  return { start, size: sizes.valueWidth, stride: sizes.valueWidth, count: sizes.valueHeads };
}

type Shape = Omit<Site, "cut">;
type ShapeOf = (model: Architecture, block: number) => Shape;

const whole =
  (part: Site["part"]): ShapeOf =>
  ({ width }) => ({ part, width });

const projected =
  (role: "q" | "k" | "v"): ShapeOf =>
  (model, block) => {
    const pieces = headPieces(model, block, role);
    return { part: "branch", width: pieces.count * pieces.size, heads: pieces.count, pieces };
  };

function mixed(model: Architecture, block: number): Shape {
  const { recurrent, attentionOut } = model.blocks[block];
  const heads = recurrent ? model.recurrence!.valueHeads : model.heads;
  return { part: "branch", width: attentionOut.inputs, heads };
}

function pattern(model: Architecture, block: number): Shape {
  if (!model.blocks[block].recurrent) return { ...mixed(model, block), part: "pattern" };
  throw new UsageError(
    `Block ${block} is a linear-attention layer, which has no attention pattern. ` +
      `The blocks with full attention are ${attentionBlocks(model).join(", ")}.`,
  );
}

function result(model: Architecture, block: number): Shape {
  const { heads } = mixed(model, block);
  return { part: "result", width: heads! * model.width, heads };
}

/** Each MLP that ran gave `halves` vectors of its neurons' number, of which this is one. */
function neurons(model: Architecture, block: number, half: number, halves: number): Shape {
  const { mlps, router } = model.blocks[block];
  const size = mlps[0].down.inputs;
  const start = half * size + 2 * (router?.active ?? 0);
  const pieces = { start, size, stride: halves * size, count: router?.active ?? 1, routed: !!router };
  return { part: "branch", width: mlps.length * size, pieces };
}

function gatedValues(model: Architecture, block: number): Shape {
  if (model.mlp !== "gelu") return neurons(model, block, 1, 2);
  throw new UsageError("This model's MLP has no gate, and so no mlp.hook_pre_linear. Use mlp.hook_pre.");
}

/** By name: the stage that the hook follows, and what lies there. */
const PLACES: Record<string, [Stage | undefined, ShapeOf]> = {
  hook_resid_pre: [undefined, whole("stream")],
  "attn.hook_q": ["qkv", projected("q")],
  "attn.hook_k": ["qkv", projected("k")],
  "attn.hook_v": ["qkv", projected("v")],
  "attn.hook_pattern": ["mix", pattern],
  "attn.hook_z": ["mix", mixed],
  "attn.hook_result": ["attention-out", result],
  hook_attn_out: ["post-norm", whole("branch")],
  hook_resid_mid: ["post-norm", whole("stream")],
  "mlp.hook_pre": ["up", (model, block) => neurons(model, block, 0, model.mlp === "gelu" ? 1 : 2)],
  "mlp.hook_pre_linear": ["up", gatedValues],
  "mlp.hook_post": ["activate", (model, block) => neurons(model, block, 0, 1)],
  hook_mlp_out: ["down", whole("branch")],
  hook_resid_post: ["down", whole("stream")],
};

/** The names of a block's hooks, in the order of the forward pass. */
export const BLOCK_HOOKS = Object.keys(PLACES);

const EVERY_BLOCK = "blocks.*.";

/** The hooks that an intervention names: one, or with `blocks.*.` that of every block. */
export function hooksOf(hook: string, model: Architecture): string[] {
  if (!hook.startsWith(EVERY_BLOCK)) return [hook];
  return model.blocks.map((_, block) => hook.replace("*", String(block)));
}

/** Finds the site of a TransformerLens hook name. */
export function siteOf(hook: string, model: Architecture): Site {
  // Before the first block, the tokens' embeddings are the branch, and any learned positions the stream.
  if (hook === "hook_embed") return { cut: 0, part: "branch", width: model.width };
  if (hook.startsWith(EVERY_BLOCK))
    throw new UsageError(
      `Only an intervention can name every block, as "${hook}" does. Give a number for *.`,
    );
  const [, number, place] = /^blocks\.(\d+)\.(.+)$/.exec(hook) ?? [];
  if (!place || !Object.hasOwn(PLACES, place)) {
    const meant = BLOCK_HOOKS.find((name) => name.endsWith(`.${place}`)) ?? place;
    throw new UsageError(
      `Unknown hook "${hook}".${place ? suggestion(meant, BLOCK_HOOKS) : ""} ` +
        `Write hook_embed, or blocks.N. and then one of: ${BLOCK_HOOKS.join(", ")}`,
    );
  }
  const block = Number(number);
  if (block >= model.blocks.length) {
    throw new UsageError(`There is no hook "${hook}": this model has blocks 0 to ${model.blocks.length - 1}`);
  }
  const [stage, shapeOf] = PLACES[place];
  return { cut: stage ? cutAfter(block, stage) : block * STAGES_PER_BLOCK, ...shapeOf(model, block) };
}

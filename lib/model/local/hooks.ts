import { UsageError } from "../../formats/errors";
import { type Architecture, attentionBlocks } from "./families/architecture";

/** A block runs in three stages: attention, its output projection, and the MLP. */
export const STAGES_PER_BLOCK = 3;

/**
 * A place in the forward pass. After `cut` stages, `branch` is what the last stage made and `stream` is
 * the residual stream with that branch added.
 */
export interface Site {
  cut: number;
  part: "branch" | "stream" | "pattern";
  width: number;
  /** Set if the heads' results lie side by side here. */
  heads?: number;
  /** A longer state here is an attention sink. `measureSinks` sets it. */
  sinkLength?: number;
}

const PLACES: Record<string, [stage: number, part: Site["part"]]> = {
  hook_resid_pre: [0, "stream"],
  "attn.hook_pattern": [1, "pattern"],
  "attn.hook_z": [1, "branch"],
  hook_attn_out: [2, "branch"],
  hook_resid_mid: [2, "stream"],
  hook_mlp_out: [3, "branch"],
  hook_resid_post: [3, "stream"],
};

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
    throw new UsageError(`Only an intervention can name every block, as "${hook}" does. Give a number for *.`);
  const [, block, place] = /^blocks\.(\d+)\.(.+)$/.exec(hook) ?? [];
  if (!place || !Object.hasOwn(PLACES, place)) {
    const places = Object.keys(PLACES).join(", ");
    throw new UsageError(`Unknown hook "${hook}". Write hook_embed, or blocks.N. and then one of: ${places}`);
  }
  if (Number(block) >= model.blocks.length) {
    throw new UsageError(`There is no hook "${hook}": this model has blocks 0 to ${model.blocks.length - 1}`);
  }
  const [stage, part] = PLACES[place];
  const cut = Number(block) * STAGES_PER_BLOCK + stage;
  if (stage !== 1) return { cut, part, width: model.width };
  const { recurrent, attentionOut } = model.blocks[Number(block)];
  if (recurrent && part === "pattern") {
    throw new UsageError(
      `Block ${block} is a linear-attention layer, which has no attention pattern. ` +
        `The blocks with full attention are ${attentionBlocks(model).join(", ")}.`,
    );
  }
  return {
    cut,
    part,
    width: attentionOut.inputs,
    heads: recurrent ? model.recurrence!.valueHeads : model.heads,
  };
}

/** The number of stages in a whole forward pass. */
export function stageCount(model: Architecture): number {
  return model.blocks.length * STAGES_PER_BLOCK;
}

import { CapabilityError, type Model } from "../model/types";

/** The hook after each block, in order. */
export function blockOutputs({ info }: Model): string[] {
  if (!info.shape)
    throw new CapabilityError("internals", `${info.id} does not give its activations. Use a local model.`);
  return Array.from({ length: info.shape.blocks }, (_, block) => `blocks.${block}.hook_resid_post`);
}

/** The block that a hook belongs to, counted from 0. The embedding comes before them, at -1. */
export function blockOf(hook: string): number {
  return hook === "hook_embed" ? -1 : Number(hook.split(".")[1]);
}

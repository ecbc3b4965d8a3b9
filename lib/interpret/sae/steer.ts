import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { interventionSchema } from "../../model/interventions";
import { checkLatents } from "../../model/latent";
import type { Addition, Intervention } from "../../model/types";
import { norm, rowOf } from "../../model/vectors";
import type { Sae } from "./types";

const optionsSchema = z.strictObject({
  /** Raises the latent by this much, in the units of its dashboard. */
  add: z.number().optional(),
  /** Holds it at this value, whatever it would have been. */
  clamp: z.number().optional(),
  /** Holds it at 0. */
  ablate: z.literal(true).optional(),
  /** "all" by default. */
  positions: interventionSchema.options[0].shape.positions,
});
export type LatentOptions = z.input<typeof optionsSchema>;

/** What raises a latent by `amount`. If the SAE normalises each token, that grows with the token's length. */
function raising(sae: Sae, latent: number, amount: number): Omit<Addition, "hook"> {
  const direction = rowOf(sae.decoder, latent, sae.width).slice();
  if (!sae.normalise) return { direction, strength: amount };
  const length = Math.sqrt(sae.normalise === "layer_norm" ? sae.width - 1 : sae.width);
  return { direction, strength: (amount * norm(direction)) / length, relative: true };
}

/**
 * The interventions that add to one latent of an SAE, clamp it or ablate it, for `steer`.
 *
 * The latent is read afresh at each token, and only its own share of the state changes: the other latents' shares and
 * the SAE's error stay (Templeton et al. 2024). Nothing is taken out of an attention sink, which SAEs are not trained
 * on. With a "layer_norm" SAE, what is added is scaled by the state's length before centring.
 */
export function steerLatent(sae: Sae, latent: number, options: LatentOptions): Intervention[] {
  const { add, clamp, ablate, positions = "all" } = parseOptions("steerLatent", optionsSchema, options);
  if (!sae?.encoder) throw new UsageError("steerLatent takes an SAE, a latent's number, and then options.");
  checkLatents(sae, [latent]);
  if ([add, clamp, ablate].filter((given) => given !== undefined).length !== 1)
    throw new UsageError("Give steerLatent one of { add: 5 }, { clamp: 5 } and { ablate: true }.");
  const site = { hook: sae.source.hook, revision: sae.source.revision, positions };
  const amount = add ?? clamp;
  return [
    ...(add === undefined ? [{ kind: "ablate-latent", ...site, sae, latent } as const] : []),
    ...(amount ? [{ ...site, ...raising(sae, latent, amount) }] : []),
  ];
}

import { z } from "zod";
import { jobOptions, parseOptions } from "../../formats/options";
import { checkLatents } from "../../model/latent";
import type { Capture } from "../../model/types";
import { ordinaryTokens } from "../activations";
import { encode } from "./code";
import { byLatent } from "./sparse";
import type { Sae } from "./types";

export interface LatentExample {
  /** The index of the capture. */
  capture: number;
  /** The latent's strongest value in it. */
  activation: number;
  /** All of the capture's tokens. */
  tokens: string[];
  /** The latent's value on each of them; 0 on sinks and special tokens. */
  activations: number[];
}

export interface LatentExamples {
  latent: number;
  /** Strongest first; empty if the latent never fired. */
  examples: LatentExample[];
}

/** The strongest `count` of the examples. Of texts that are the same up to their peak, one is enough. */
function strongest(examples: LatentExample[], count: number): LatentExample[] {
  const byOpening = new Map<string, LatentExample>();
  for (const example of examples.sort((a, b) => Math.abs(b.activation) - Math.abs(a.activation))) {
    if (byOpening.size === count) break;
    const opening = example.tokens.slice(0, example.activations.indexOf(example.activation) + 1).join("");
    if (!byOpening.has(opening)) byOpening.set(opening, example);
  }
  return [...byOpening.values()];
}

const optionsSchema = z.strictObject({ count: z.int().positive().default(5), ...jobOptions });

/** For each latent, the `count` captures (5 by default) in which it fires most strongly. */
export async function topExamples(
  sae: Sae,
  captures: readonly Capture[],
  latents: readonly number[],
  options?: z.input<typeof optionsSchema>,
): Promise<LatentExamples[]> {
  const { count, ...job } = parseOptions("topExamples", optionsSchema, options);
  checkLatents(sae, latents);
  const { activations, origins } = ordinaryTokens(captures, sae.source.hook);
  const { starts, indices, values } = byLatent(await encode(sae, activations, job), sae.latents);
  return latents.map((latent) => {
    const found = new Map<number, LatentExample>();
    for (let i = starts[latent]; i < starts[latent + 1]; i++) {
      const { capture, token } = origins[indices[i]];
      const { tokens } = captures[capture];
      const example = found.get(capture) ?? {
        capture,
        activation: 0,
        tokens,
        activations: tokens.map(() => 0),
      };
      example.activations[token] = values[i];
      if (Math.abs(values[i]) > Math.abs(example.activation)) example.activation = values[i];
      found.set(capture, example);
    }
    return { latent, examples: strongest([...found.values()], count) };
  });
}

/** A wrong convention raises no error by itself, so an imported SAE is tried on the model's own activations. */
import type { Tensor } from "../../../formats/tensor";
import { norm, rowOf } from "../../../model/vectors";
import { mean } from "../../../stats/describe";
import { measureReconstruction } from "../evaluate";
import type { Sae, SaeInput } from "../types";

export interface SaeCheck {
  explainedVariance: number;
  l0: number;
  tokens: number;
}

/** A sound SAE explains more than this, and has fewer latents firing than this share of its width. */
const SOUND = { explainedVariance: 0.6, l0Share: 1 / 3 };
/** Another convention is the likelier one if it explains this much more. */
const CLEARLY_BETTER = 0.05;

export async function check(sae: Sae, activations: Tensor, signal?: AbortSignal): Promise<SaeCheck> {
  const { explainedVariance, l0, tokens } = (await measureReconstruction(sae, activations, signal)).quality;
  return { explainedVariance, l0, tokens };
}

/** The same SAE for activations that it expects multiplied by `scale`. */
export function withScale(sae: Sae, scale: number): Sae {
  const times = (values: Float32Array, factor: number) => values.map((value) => value * factor);
  const { encoder, decoder, decoderBias } = sae;
  return {
    ...sae,
    encoder: times(encoder, scale),
    decoder: times(decoder, 1 / scale),
    decoderBias: times(decoderBias, 1 / scale),
  };
}

/** SAELens's `expected_average_only_in`: the factor that brings the mean length to √width. */
export function estimateScale({ shape: [tokens, width], data }: Tensor): number {
  return (
    Math.sqrt(width) / mean(Array.from({ length: tokens }, (_, token) => norm(rowOf(data, token, width))))
  );
}

/** What is wrong with how an SAE rebuilds the activations, each as the end of a sentence about it. */
export async function doubtsAbout(
  sae: Sae,
  activations: Tensor,
  { explainedVariance, l0 }: SaeCheck,
  { alternatives, signal }: { alternatives: SaeInput[]; signal?: AbortSignal },
): Promise<string[]> {
  const doubts: string[] = [];
  if (!(explainedVariance >= SOUND.explainedVariance)) {
    doubts.push(`rebuilds them poorly, with an explained variance of ${explainedVariance.toFixed(2)}`);
  }
  if (l0 > SOUND.l0Share * sae.width) doubts.push(`is not sparse: ${Math.round(l0)} latents fire on a token`);
  for (const change of alternatives) {
    const other = (await check({ ...sae, ...change }, activations, signal)).explainedVariance;
    if (other > Math.max(explainedVariance + CLEARLY_BETTER, 0)) {
      const [[option, value]] = Object.entries(change);
      doubts.push(`would explain ${other.toFixed(2)} with the option { ${option}: ${value} }`);
    }
  }
  return doubts;
}

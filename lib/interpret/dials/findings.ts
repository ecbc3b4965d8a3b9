/** From captured pairs and an SAE to one dimension's directions, and to the controls for its latents. */
import type { Capture } from "../../model/types";
import { seededRandom, shuffle } from "../../stats/random";
import type { LatentExamples, Sae } from "../sae";
import type { ContrastKind, Sides } from "./contrasts";
import type { Plan } from "./plan";
import { latentDirection, meanDifference, stableLatents } from "./rank";
import type { Dimension, Method, RankedLatent } from "./types";

export type CapturedPairs = Record<Dimension, Sides<Capture>[]>;

/** E-STEER's ablation: a dial with half of its latents, or all, replaced by random ones of the same weights. */
export interface LatentControl {
  kind: "half-replaced" | "random-latents";
  /** In the order of the dial's own. */
  latents: number[];
  direction: Float32Array;
}

/** What one kind of contrast gave for one dimension. */
export interface Finding {
  contrast: ContrastKind;
  dimension: Dimension;
  pairs: number;
  latents: RankedLatent[];
  /** The texts on which the first few latents fire most. */
  examples: LatentExamples[];
  /** There is no SAE direction if no latent was stable. */
  directions: Partial<Record<Method, Float32Array>>;
  /** For the written pairs only. */
  controls: LatentControl[];
}

const CONTROL_DRAWS = 4;

/** A dimension's own pairs, and the valence pairs at a negative weight. The weighted sum is a difference of means. */
function weighedPairs(
  captured: CapturedPairs,
  dimension: Dimension,
  unmix?: Plan["unmix"],
): { pairs: Sides<Capture>[]; weights: number[] } {
  const share = dimension === "valence" ? 0 : (unmix?.[dimension] ?? 0);
  const [own, against] = [captured[dimension], share ? captured.valence : []];
  return {
    pairs: [...own, ...against],
    weights: [...own.map(() => 1 / own.length), ...against.map(() => -share / against.length)],
  };
}

export function latentControls(sae: Sae, chosen: readonly RankedLatent[], seed: string): LatentControl[] {
  const used = new Set(chosen.map(({ latent }) => latent));
  const spare = Array.from({ length: sae.latents }, (_, latent) => latent).filter(
    (latent) => !used.has(latent),
  );
  if (!chosen.length || !spare.length) return [];
  return (["half-replaced", "random-latents"] as const).flatMap((kind) =>
    Array.from({ length: CONTROL_DRAWS }, (_, draw) => {
      const random = seededRandom("latent control", seed, kind, draw);
      const others = shuffle(spare, random);
      const places = shuffle([...chosen.keys()], random);
      const replaced = new Set(
        kind === "half-replaced" ? places.slice(0, Math.ceil(places.length / 2)) : places,
      );
      const mixed = chosen.map((one, i) =>
        replaced.has(i) ? { ...one, latent: others[i % others.length] } : one,
      );
      return { kind, latents: mixed.map(({ latent }) => latent), direction: latentDirection(sae, mixed) };
    }),
  );
}

/** Without `kept` and `unmix`, this is the paper's rule: the 50 stable latents that differ most. */
export async function find(
  sae: Sae,
  captured: CapturedPairs,
  dimension: Dimension,
  { kept, unmix }: Partial<Pick<Plan, "kept" | "unmix">> = {},
): Promise<Pick<Finding, "dimension" | "pairs" | "latents" | "directions">> {
  const { pairs, weights } = weighedPairs(captured, dimension, unmix);
  const latents = await stableLatents(sae, pairs, kept, weights);
  const directions: Finding["directions"] = {
    "mean-difference": meanDifference(pairs, sae.source.hook, weights),
  };
  if (latents.length) directions.sae = latentDirection(sae, latents);
  return { dimension, pairs: captured[dimension].length, latents, directions };
}

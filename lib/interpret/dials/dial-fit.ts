/** The emotion dials together with every control that E-STEER compares them with. */
import { join } from "node:path";
import { UsageError } from "../../formats/errors";
import type { Addition } from "../../model/types";
import { directionOf, type DialFit, FEATURES_FILE, findingOf } from "./emotion-dials";
import { loadDials, loadFeatures, saveDials, saveFeatures } from "./store";
import type { Dimension } from "./types";

/** "sae" is the dials themselves, and "paper" the 50 latents that emotion labels in a prompt move most. */
export type SteeringMethod =
  "sae" | "paper" | "mean-difference" | "half-replaced" | "random-latents" | "random";

const DIALS_FILE = "dials.safetensors";

export function saveDialFit({ dials, features }: DialFit, folder: string): void {
  saveDials(dials, join(folder, DIALS_FILE));
  saveFeatures(features, join(folder, FEATURES_FILE));
}

export function loadDialFit(folder: string): DialFit {
  return {
    dials: loadDials(join(folder, DIALS_FILE), { allowFailed: true }),
    features: loadFeatures(join(folder, FEATURES_FILE)),
  };
}

function directionFor(
  { dials, features }: DialFit,
  method: Exclude<SteeringMethod, "random">,
  dimension: Dimension,
  draw: number,
): Float32Array {
  if (method === "sae") return dials.directions[dimension];
  if (method === "paper") return directionOf(features, "label-prompt", dimension, "sae");
  if (method === "mean-difference") return directionOf(features, "written", dimension, method);
  const controls = findingOf(features, "written", dimension).controls.filter(({ kind }) => kind === method);
  if (!controls.length) throw new UsageError(`The ${dimension} dial has no ${method} control`);
  return controls[draw % controls.length].direction;
}

/**
 * Steers the reply by one method, at the norm that the dials have at these levels. `draw` numbers a random
 * control. There are four of each kind for the latents, which further numbers go round.
 */
export function steeringOf(
  fitted: DialFit,
  method: SteeringMethod,
  levels: Partial<Record<Dimension, number>>,
  draw = 0,
): Addition[] {
  const { dials } = fitted;
  if (method === "random") return dials.random(levels, draw);
  return (Object.keys(levels) as Dimension[]).flatMap((dimension) =>
    dials
      .at({ [dimension]: levels[dimension] })
      .map((addition) => ({ ...addition, direction: directionFor(fitted, method, dimension, draw) })),
  );
}

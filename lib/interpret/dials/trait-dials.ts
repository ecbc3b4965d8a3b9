import type { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import type { Model } from "../../model/types";
import { blockOutputs } from "../blocks";
import { captureContrasts, writtenContrast } from "./contrasts";
import type { Dials } from "./dials";
import { checkModel, fitSchema, hookFor, saeSchema, withStrength, working } from "./fit";
import { latentDirection, meanDifference, rankLatents } from "./rank";
import { type ContrastPair, readPairs } from "./stimuli";
import type { DialsData, RankedLatent } from "./types";

const optionsSchema = fitSchema.extend({
  /** Builds each dial from this SAE's stable latents, at its hook. Without one, the mean difference is used. */
  sae: saeSchema.optional(),
});
export type TraitDialOptions = z.input<typeof optionsSchema>;

/** On the default model, steering here moves tone further than at the middle, for the same fluency. */
function defaultHook(model: Model): string {
  const outputs = blockOutputs(model);
  return outputs[Math.floor(0.75 * outputs.length)];
}

/** A dial for each trait, from its contrast pairs or the path of a table of them. */
export async function traitDials<Name extends string>(
  model: Model,
  traits: Record<Name, readonly ContrastPair[] | string>,
  fitting?: TraitDialOptions,
): Promise<Dials<Name>> {
  const options = parseOptions("traitDials", optionsSchema, fitting);
  checkModel("traitDials", model);
  const { sae, onProgress, signal } = options;
  const hook = hookFor(model, options, sae) ?? defaultHook(model);
  if (typeof traits !== "object" || Array.isArray(traits) || !Object.keys(traits).length) {
    throw new UsageError('Name each trait, as in { formality: pairs } or { formality: "pairs.csv" }');
  }

  const directions = {} as Record<Name, Float32Array>;
  const latents = {} as Record<Name, RankedLatent[]>;
  for (const name of Object.keys(traits) as Name[]) {
    const given: readonly ContrastPair[] | string = traits[name];
    const pairs = typeof given === "string" ? await readPairs(given) : given;
    if (!pairs.length) throw new UsageError(`There are no pairs for ${name}`);
    const job = { onProgress, signal, task: `Capturing the pairs for ${name}` };
    const captured = await captureContrasts(model, pairs.map(writtenContrast), [hook], job);
    if (sae) {
      latents[name] = await rankLatents(sae, captured);
      if (!latents[name].length)
        throw new Error(`No latent is stable over the pairs for ${name}. Try more pairs.`);
    }
    directions[name] = sae ? latentDirection(sae, latents[name]) : meanDifference(captured, hook);
  }
  const source = { model: model.info.id, revision: model.info.revision, hook };
  const how: Pick<DialsData<Name>, "method" | "latents"> = sae
    ? { method: "sae", latents }
    : { method: "mean-difference" };
  return working(await withStrength(model, { source, directions, ...how }, options), options);
}

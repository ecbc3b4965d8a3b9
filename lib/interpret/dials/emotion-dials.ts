import { rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { createFolderAtomic } from "../../formats/atomic";
import { parseOptions } from "../../formats/options";
import type { Model } from "../../model/types";
import { hashSae, loadSae, type Sae, saveSae } from "../sae";
import { calibrate } from "./calibrate";
import { CHECK_PROMPTS, checkDials } from "./check";
import { type ContrastKind, CONTRASTS } from "./contrasts";
import { byDimension, type Dials, makeDials } from "./dials";
import { type EmotionFeatures, fitEmotionFeatures, type Recipe } from "./emotion-features";
import type { Finding } from "./findings";
import {
  cached,
  checkModel,
  fitName,
  fitSchema,
  fittedOn,
  hookFor,
  saeSchema,
  storedDials,
  working,
} from "./fit";
import { planFor } from "./plan";
import { emotionLabels, type StimulusFiles, type TonePrompt, tonePrompts, writtenPairs } from "./stimuli";
import { loadFeatures, saveFeatures } from "./store";
import { withReader } from "./swing";
import { type Dimension, type Method, METHODS } from "./types";

const count = z.int().positive();

const featureSchema = fitSchema.omit({ strength: true, allowFailed: true }).extend({
  /**
   * An SAE to use, such as an imported one, or how to train one. By default `{ latents: 1024, k: 32, epochs:
   * 5 }`.
   */
  sae: z.union([saeSchema, z.strictObject({ latents: count, k: count, epochs: count }).partial()]).optional(),
  /** The same seed trains the same SAE. */
  seed: z.number().optional(),
});
export type FeatureOptions = z.input<typeof featureSchema>;

const dialSchema = fitSchema.extend({
  ...featureSchema.shape,
  /** "sae" by default. */
  method: z.enum(METHODS).optional(),
  /**
   * "written" by default. Its pairs are two model-written replies to one prompt. "label-prompt" is E-STEER's:
   * one task after "You feel happy." and "You feel sad."
   */
  contrast: z.enum(CONTRASTS).optional(),
});
export type EmotionDialOptions = z.input<typeof dialSchema>;

export const FEATURES_FILE = "features.safetensors";
const HELD_OUT_PROMPTS = 16;

const givenSae = ({ sae }: FeatureOptions): Sae | undefined => (sae && "encoder" in sae ? sae : undefined);

/** An SAE that was imported or trained on an adapted model is that model's own, whatever else it reuses. */
const ownerOf = (model: Model, options: FeatureOptions): Model =>
  givenSae(options)?.source.revision === model.info.revision ? model : fittedOn(model);

export async function recipeFor(model: Model, options: FeatureOptions = {}): Promise<Recipe> {
  const { stimuli, seed = 0 } = options;
  const given = givenSae(options);
  const plan = planFor(model.info.revision);
  const sizes: Partial<Recipe["sae"]> = given ? { ...given, epochs: 0 } : { ...options.sae };
  const { latents = plan.sae.latents, k = plan.sae.k, epochs = plan.sae.epochs } = sizes;
  return {
    hook: hookFor(model, options, given) ?? plan.hook,
    kept: plan.kept,
    // How much valence the other pairs carry is a fact about our own stimuli.
    unmix: stimuli?.pairs ? { arousal: 0, dominance: 0 } : plan.unmix,
    seed,
    sae: { latents, k, epochs },
    givenSae: given && hashSae(given),
    pairs: await writtenPairs(stimuli),
    labels: await emotionLabels(stimuli),
    tasks: await tonePrompts("fit", stimuli),
    heldOut: (await tonePrompts("pilot", stimuli)).slice(0, HELD_OUT_PROMPTS),
  };
}

const featuresIn = (folder: string): EmotionFeatures => loadFeatures(join(folder, FEATURES_FILE));

async function storedFeatures<T>(
  model: Model,
  options: FeatureOptions & { shipped: boolean },
  read: (folder: string) => T | Promise<T>,
): Promise<T> {
  const { onProgress, signal } = options;
  const [recipe, given] = [await recipeFor(model, options), givenSae(options)];
  return cached(fitName(model, "features", recipe), options, read, async (folder) => {
    const { sae, features } = await fitEmotionFeatures(model, recipe, { onProgress, signal }, given);
    rmSync(folder, { recursive: true, force: true });
    await createFolderAtomic(folder, async (draft) => {
      if (!given) await saveSae(sae, join(draft, "sae"), { evaluation: features.evaluation });
      saveFeatures(features, join(draft, FEATURES_FILE));
    });
  });
}

/**
 * Trains an SAE on the model and ranks its latents for valence, arousal and dominance. Cached.
 *
 * The SAE behind the shipped dials is not shipped, so the first call fits afresh at the same block, and its
 * latents may differ from theirs. `findings` has each ranking, and `screening` the blocks that were tried.
 */
export async function emotionFeatures(
  model: Model,
  given?: FeatureOptions,
): Promise<EmotionFeatures & { sae: Sae }> {
  const options = parseOptions("emotionFeatures", featureSchema, given);
  checkModel("emotionFeatures", model);
  // The package has its dials' findings, but not their SAE, which is a hundred times larger.
  return storedFeatures(ownerOf(model, options), { ...options, shipped: false }, async (folder) => ({
    ...featuresIn(folder),
    sae: givenSae(options) ?? (await loadSae(join(folder, "sae"))),
  }));
}

export const findingOf = (
  { findings }: EmotionFeatures,
  contrast: ContrastKind,
  dimension: Dimension,
): Finding => findings.find((finding) => finding.contrast === contrast && finding.dimension === dimension)!;

export function directionOf(
  features: EmotionFeatures,
  contrast: ContrastKind,
  dimension: Dimension,
  method: Method,
): Float32Array {
  const direction = findingOf(features, contrast, dimension).directions[method];
  if (direction) return direction;
  throw new Error(
    `No latent at ${features.source.hook} is stable over the ${contrast} pairs for ${dimension}. ` +
      'Try more pairs, another hook, or the method "mean-difference".',
  );
}

export async function calibrationPrompts({ info }: Model, stimuli?: StimulusFiles): Promise<TonePrompt[]> {
  return (await tonePrompts("pilot", stimuli)).slice(0, planFor(info.revision).prompts);
}

export interface DialFit {
  dials: Dials<Dimension>;
  features: EmotionFeatures;
}

async function fitDials(model: Model, options: EmotionDialOptions): Promise<DialFit> {
  const { method = "sae", contrast = "written", strength, stimuli, onProgress, signal } = options;
  const owner = ownerOf(model, options);
  const features = await storedFeatures(owner, { ...options, shipped: true }, featuresIn);
  const data = {
    source: features.source,
    method,
    directions: byDimension((dimension) => directionOf(features, contrast, dimension, method)),
    latents:
      method === "sae"
        ? byDimension((dimension) => findingOf(features, contrast, dimension).latents)
        : undefined,
  };

  if (strength !== undefined)
    return { dials: makeDials({ ...data, strengths: byDimension(() => strength) }), features };

  const job = { onProgress, signal };
  const prompts = await calibrationPrompts(owner, stimuli);
  const dials = await storedDials(fitName(owner, "dials", [data, prompts]), options, async () => {
    const calibrated = { ...data, ...(await calibrate(owner, data, prompts, job)) };
    // From the other end, so that the prompts which chose the block do not also judge it.
    const others = (await tonePrompts("pilot", stimuli)).slice(-CHECK_PROMPTS);
    const checked = await withReader(job, (gauge) => checkDials(owner, gauge, calibrated, others, job));
    return { ...calibrated, ...checked };
  });
  return { dials, features };
}

/** For studies: the dials with their findings. A dial that failed its check can be turned, so report `failures`. */
export async function dialFit(model: Model, given?: EmotionDialOptions): Promise<DialFit> {
  const options = { ...parseOptions("emotionDials", dialSchema, given), allowFailed: true };
  const { dials, features } = await fitDials(model, options);
  return { dials: working(dials, options), features };
}

/**
 * Dials for valence, arousal and dominance. The package has those of the default model, Granite 3.3 2B and
 * SmolLM3. For any other, the first call chooses a block and takes minutes, and later ones are cached. A dial that
 * fails its `check` cannot be turned.
 *
 * The block is chosen at 35%, 50%, 62% or 75% of the depth, on 8 pilot prompts: that whose fluent swings come
 * nearest to 2, 1.5 and 1 SD. The check steers 12 other prompts with each dial and four random directions.
 * Giving `hook` skips the first, and `strength` skips the calibration and the check. The model needs a chat
 * template.
 *
 * A fit is stored under a hash of the model's revision, the options, the stimuli and the method's version,
 * and serves every precision and device. No fit replaces the shipped dials: keep those of `refit` with
 * `saveDials`.
 *
 * @example
 * ```ts
 * import { emotionDials, loadModel } from "affect-lab";
 *
 * const dials = await emotionDials(await loadModel());
 * console.log(Object.keys(dials.directions).sort().join(", ")); // arousal, dominance, valence
 * ```
 */
export async function emotionDials(model: Model, given?: EmotionDialOptions): Promise<Dials<Dimension>> {
  const options = parseOptions("emotionDials", dialSchema, given);
  checkModel("emotionDials", model);
  return working((await fitDials(model, options)).dials, options);
}

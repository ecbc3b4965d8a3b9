import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { callback, parseOptions } from "../../formats/options";
import { warn } from "../../formats/progress";
import { isRecord } from "../../formats/values";
import type { Capture, Model } from "../../model/types";
import { blockOutputs } from "../blocks";
import { hashSae, type Sae } from "../sae";
import { calibrate } from "./calibrate";
import { CHECK_PROMPTS, checkDials } from "./check";
import { candidateHooks, chooseBlock } from "./choose-block";
import type { Contrast } from "./contrasts";
import { type Dials, makeDials, mapValues } from "./dials";
import { captureExamples, type Examples, FEWEST_EXAMPLES, formSchema } from "./examples";
import { holdOut, readExamples, type Texts } from "./examples";
import { checkModel, fitName, fitSchema, hookFor, saeSchema, storedDials, working } from "./fit";
import { latentDirection, meanDifference, stableLatents } from "./rank";
import type { TrialPrompt } from "./swing";
import { asTrialPrompts, type Measure, traitGauge, trialPrompts } from "./trait-gauge";
import type { DialsData, RankedLatent } from "./types";

const optionsSchema = fitSchema.extend({
  /** What the examples are: "replies" (the default), "prompts", or "text" for a model with no chat template. */
  as: formSchema,
  /** Scores a reply for a trait. By default the unsteered model does, by its likeness to held-out examples. */
  measure: callback<Measure>().optional(),
  /** The prompts on which the dials are tried, which as "text" are continued. The last of them, up to half, are kept for the check. */
  prompts: z.array(z.string().min(1)).min(2).readonly().optional(),
  /** Builds each dial from this SAE's stable latents, at its hook. Without one, the mean difference is used. */
  sae: saeSchema.optional(),
});
export type TraitDialOptions = z.input<typeof optionsSchema>;
type Options = z.output<typeof optionsSchema>;

const CALIBRATION_PROMPTS = 12;

/** On the default model, steering here moves tone further than at the middle, for the same fluency. */
function defaultHook(model: Model): string {
  const outputs = blockOutputs(model);
  return outputs[Math.floor(0.75 * outputs.length)];
}

async function captureTraits<Name extends string>(
  model: Model,
  traits: Record<Name, Texts>,
  hooks: readonly string[],
  { as: form, onProgress, signal }: Options,
): Promise<Record<Name, Contrast<Capture>>> {
  const captured = {} as Record<Name, Contrast<Capture>>;
  for (const name of Object.keys(traits) as Name[]) {
    const job = { onProgress, signal, task: `Capturing the examples of ${name}` };
    captured[name] = await captureExamples(model, traits[name], { form, hooks, ...job });
  }
  return captured;
}

async function directionsAt<Name extends string>(
  { info }: Model,
  hook: string,
  captured: Record<Name, Contrast<Capture>>,
  sae?: Sae,
): Promise<Omit<DialsData<Name>, "strengths">> {
  const source = { model: info.id, revision: info.revision, hook };
  if (!sae) {
    const directions = mapValues(captured, (contrast) => meanDifference(contrast, hook));
    return { source, method: "mean-difference", directions };
  }
  const latents = {} as Record<Name, RankedLatent[]>;
  for (const name of Object.keys(captured) as Name[]) {
    latents[name] = await stableLatents(sae, captured[name]);
    if (!latents[name].length) throw new Error(`No latent is stable over the examples of ${name}. Try more.`);
  }
  return {
    source,
    method: "sae",
    latents,
    directions: mapValues(latents, (own) => latentDirection(sae, own)),
  };
}

/** The emotion dials' three steps, with a gauge of the traits in the reader's place. Without `heldOut`, only the second. */
async function tune<Name extends string>(
  model: Model,
  {
    fitted,
    heldOut,
    prompts,
  }: { fitted: Record<Name, Texts>; heldOut?: Record<Name, Texts>; prompts: TrialPrompt[] },
  options: Options,
): Promise<DialsData<Name>> {
  const { as: form, measure, sae, onProgress, signal } = options;
  const job = { onProgress, signal };
  const checking = prompts.slice(-Math.min(CHECK_PROMPTS, Math.ceil(prompts.length / 2)));
  const choosing = prompts.slice(
    0,
    Math.max(1, Math.min(CALIBRATION_PROMPTS, prompts.length - checking.length)),
  );
  const gauge = heldOut && (await traitGauge(model, heldOut, { ...job, form, measure }));

  const given = options.hook ?? sae?.source.hook ?? (gauge ? undefined : defaultHook(model));
  const captured = await captureTraits(model, fitted, given ? [given] : candidateHooks(model), options);
  const { hook, screening } = given
    ? { hook: given, screening: undefined }
    : await chooseBlock(model, gauge!, { captured, prompts: choosing }, job);
  const data = await directionsAt(model, hook, captured, sae);
  const dials = { ...data, screening, ...(await calibrate(model, data, choosing, job)) };
  return { ...dials, ...(gauge && (await checkDials(model, gauge, dials, checking, job))) };
}

/**
 * A dial for each trait, from two lists of texts or from pairs. As for the emotion dials, the block and the strength
 * are chosen by steering, and a dial that does no better than random directions, or breaks the text, cannot be turned.
 *
 * A third of the examples, 24 at most, are held out. The direction is the mean difference of the rest, so it carries
 * every difference that they share: let the sides differ in the trait alone, in equally common words. The held-out
 * ones make the gauge that scores replies. If any trait has fewer than 6 on a side, only strengths are calibrated.
 *
 * Giving `hook` skips the choice of a block, and `strength` skips every trial. A fit is cached, unless it has a `measure`.
 *
 * @example
 * ```ts
 * import { loadModel, traitDials } from "affect-lab";
 *
 * const formality = [
 *   { high: "I regret that I cannot attend.", low: "Sorry, can't make it." },
 *   { high: "Thank you for your assistance.", low: "Cheers for the help." },
 *   { high: "Kindly wait a moment.", low: "Hang on a sec." },
 *   { high: "That is most satisfactory.", low: "That's pretty cool." },
 * ];
 * // With a strength, nothing is tried out or checked.
 * const dials = await traitDials(await loadModel(), { formality }, { strength: 0.3 });
 * console.log(dials.at({ formality: 5 })[0].strength); // 0.15
 * ```
 */
export async function traitDials<Name extends string>(
  model: Model,
  traits: Record<Name, Examples>,
  fitting?: TraitDialOptions,
): Promise<Dials<Name>> {
  const options = parseOptions("traitDials", optionsSchema, fitting);
  checkModel("traitDials", model);
  const { as: form, sae, strength, measure } = options;
  const hook = hookFor(model, options, sae);
  const names = (isRecord(traits) ? Object.keys(traits) : []) as Name[];
  if (!names.length || [...names].sort().join() === "high,low")
    throw new UsageError('Name each trait, as in { formality: { high, low } } or { formality: "pairs.csv" }');
  const texts = {} as Record<Name, Texts>;
  for (const name of names) texts[name] = await readExamples(name, traits[name], form, options);

  if (strength !== undefined) {
    if (measure || options.prompts)
      throw new UsageError(
        "With a strength the dials are not tried out, so measure and prompts have no use.",
      );
    const at = hook ?? defaultHook(model);
    const data = await directionsAt(model, at, await captureTraits(model, texts, [at], options), sae);
    return makeDials({ ...data, strengths: mapValues(texts, () => strength) });
  }

  const splits = mapValues(texts, holdOut);
  const few = names.find((name) => !splits[name]);
  const lack = `${few} has fewer than ${FEWEST_EXAMPLES} different examples on a side, so none can be held out`;
  if (few && measure) throw new UsageError(`${lack}, and measure has no use. Give it more.`);
  if (few) warn(options, `${lack}: the block is not chosen, and no dial's effect is checked.`);
  const held = few ? undefined : mapValues(splits, (split) => split!);
  const plan = {
    fitted: held ? mapValues(held, ({ fitted }) => fitted) : texts,
    heldOut: held && mapValues(held, ({ heldOut }) => heldOut),
    prompts: options.prompts
      ? asTrialPrompts(options.prompts, form)
      : await trialPrompts(held ? Object.values(held) : [], options),
  };
  const fit = () => tune(model, plan, options);
  // Nothing tells whether a function is still the one that a stored fit was measured with.
  if (measure) return working(makeDials(await fit(), options.allowFailed), options);
  const name = fitName(model, "dials", [plan, form, hook, sae && hashSae(sae)]);
  return working(await storedDials(name, options, fit), options);
}

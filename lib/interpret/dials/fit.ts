/** What emotion dials and a user's own have in common. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { cachePath, packagePath } from "../../formats/paths";
import type { JobOptions } from "../../formats/progress";
import { checkRevision } from "../../model/revision";
import { CapabilityError, type Model } from "../../model/types";
import type { Sae } from "../sae";
import { calibrate, CALIBRATION_PROMPTS } from "./calibrate";
import { type Dials, type DialsData, makeDials } from "./dials";
import { type StimulusFiles, type TonePrompt, tonePrompts } from "./stimuli";
import { loadDials, saveDials } from "./store";

/**
 * Part of every stored fit's name. Whenever the same inputs would now give other dials, raise it and run
 * scripts/ship-dials.mjs.
 */
const FIT_VERSION = 1;

/** On the default model, steering here moves tone about twice as far as at the middle, for the same fluency. */
const DEPTH = 0.75;

export interface FitOptions extends JobOptions {
  /** Where to read and steer; by default, the output of the block three quarters of the way up. */
  hook?: string;
  /** The share of the hidden state's norm that ±10 adds. Calibrated if left out. */
  strength?: number;
  stimuli?: StimulusFiles;
  /** Fits again even if the cache has the result. */
  refit?: boolean;
}

/** Where to read and steer. An SAE that is given decides, and must be this model's. */
export function hookFor({ info }: Model, { hook }: FitOptions, sae?: Sae): string {
  if (!info.shape || !info.capabilities.includes("internals")) {
    throw new CapabilityError(
      "internals",
      `Dials need a model's activations, which ${info.id} does not give`,
    );
  }
  if (!sae) return hook ?? `blocks.${Math.floor(info.shape.blocks * DEPTH)}.hook_resid_post`;
  const { source } = sae;
  checkRevision(info, source.revision, "The SAE");
  if (hook !== undefined && hook !== source.hook)
    throw new UsageError(`The SAE reads ${source.hook}, not ${hook}`);
  return source.hook;
}

/**
 * The model whose fit is wanted. For an adapter that reuses its base's, that is a stand-in for the base: it
 * finds the stored fits, but cannot make one, as the base's weights are not loaded.
 */
export function fittedOn(model: Model): Model {
  const { base, ...info } = model.info;
  if (!base?.reuse) return model;
  const refuse = async (): Promise<never> => {
    throw new UsageError(
      `There is no stored fit of ${base.id} with these options to reuse. Make the same call on it without ` +
        "the adapter first, or load the adapter without reuseBase to fit its own.",
    );
  };
  const { id, revision } = base;
  return { info: { ...info, id, revision }, generate: refuse, score: refuse, capture: refuse, close: refuse };
}

export function checkChoice(name: string, value: string, known: readonly string[]): void {
  if (!known.includes(value))
    throw new UsageError(`${name} should be one of ${known.join(", ")}, not "${value}"`);
}

/** Where a fit lies, under the cache folder and under data/fitted alike. */
export function fitName({ info }: Model, kind: "features" | "dials", inputs: unknown): string {
  return join(kind, hashValue([FIT_VERSION, info.revision, info.precision, inputs]).slice(0, 24));
}

/**
 * Reads a fit from the cache or, if `shipped` allows, from the package. If it is missing or damaged, `fit`
 * stores it at the given path first.
 */
export async function cached<T>(
  name: string,
  { refit, shipped }: { refit?: boolean; shipped?: boolean },
  read: (path: string) => T | Promise<T>,
  fit: (path: string) => Promise<void>,
): Promise<T> {
  const path = cachePath(name);
  const places = shipped ? [path, packagePath("data", "fitted", name)] : [path];
  for (const place of refit ? [] : places.filter((place) => existsSync(place))) {
    try {
      return await read(place);
    } catch (error) {
      process.emitWarning(`Passing over a stored fit that cannot be read: ${messageOf(error)}`);
    }
  }
  await fit(path);
  return read(path);
}

export async function calibrationPrompts(stimuli?: StimulusFiles): Promise<TonePrompt[]> {
  return (await tonePrompts("fit", stimuli)).slice(0, CALIBRATION_PROMPTS);
}

/** Turns directions into dials, at the given strength or at a calibrated one. */
export async function withStrength<Name extends string>(
  model: Model,
  data: Omit<DialsData<Name>, "strength">,
  options: FitOptions,
): Promise<Dials<Name>> {
  const { strength, stimuli, refit, onProgress, signal } = options;
  if (strength !== undefined) {
    if (!(strength > 0 && strength < Infinity))
      throw new UsageError(`strength should be above 0, not ${strength}`);
    return makeDials({ ...data, strength });
  }
  const prompts = await calibrationPrompts(stimuli);
  const dials = await cached(
    fitName(model, "dials", [data, prompts]),
    { refit, shipped: true },
    loadDials<Name>,
    async (path) =>
      saveDials({ ...data, ...(await calibrate(model, data, prompts, { onProgress, signal })) }, path),
  );
  if (!dials.calibration?.some((step) => step.fluent)) {
    process.emitWarning(
      `No strength kept ${model.info.id} fluent at ${data.source.hook}; using ${dials.strength}`,
    );
  }
  return dials;
}

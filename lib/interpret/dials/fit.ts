/** What emotion dials and a user's own have in common. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { cachePath, packagePath } from "../../formats/paths";
import { type JobOptions, warn } from "../../formats/progress";
import { checkRevision } from "../../model/revision";
import { CapabilityError, type Model } from "../../model/types";
import type { Sae } from "../sae";
import { calibrate } from "./calibrate";
import { type Dials, type DialsData, makeDials, mapValues } from "./dials";
import { type StimulusFiles, type TonePrompt, tonePrompts } from "./stimuli";
import { loadDials, saveDials } from "./store";

/**
 * Part of every stored fit's name. Whenever the same inputs would now give other dials, raise it and run
 * scripts/ship-dials.mjs.
 */
const FIT_VERSION = 2;

const CALIBRATION_PROMPTS = 8;

export interface FitOptions extends JobOptions {
  /** Where to read and steer. Emotion dials choose by default; others take the block three quarters of the way up. */
  hook?: string;
  /** The share of the hidden state's norm that ±10 adds, on every dial. Each is calibrated if left out. */
  strength?: number;
  stimuli?: StimulusFiles;
  /** Fits again even if the cache has the result. */
  refit?: boolean;
}

/** Where to read and steer, if the caller has said. An SAE that is given decides, and must be this model's. */
export function hookFor({ info }: Model, { hook }: FitOptions, sae?: Sae): string | undefined {
  if (!info.shape || !info.capabilities.includes("internals")) {
    throw new CapabilityError(
      "internals",
      `Dials need a model's activations, which ${info.id} does not give`,
    );
  }
  if (!sae) return hook;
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

export function checkStrength({ strength }: FitOptions): void {
  if (strength !== undefined && !(strength > 0 && strength < Infinity))
    throw new UsageError(`strength should be above 0, not ${strength}`);
}

export function checkChoice(name: string, value: string, known: readonly string[]): void {
  if (!known.includes(value))
    throw new UsageError(`${name} should be one of ${known.join(", ")}, not "${value}"`);
}

/** Where a fit lies, under the cache folder and under data/fitted alike. One fit serves every precision. */
export function fitName({ info }: Model, kind: "features" | "dials", inputs: unknown): string {
  return join(kind, hashValue([FIT_VERSION, info.revision, inputs]).slice(0, 24));
}

/**
 * Reads a fit from the cache or, if `shipped` allows, from the package. If it is missing or damaged, `fit`
 * stores it at the given path first.
 */
export async function cached<T>(
  name: string,
  { refit, shipped, ...job }: JobOptions & { refit?: boolean; shipped?: boolean },
  read: (path: string) => T | Promise<T>,
  fit: (path: string) => Promise<void>,
): Promise<T> {
  const path = cachePath(name);
  const places = shipped ? [path, packagePath("data", "fitted", name)] : [path];
  for (const place of refit ? [] : places.filter((place) => existsSync(place))) {
    try {
      return await read(place);
    } catch (error) {
      warn(job, `Passing over a stored fit that cannot be read: ${messageOf(error)}`);
    }
  }
  await fit(path);
  return read(path);
}

interface Calibrating<Name extends string> {
  /** The first eight of the pilot split by default. */
  prompts?: readonly TonePrompt[];
  /** Measures the calibrated dials, before they are stored. */
  check?: (dials: DialsData<Name>) => Promise<DialsData<Name>["check"]>;
}

/** Turns directions into dials, at the given strength or at calibrated ones. */
export async function withStrength<Name extends string>(
  model: Model,
  data: Omit<DialsData<Name>, "strengths">,
  options: FitOptions,
  { prompts: given, check }: Calibrating<Name> = {},
): Promise<Dials<Name>> {
  const { strength, stimuli, onProgress, signal } = options;
  if (strength !== undefined)
    return makeDials({ ...data, strengths: mapValues(data.directions, () => strength) });
  const prompts = given ?? (await tonePrompts("pilot", stimuli)).slice(0, CALIBRATION_PROMPTS);
  const name = fitName(model, "dials", [data, prompts]);
  const dials = await cached(name, { ...options, shipped: true }, loadDials<Name>, async (path) => {
    const calibrated = { ...data, ...(await calibrate(model, data, prompts, { onProgress, signal })) };
    saveDials({ ...calibrated, check: await check?.(calibrated) }, path);
  });
  for (const dial of Object.keys(dials.strengths) as Name[]) {
    if (dials.calibration?.[dial].some((step) => step.fluent)) continue;
    warn(
      options,
      `No strength of ${dial} kept ${model.info.id} fluent at ${data.source.hook}; using ${dials.strengths[dial]}`,
    );
  }
  return dials;
}

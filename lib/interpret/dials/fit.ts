/** What emotion dials and a user's own have in common. */
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { messageOf, UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { jobOptions } from "../../formats/options";
import { cachePath, packagePath } from "../../formats/paths";
import { type JobOptions, warn } from "../../formats/progress";
import { checkRevision } from "../../model/revision";
import { CapabilityError, type Model } from "../../model/types";
import type { Sae } from "../sae";
import { ALLOW_FAILED, type Dials } from "./dials";
import { failures } from "./failures";
import { stimuliSchema } from "./stimuli";
import { loadDials, loadSchema, saveDials } from "./store";
import type { DialsData } from "./types";

/**
 * Part of every stored fit's name. Whenever the same inputs would now give other dials, raise it and run
 * scripts/ship-dials.mjs.
 */
const FIT_VERSION = 2;

export const fitSchema = loadSchema.extend({
  /** Where to read and steer. It is chosen by default; for a trait with a given strength, it is three quarters of the way up. */
  hook: z.string().optional(),
  /** The share of the hidden state's norm that ±10 adds, on every dial. Each is calibrated if left out. */
  strength: z.number().positive().optional(),
  /** Tables to fit on, in place of ours. */
  stimuli: stimuliSchema.optional(),
  /** Fits again even if there is a stored fit. */
  refit: z.boolean().optional(),
  ...jobOptions,
});
export type FitOptions = z.input<typeof fitSchema>;

/** It is handed on as it is. */
export const saeSchema = z.custom<Sae>((value) => "encoder" in Object(value), "expected an SAE");

export function checkModel(caller: string, model: Model): void {
  if (!model?.info) throw new UsageError(`${caller} needs a model, such as \`await loadModel()\` gives.`);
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

/** Where a fit lies, under the cache folder and under data/fitted alike. One fit serves every precision. */
export function fitName({ info }: Model, kind: "features" | "dials", inputs: unknown): string {
  return join(kind, hashValue([FIT_VERSION, info.revision, inputs]).slice(0, 24));
}

/**
 * Reads a fit from the package, if `shipped` allows, or else from the cache, so that no later fit takes a shipped
 * one's place. If it is missing or damaged, `fit` stores it at the given path first.
 */
export async function cached<T>(
  name: string,
  { refit, shipped, ...job }: JobOptions & { refit?: boolean; shipped?: boolean },
  read: (path: string) => T | Promise<T>,
  fit: (path: string) => Promise<void>,
): Promise<T> {
  const path = cachePath(name);
  const places = shipped ? [packagePath("data", "fitted", name), path] : [path];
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

/** The dials stored under a name. If there are none, `fit` makes them first. */
export function storedDials<Name extends string>(
  name: string,
  options: FitOptions,
  fit: () => Promise<DialsData<Name>>,
): Promise<Dials<Name>> {
  const read = (path: string) => loadDials<Name>(path, { allowFailed: options.allowFailed });
  return cached(name, { ...options, shipped: true }, read, async (path) => {
    const dials = await fit();
    // The cache may hold a damaged file, which `saveDials` would not replace.
    rmSync(path, { force: true });
    saveDials(dials, path);
  });
}

/** Refuses dials of which none works, and tells of any that cannot be turned. */
export function working<Name extends string>(dials: Dials<Name>, options: FitOptions): Dials<Name> {
  const failed = failures(dials);
  if (failed.length === Object.keys(dials.directions).length && !options.allowFailed)
    throw new UsageError([...failed, ALLOW_FAILED].join("\n"));
  for (const failure of failed) warn(options, failure);
  return dials;
}

/** Dials and emotion features on disk: safetensors files whose metadata holds the rest as JSON. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { checkStampReplaceable } from "../../formats/replaceable";
import { readSafetensors, writeSafetensors } from "../../formats/safetensors";
import { checkStamp, stamp } from "../../formats/stamp";
import { type Dials, makeDials, mapValues } from "./dials";
import type { EmotionFeatures } from "./emotion-features";
import { type DialsData, METHODS } from "./types";

const VERSIONS = { dials: 1, "emotion-features": 1 };
type Kind = keyof typeof VERSIONS;

function write(path: string, kind: Kind, vectors: Record<string, Float32Array>, facts: object): void {
  const tensors = mapValues(vectors, (data) => ({ shape: [data.length], data }));
  writeSafetensors(path, tensors, { ...stamp(kind, VERSIONS[kind]), facts: JSON.stringify(facts) });
}

function read(path: string, kind: Kind): { vectors: Record<string, Float32Array>; facts: unknown } {
  const { tensors, metadata } = readSafetensors(path);
  checkStamp(path, metadata, kind, VERSIONS[kind]);
  try {
    return { vectors: mapValues(tensors, (tensor) => tensor.data), facts: JSON.parse(metadata.facts) };
  } catch {
    throw new Error(`${path} is damaged: its facts are not JSON`);
  }
}

const dialsSchema = z.looseObject({
  source: z.object({ model: z.string(), revision: z.string(), hook: z.string() }),
  method: z.enum(METHODS),
  strengths: z.record(z.string(), z.number().positive()),
});

/**
 * Writes one file, with a tensor for each dial.
 *
 * It is safetensors, whose metadata holds `format` (`affect-lab/dials`), `version` (1) and, as JSON in
 * `facts`, the source, method, strengths, calibration, check, screening and latents.
 */
export function saveDials(dials: DialsData, path: string): void {
  if (!dials?.directions) throw new UsageError("saveDials takes dials, and then a path.");
  checkStampReplaceable(path, "dials");
  const { source, method, strengths, calibration, check, screening, latents, directions } = dials;
  write(path, "dials", directions, { source, method, strengths, calibration, check, screening, latents });
}

export const loadSchema = z.strictObject({
  /** Lets a dial that failed its check be turned. */
  allowFailed: z.boolean().optional(),
});

/** Reads what `saveDials` wrote. The dials steer only the model revision that they were fitted on. */
export function loadDials<Name extends string = string>(
  path: string,
  options?: z.input<typeof loadSchema>,
): Dials<Name> {
  const { allowFailed } = parseOptions("loadDials", loadSchema, options);
  const { vectors, facts } = read(path, "dials");
  const { data, error } = dialsSchema.safeParse(facts);
  if (error) throw new Error(`${path}: ${error.issues[0].path.join(".")}: ${error.issues[0].message}`);
  const lacking = Object.keys(vectors).find((name) => !Object.hasOwn(data.strengths, name));
  if (lacking) throw new Error(`${path} has no strength for ${lacking}`);
  const strengths = data.strengths as Record<Name, number>;
  return makeDials({ ...data, strengths, directions: vectors as Record<Name, Float32Array> }, allowFailed);
}

/** Directions are tensors, which the facts name. */
export function saveFeatures(features: EmotionFeatures, path: string): void {
  const vectors: Record<string, Float32Array> = {};
  const named = (name: string, vector: Float32Array) => ((vectors[name] = vector), name);
  const findings = features.findings.map(({ directions, controls, ...finding }) => {
    const prefix = `${finding.contrast}.${finding.dimension}`;
    return {
      ...finding,
      directions: Object.fromEntries(
        Object.entries(directions).map(([method, vector]) => [method, named(`${prefix}.${method}`, vector)]),
      ),
      controls: controls.map((control, i) => {
        return { ...control, direction: named(`${prefix}.control-${i}`, control.direction) };
      }),
    };
  });
  write(path, "emotion-features", vectors, { ...features, findings });
}

export function loadFeatures(path: string): EmotionFeatures {
  const { vectors, facts } = read(path, "emotion-features");
  const features = facts as EmotionFeatures;
  for (const { directions, controls } of features.findings) {
    for (const method of METHODS)
      if (directions[method]) directions[method] = vectors[String(directions[method])];
    for (const control of controls) control.direction = vectors[String(control.direction)];
  }
  return features;
}

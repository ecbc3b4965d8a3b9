/** Dials and emotion features on disk: safetensors files whose metadata holds the rest as JSON. */
import { z } from "zod";
import { readSafetensors, writeSafetensors } from "../../formats/safetensors";
import { checkStamp, stamp } from "../../formats/stamp";
import { type Dials, type DialsData, makeDials, mapValues, METHODS } from "./dials";
import type { EmotionFeatures, Finding } from "./emotion-features";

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
  strength: z.number().positive(),
});

/** Writes one file, with a tensor for each dial. */
export function saveDials(dials: DialsData, path: string): void {
  const { source, method, strength, calibration, latents, directions } = dials;
  write(path, "dials", directions, { source, method, strength, calibration, latents });
}

/** Reads what `saveDials` wrote. The dials steer only the model revision that they were fitted on. */
export function loadDials<Name extends string = string>(path: string): Dials<Name> {
  const { vectors, facts } = read(path, "dials");
  const { data, error } = dialsSchema.safeParse(facts);
  if (error) throw new Error(`${path}: ${error.issues[0].path.join(".")}: ${error.issues[0].message}`);
  return makeDials({ ...data, directions: vectors as Record<Name, Float32Array> });
}

const vectorName = ({ contrast, dimension }: Finding, method: string): string =>
  `${contrast}.${dimension}.${method}`;

export function saveFeatures(features: EmotionFeatures, path: string): void {
  const vectors = features.findings.flatMap((finding) =>
    Object.entries(finding.directions).map(
      ([method, vector]) => [vectorName(finding, method), vector] as const,
    ),
  );
  const findings = features.findings.map((finding) => ({ ...finding, directions: {} }));
  write(path, "emotion-features", Object.fromEntries(vectors), { ...features, findings });
}

export function loadFeatures(path: string): EmotionFeatures {
  const { vectors, facts } = read(path, "emotion-features");
  const features = facts as EmotionFeatures;
  for (const finding of features.findings) {
    for (const method of METHODS) {
      const vector = vectors[vectorName(finding, method)];
      if (vector) finding.directions[method] = vector;
    }
  }
  return features;
}

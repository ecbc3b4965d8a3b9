/** Dials and emotion features on disk: safetensors files whose metadata holds the rest as JSON. */
import { existsSync } from "node:fs";
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { readSafetensors, writeSafetensors } from "../../formats/safetensors";
import { type Dials, type DialsData, makeDials, mapValues, METHODS } from "./dials";
import type { EmotionFeatures, Finding } from "./emotion-features";

const VERSIONS = { dials: 1, "emotion-features": 1 };
type Kind = keyof typeof VERSIONS;

function write(path: string, kind: Kind, vectors: Record<string, Float32Array>, facts: object): void {
  const tensors = mapValues(vectors, (data) => ({ shape: [data.length], data }));
  const metadata = {
    format: `affect-lab/${kind}`,
    version: String(VERSIONS[kind]),
    facts: JSON.stringify(facts),
  };
  writeSafetensors(path, tensors, metadata);
}

function read(path: string, kind: Kind): { vectors: Record<string, Float32Array>; facts: unknown } {
  if (!existsSync(path)) throw new UsageError(`${path}: no such file`);
  const { tensors, metadata } = readSafetensors(path);
  if (metadata.format !== `affect-lab/${kind}`)
    throw new UsageError(`${path} does not hold affect-lab ${kind}`);
  if (!(Number(metadata.version) <= VERSIONS[kind])) {
    throw new Error(
      `${path} has format version ${metadata.version}, but this affect-lab knows ${VERSIONS[kind]}. Update it.`,
    );
  }
  return { vectors: mapValues(tensors, (tensor) => tensor.data), facts: JSON.parse(metadata.facts) };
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

/** A probe on disk: a safetensors file with `weights` and the rest as JSON in its metadata. */
import { existsSync } from "node:fs";
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { checkStampReplaceable } from "../../formats/replaceable";
import { readSafetensors, writeSafetensors } from "../../formats/safetensors";
import { checkStamp, stamp } from "../../formats/stamp";
import { rowOf } from "../../model/vectors";
import { makeProbe } from "./probe";
import { outputCount } from "./targets";
import type { Probe } from "./types";

const [KIND, VERSION] = ["probe", 1];

const number = z.number();
const scoreSchema = z.looseObject({
  metric: z.enum(["balanced accuracy", "r"]),
  ...{ value: number, low: number, high: number, level: number, chance: number, n: number },
});
const factsSchema = z.object({
  kind: z.enum(["logistic", "ridge"]),
  classes: z.array(z.union([z.string(), number, z.boolean()])),
  biases: z.array(number),
  penalty: number,
  source: z.object({ model: z.string(), revision: z.string(), hook: z.string() }).optional(),
  heldOut: scoreSchema,
  control: scoreSchema.optional(),
});

/**
 * Writes a probe to one file, with its scores and the model, revision and hook that it reads.
 *
 * It is safetensors with the tensor `weights`, whose metadata holds `format` (`affect-lab/probe`), `version`
 * (1) and the rest as JSON in `facts`.
 */
export function saveProbe(probe: Probe, path: string): void {
  if (!Array.isArray(probe?.weights)) throw new UsageError("saveProbe takes a probe, and then a path.");
  checkStampReplaceable(path, KIND);
  const data = Float32Array.from(probe.weights.flatMap((vector) => Array.from(vector)));
  const weights = { shape: [probe.weights.length, probe.weights[0].length], data };
  const facts = JSON.stringify(factsSchema.parse(probe));
  writeSafetensors(path, { weights }, { ...stamp(KIND, VERSION), facts });
}

/** Reads what `saveProbe` wrote. */
export function loadProbe(path: string): Probe {
  if (!existsSync(path)) throw new UsageError(`${path}: no such file`);
  const { tensors, metadata } = readSafetensors(path);
  checkStamp(path, metadata, KIND, VERSION);
  const { data: facts, error } = factsSchema.safeParse(JSON.parse(metadata.facts));
  if (error) throw new Error(`${path}: ${error.issues[0].path.join(".")}: ${error.issues[0].message}`);
  const [outputs, width] = tensors.weights?.shape ?? [];
  if (!width || outputs !== outputCount(facts) || outputs !== facts.biases.length)
    throw new Error(`${path}: its weights, biases and classes do not match`);
  return makeProbe({ ...facts, weights: facts.biases.map((_, k) => rowOf(tensors.weights.data, k, width)) });
}

/** SAELens's folder format, version 6: https://github.com/decoderesearch/SAELens */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { createFolderAtomic, writeFileAtomic } from "../../formats/atomic";
import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { readJson } from "../../formats/json";
import { SafetensorsFile, writeSafetensors } from "../../formats/safetensors";
import type { Sae } from "./types";

const VERSION = 1;
const [CONFIG, WEIGHTS] = ["cfg.json", "sae_weights.safetensors"];

const count = z.number().int().positive();
const stampSchema = z.object({ metadata: z.object({ affect_lab: z.object({ version: count }) }) });
const configSchema = z.object({
  architecture: z.literal("topk"),
  d_in: count,
  d_sae: count,
  k: count,
  apply_b_dec_to_input: z.literal(true),
  normalize_activations: z.literal("none"),
  rescale_acts_by_decoder_norm: z.literal(false),
  metadata: z.object({
    model_name: z.string(),
    hook_name: z.string(),
    affect_lab: z.object({ revision: z.string(), id: z.string(), notes: z.record(z.string(), z.unknown()) }),
  }),
});

function transpose(matrix: Float32Array, rows: number, columns: number): Float32Array {
  const out = new Float32Array(matrix.length);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++)
      out[column * rows + row] = matrix[row * columns + column];
  }
  return out;
}

function checkIsOurs(config: unknown, path: string): void {
  const version = stampSchema.safeParse(config).data?.metadata.affect_lab.version;
  if (!version)
    throw new UsageError(`${path} was not written by affect-lab, which handles only its own SAEs.`);
  if (version > VERSION) {
    throw new Error(
      `${path} has format version ${version}, but this affect-lab knows ${VERSION}. Update it.`,
    );
  }
}

/** Writes a folder that SAELens loads, with any JSON `metadata`. An SAE of ours that is there is replaced. */
export async function saveSae(sae: Sae, folder: string, metadata: object = {}): Promise<void> {
  const { width, latents, k, source, encoder, encoderBias, decoder, decoderBias } = sae;
  // Both files carry the id, so that a pair from two different saves is noticed.
  const id = hashValue({ k, source, encoder, encoderBias, decoder, decoderBias });
  const config = {
    architecture: "topk",
    d_in: width,
    d_sae: latents,
    k,
    dtype: "float32",
    device: "cpu",
    apply_b_dec_to_input: true,
    normalize_activations: "none",
    reshape_activations: "none",
    rescale_acts_by_decoder_norm: false,
    metadata: {
      // Without a version of 6 or above, SAELens reads the file as its older, flat format.
      sae_lens_version: "6.0.0",
      model_name: source.model,
      hook_name: source.hook,
      affect_lab: { version: VERSION, revision: source.revision, id, notes: metadata },
    },
  };
  const json = `${JSON.stringify(config, null, 2)}\n`;
  const tensors = {
    W_enc: { shape: [width, latents], data: transpose(encoder, latents, width) },
    b_enc: { shape: [latents], data: encoderBias },
    W_dec: { shape: [latents, width], data: decoder },
    b_dec: { shape: [width], data: decoderBias },
  };
  function write(target: string) {
    writeSafetensors(join(target, WEIGHTS), tensors, { id });
    writeFileAtomic(join(target, CONFIG), json);
  }
  if (!existsSync(folder)) return createFolderAtomic(folder, write);
  const path = join(folder, CONFIG);
  if (existsSync(path)) checkIsOurs(readJson(path), path);
  write(folder);
}

function readConfig(path: string): z.infer<typeof configSchema> {
  const json = readJson(path);
  checkIsOurs(json, path);
  const { data, error } = configSchema.safeParse(json);
  if (error) throw new Error(`${path}: ${error.issues[0].path.join(".")}: ${error.issues[0].message}`);
  if (data.k > data.d_sae) throw new Error(`${path}: k is ${data.k}, but d_sae is only ${data.d_sae}`);
  return data;
}

function readTensor(file: SafetensorsFile, name: string, ...shape: number[]): Float32Array {
  if (String(file.shape(name)) !== String(shape)) {
    throw new Error(
      `${file.path}: ${name} has shape [${file.shape(name)}], but ${CONFIG} implies [${shape}]`,
    );
  }
  const { data } = file.read(name);
  if (!data.every(Number.isFinite)) throw new Error(`${file.path}: ${name} holds NaN or infinite values`);
  return data;
}

/** Reads a folder that `saveSae` wrote, with the metadata that it was given. */
export async function loadSae(folder: string): Promise<Sae & { metadata: Record<string, unknown> }> {
  const missing = [CONFIG, WEIGHTS].find((name) => !existsSync(join(folder, name)));
  if (missing) throw new UsageError(`${folder} is not an SAE's folder: it has no ${missing}.`);
  const { d_in: width, d_sae: latents, k, metadata } = readConfig(join(folder, CONFIG));
  const { revision, id, notes } = metadata.affect_lab;
  const file = new SafetensorsFile(join(folder, WEIGHTS));
  try {
    // SAELens drops the weights' id when it saves a folder again.
    if ((file.metadata.id ?? id) !== id) {
      throw new Error(`${folder}: ${CONFIG} and ${WEIGHTS} belong to different SAEs. Save it again.`);
    }
    return {
      width,
      latents,
      k,
      encoder: transpose(readTensor(file, "W_enc", width, latents), width, latents),
      encoderBias: readTensor(file, "b_enc", latents),
      decoder: readTensor(file, "W_dec", latents, width),
      decoderBias: readTensor(file, "b_dec", width),
      source: { model: metadata.model_name, revision, hook: metadata.hook_name },
      metadata: notes,
    };
  } finally {
    file.close();
  }
}

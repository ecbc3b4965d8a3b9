/** Our own SAEs on disk, in SAELens's folder format of version 6. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { createFolderAtomic, writeFileAtomic } from "../../formats/atomic";
import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { SafetensorsFile, writeSafetensors } from "../../formats/safetensors";
import { transpose } from "../../formats/tensor";
import { CONFIG, describeConfig, parseSettings, readSettings, WEIGHTS } from "./sae-lens";
import type { Sae } from "./types";
import { readWeights } from "./weights";

const VERSION = 1;

const stampSchema = z.object({
  metadata: z.object({ affect_lab: z.object({ version: z.number().positive() }) }),
});
const oursSchema = z.object({
  metadata: z.object({
    model_name: z.string(),
    hook_name: z.string(),
    affect_lab: z.object({ revision: z.string(), id: z.string(), notes: z.record(z.string(), z.unknown()) }),
  }),
});

/** Refuses a config that we did not write, saying what to do instead, or one of a newer version. */
function checkIsOurs(config: unknown, path: string, advice: string): void {
  const version = stampSchema.safeParse(config).data?.metadata.affect_lab.version;
  if (!version) throw new UsageError(`${path} was not written by affect-lab. ${advice}`);
  if (version > VERSION) {
    throw new Error(
      `${path} has format version ${version}, but this affect-lab knows ${VERSION}. Update it.`,
    );
  }
}

/** A hash of all that decides an SAE's latents and output. */
export function hashSae(sae: Sae): string {
  const weights = ["encoder", "encoderBias", "decoder", "decoderBias", "threshold"] as const;
  const keys = ["k", "signed", "source", ...weights, "subtractBias", "centre", "normalise"] as const;
  return hashValue(Object.fromEntries(keys.map((key) => [key, sae[key]])));
}

function configOf(sae: Sae, id: string, notes: object): object {
  const { width, latents, k, source, threshold, subtractBias = true, centre, normalise = "none" } = sae;
  const isTopK = k < latents || sae.signed;
  return {
    architecture: sae.signed ? "abstopk" : isTopK ? "topk" : threshold ? "jumprelu" : "standard",
    d_in: width,
    d_sae: latents,
    ...(isTopK && { k, rescale_acts_by_decoder_norm: false }),
    dtype: "float32",
    device: "cpu",
    apply_b_dec_to_input: subtractBias,
    normalize_activations: normalise,
    reshape_activations: "none",
    metadata: {
      // Without a version of 6 or above, SAELens reads the file as its older, flat format.
      sae_lens_version: "6.0.0",
      model_name: source.model,
      hook_name: source.hook,
      ...(centre && { model_from_pretrained_kwargs: { center_writing_weights: true } }),
      affect_lab: { version: VERSION, revision: source.revision, id, notes },
    },
  };
}

/**
 * Writes a folder that SAELens loads, with any JSON `metadata`. An SAE of ours that is there is replaced.
 *
 * The files are `cfg.json` and `sae_weights.safetensors`, for `sae_lens.SAE.load_from_disk`. The format's
 * version, the model's revision and your metadata are under `metadata.affect_lab`. A new folder appears whole
 * or not at all.
 */
export async function saveSae(sae: Sae, folder: string, metadata: object = {}): Promise<void> {
  if (!sae?.encoder) throw new UsageError("saveSae takes an SAE, and then a folder.");
  const { width, latents, encoder, encoderBias, decoder, decoderBias, threshold } = sae;
  // Both files carry the id, so that a pair from two different saves is noticed.
  const id = hashSae(sae);
  const json = `${JSON.stringify(configOf(sae, id, metadata), null, 2)}\n`;
  const tensors = {
    W_enc: { shape: [width, latents], data: transpose(encoder, latents, width) },
    b_enc: { shape: [latents], data: encoderBias },
    W_dec: { shape: [latents, width], data: decoder },
    b_dec: { shape: [width], data: decoderBias },
    ...(threshold && { threshold: { shape: [latents], data: threshold } }),
  };
  function write(target: string) {
    writeSafetensors(join(target, WEIGHTS), tensors, { id });
    writeFileAtomic(join(target, CONFIG), json);
  }
  if (!existsSync(folder)) return createFolderAtomic(folder, write);
  const path = join(folder, CONFIG);
  if (existsSync(path)) checkIsOurs(readSettings(path), path, "Save to another folder.");
  write(folder);
}

/** Reads a folder that `saveSae` wrote, with the metadata that it was given. */
export async function loadSae(folder: string): Promise<Sae & { metadata: Record<string, unknown> }> {
  const missing = [CONFIG, WEIGHTS].find((name) => !existsSync(join(folder, name)));
  if (missing) throw new UsageError(`${folder} is not an SAE's folder: it has no ${missing}.`);
  const path = join(folder, CONFIG);
  const config = readSettings(path);
  checkIsOurs(config, path, "Read it with importSae.");
  const { metadata } = parseSettings(oursSchema, config, path);
  const { revision, id, notes } = metadata.affect_lab;
  const file = new SafetensorsFile(join(folder, WEIGHTS));
  try {
    // SAELens drops the weights' id when it saves a folder again.
    if ((file.metadata.id ?? id) !== id) {
      throw new Error(`${folder}: ${CONFIG} and ${WEIGHTS} belong to different SAEs. Save it again.`);
    }
    const source = { model: metadata.model_name, revision, hook: metadata.hook_name };
    return { ...(await readWeights(file, describeConfig(config, path))), source, metadata: notes };
  } finally {
    file.close();
  }
}

/** From a format's named tensors to an SAE's weights. */
import { checkMemory } from "../../formats/binary-file";
import { allFinite, type TensorFile, transpose } from "../../formats/tensor";
import { norm, rowOf } from "../../model/vectors";
import type { Sae, SaeInput } from "./types";

/** What a format, its config or its path says about the tensors. */
export interface Layout extends SaeInput {
  kind: "standard" | "gated" | "jumprelu" | "topk";
  /** Checked against the tensors, where the format states them. */
  width?: number;
  latents?: number;
  k?: number;
  signed?: boolean;
  /** The tensors' names, by SAELens's, where they differ. */
  names?: Record<string, string>;
  /** The matrices whose axes are the reverse of SAELens's [width, latents] and [latents, width]. */
  transposed?: ("W_enc" | "W_dec")[];
  /** Tensors that have no part in encoding or decoding. */
  unused?: string[];
  /** Moves each decoder row's length into the encoder, as SAELens's `rescale_acts_by_decoder_norm` does. */
  byDecoderNorm?: boolean;
  /** Whether a `scaling_factor` other than 1 is meant. */
  fineTuned?: boolean;
}

export type Weights = Omit<Sae, "source">;

const PER_LATENT = {
  standard: ["b_enc"],
  topk: ["b_enc"],
  jumprelu: ["b_enc", "threshold"],
  gated: ["b_gate", "b_mag", "r_mag"],
};

/** The file's tensors, by SAELens's names for them. Gemma Scope writes `w_enc` for `W_enc`. */
function storedNames(file: TensorFile, { names = {}, unused = [] }: Layout): Map<string, string> {
  const usual = (name: string) =>
    Object.keys(names).find((key) => names[key] === name) ?? name.replace(/^w_/, "W_");
  return new Map(file.names.filter((name) => !unused.includes(name)).map((name) => [usual(name), name]));
}

/** Checks every tensor's name and shape without reading it, and returns the SAE's sizes. */
export function checkLayout(file: TensorFile, layout: Layout): { width: number; latents: number; k: number } {
  const { path } = file;
  const shapes = new Map([...storedNames(file, layout)].map(([name, stored]) => [name, file.shape(stored)]));
  const needed = ["W_enc", "W_dec", "b_dec", ...PER_LATENT[layout.kind]];
  const missing = needed.find((name) => !shapes.has(name));
  if (missing)
    throw new Error(`${path} has no ${layout.names?.[missing] ?? missing}, which a ${layout.kind} SAE needs`);
  const { width = shapes.get("b_dec")![0], latents = shapes.get(needed[3])![0], k = latents } = layout;
  if (!(width > 1 && latents > 0)) throw new Error(`${path} holds no SAE: its biases are empty`);

  const usual: Record<string, number[]> = {
    W_enc: [width, latents],
    W_dec: [latents, width],
    b_dec: [width],
  };
  for (const name of layout.transposed ?? []) usual[name].reverse();
  for (const [name, shape] of shapes) {
    if (!needed.includes(name) && name !== "scaling_factor") {
      throw new Error(`${path} holds ${name}, which has no place in a ${layout.kind} SAE`);
    }
    const expected = usual[name] ?? (name === "threshold" && !shape.length ? [] : [latents]);
    if (String(shape) !== String(expected)) {
      throw new Error(
        `${path}: ${name} has shape [${shape}], but ${latents} latents of width ${width} need [${expected}]`,
      );
    }
  }
  if (k > latents) throw new Error(`${path}: k is ${k}, but there are only ${latents} latents`);
  // Two matrices, and a third while one is transposed.
  checkMemory(`The SAE in ${path}`, 3 * 4 * latents * width);
  return { width, latents, k };
}

function scaleRows(matrix: Float32Array, factors: Float32Array): void {
  const width = matrix.length / factors.length;
  factors.forEach((factor, row) => {
    for (let i = row * width; i < (row + 1) * width; i++) matrix[i] *= factor;
  });
}

/** Reads an SAE of any kind, with whatever is a constant factor folded into its weights. */
export async function readWeights(file: TensorFile, layout: Layout): Promise<Weights> {
  const { width, latents, k } = checkLayout(file, layout);
  const { kind, transposed = [], signed, subtractBias, centre, normalise } = layout;
  const names = storedNames(file, layout);
  async function read(name: string): Promise<Float32Array> {
    const { shape, data } = await file.read(names.get(name)!);
    if (!allFinite(data)) throw new Error(`${file.path}: ${name} holds NaN or infinite values`);
    return shape.length ? data : new Float32Array(latents).fill(data[0]);
  }
  const byLatent = async (name: string, isSo: boolean) =>
    isSo ? read(name) : transpose(await read(name), width, latents);
  const sae: Weights = {
    width,
    latents,
    k,
    encoder: await byLatent("W_enc", transposed.includes("W_enc")),
    encoderBias: await read(kind === "gated" ? "b_mag" : "b_enc"),
    decoder: await byLatent("W_dec", !transposed.includes("W_dec")),
    decoderBias: await read("b_dec"),
    ...(kind === "jumprelu" && { threshold: await read("threshold") }),
    ...(signed && { signed }),
    ...(subtractBias === false && { subtractBias }),
    ...(centre && { centre }),
    ...(normalise && { normalise }),
  };

  if (kind === "gated") {
    // A gated SAE is a JumpReLU one (Rajamanoharan et al. 2024, arXiv 2404.16014): its gate z + b_gate is
    // above 0 just where its magnitude z·exp(r_mag) + b_mag is above b_mag − b_gate·exp(r_mag).
    const gains = (await read("r_mag")).map(Math.exp);
    if (!allFinite(gains)) throw new Error(`${file.path}: r_mag is too large`);
    scaleRows(sae.encoder, gains);
    sae.threshold = (await read("b_gate")).map((gate, i) => sae.encoderBias[i] - gate * gains[i]);
  }
  if (layout.byDecoderNorm) {
    const lengths = sae.encoderBias.map((_, i) => norm(rowOf(sae.decoder, i, width)));
    scaleRows(sae.encoder, lengths);
    scaleRows(sae.encoderBias, lengths);
    scaleRows(
      sae.decoder,
      lengths.map((length) => (length ? 1 / length : 0)),
    );
  }
  const factors = file.names.includes("scaling_factor") ? await read("scaling_factor") : undefined;
  if (factors?.some((factor) => Math.abs(factor - 1) > 1e-5)) {
    if (!layout.fineTuned) {
      throw new Error(`${file.path} has a scaling_factor, but its config has no finetuning_scaling_factor`);
    }
    scaleRows(sae.decoder, factors);
  }
  return sae;
}

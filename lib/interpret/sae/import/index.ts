import { z } from "zod";
import { UsageError } from "../../../formats/errors";
import { readJson } from "../../../formats/json";
import { jobOptions, parseOptions } from "../../../formats/options";
import { packagePath } from "../../../formats/paths";
import { mapWithProgress, warn } from "../../../formats/progress";
import type { Tensor } from "../../../formats/tensor";
import { CapabilityError, type Model, type Prompt } from "../../../model/types";
import { ordinaryTokens } from "../../activations";
import type { Sae } from "../types";
import { checkLayout, readWeights, type Weights } from "../weights";
import { locate, type Located } from "./locate";
import { check, doubtsAbout, estimateScale, type SaeCheck, withScale } from "./trial";

const optionsSchema = z.strictObject({
  /**
   * The SAE's folder or file, inside the repository or folder.
   *
   * Such as `blocks.8.hook_resid_pre` (SAELens), `layers.10` (sparsify), `resid_post_layer_12/trainer_0`
   * (dictionary_learning), `layer_20/width_16k/average_l0_71` (Gemma Scope),
   * `resid_post/layer_12_width_16k_l0_medium` (Gemma Scope 2) or `layer17.sae.pt` (Qwen-Scope).
   */
  path: z.string().optional(),
  /** A branch, tag or commit of the SAE's repository. */
  revision: z.string().optional(),
  /**
   * These four stand in place of what the config or the path says. A renamed file needs `hook` and `k`.
   * `centre` is on for GPT-2 if the config says `center_writing_weights` or `hook_point`.
   */
  hook: z.string().optional(),
  /** The most latents that fire on one token. */
  k: z.int().positive().optional(),
  /** Whether the decoder's bias is taken off the input before it is encoded. */
  subtractBias: z.boolean().optional(),
  /** Whether each activation's own mean is taken off first. */
  centre: z.boolean().optional(),
  /**
   * What activations were multiplied by in training, if that is not folded into the weights. Under
   * `expected_average_only_in` it is otherwise estimated, with a warning.
   */
  scale: z.number().positive().optional(),
  /** What the reconstruction is checked on; by default, 16 short passages of ours. */
  prompts: z.array(z.custom<Prompt>()).min(1).readonly().optional(),
  /** Hands back an SAE that fails its check, with a warning. */
  allowFailed: z.boolean().optional(),
  ...jobOptions,
});
export type SaeImportOptions = z.input<typeof optionsSchema>;

export interface ImportedSae extends Sae {
  format: Located["format"];
  /** How well it rebuilt this model's activations. */
  check: SaeCheck;
}

async function sample(model: Model, hook: string, options: SaeImportOptions): Promise<Tensor> {
  const { onProgress, signal } = options;
  const passages = () => readJson(packagePath("data", "stimuli", "sae-check.json")) as Prompt[];
  const captures = await mapWithProgress(
    options.prompts ?? passages(),
    (prompt) => model.capture(prompt, { hooks: [hook], signal }),
    { onProgress, task: "Capturing activations to check the SAE on", unit: "prompts" },
  );
  const { activations } = ordinaryTokens(captures, hook);
  if (activations.shape[0] < 2) throw new UsageError("The prompts have too few tokens to check an SAE on.");
  return activations;
}

/** The files' description with the caller's corrections. `canCentre`: TransformerLens could have done so. */
function settle(found: Located, options: SaeImportOptions, canCentre: (hook: string) => boolean) {
  const { hook = found.hook, k = found.k, subtractBias = found.subtractBias } = options;
  if (!hook) {
    throw new UsageError(
      'Neither its files nor its path say where this SAE reads. Give { hook }, such as "blocks.12.hook_resid_post".',
    );
  }
  if (found.kind === "topk" && k === undefined) {
    throw new UsageError(
      "The path does not say how many of this SAE's latents fire. Give { k }, such as 50.",
    );
  }
  if (found.kind !== "topk" && k !== undefined) throw new UsageError(`A ${found.kind} SAE has no k.`);
  return { ...found, hook, k, subtractBias, centre: options.centre ?? (found.centre && canCentre(hook)) };
}

async function read(found: Located, checkWidth: (width?: number) => void): Promise<Weights> {
  // First by the config, so that an SAE of another model is not downloaded.
  checkWidth(found.width);
  const file = await found.open();
  try {
    checkWidth(checkLayout(file, found).width);
    return await readWeights(file, found);
  } finally {
    file.close();
  }
}

/**
 * Reads an SAE of SAELens, sparsify, dictionary_learning, Gemma Scope or Qwen-Scope from a hub id, a folder or a
 * file, for use with this model. It is tried on the model's activations, and refused if it rebuilds them badly.
 *
 * Standard, gated, JumpReLU, TopK, AbsTopK, BatchTopK and Matryoshka SAEs are read. Transcoders, sparsify's
 * `groupmax` and skip connections, SAEs of one head or of Gemma's embeddings, and `.pt` files from before
 * PyTorch 1.6 are refused. A pickle is read as data and never run. Importing takes up to 12 × latents × width
 * bytes, and no matrix may pass 4 GiB.
 *
 * It fails the check if it explains under 0.6 of the variance, if more latents fire on a token than a third
 * of the width, or if the opposite `subtractBias` or `centre` explains over 0.05 more. Qwen-Scope's top k are
 * clipped at 0, as in SAELens but not in Qwen's example code.
 */
export async function importSae(
  model: Model,
  source: string,
  given?: SaeImportOptions,
): Promise<ImportedSae> {
  const options = parseOptions("importSae", optionsSchema, given);
  if (!model?.info || typeof source !== "string")
    throw new UsageError("importSae takes a model, and then a hub id, a folder or a file.");
  const { id, revision, shape, capabilities } = model.info;
  if (!capabilities.includes("internals")) {
    throw new CapabilityError("internals", `An SAE needs a model's activations, which ${id} does not give`);
  }
  const { path, scale, onProgress, onWarning, signal } = options;
  // TransformerLens centres only models with LayerNorm, and only what is written to the stream.
  const canCentre = (hook: string) => shape?.family === "gpt2" && !hook.endsWith("hook_z");
  const found = settle(
    await locate(source, { path, revision: options.revision, onProgress, onWarning, signal }),
    options,
    canCentre,
  );
  const { format, hook } = found;
  const subject = `The SAE from ${[source, path ?? []].flat().join("/")}`;
  const trainedOn = found.trainedOn ? ` It was trained on ${found.trainedOn}.` : "";

  const activations = await sample(model, hook, options);
  const weights = await read(found, (width = activations.shape[1]) => {
    if (width === activations.shape[1]) return;
    throw new UsageError(
      `${subject} reads width ${width}, but ${hook} of ${id} is ${activations.shape[1]} wide.${trainedOn}`,
    );
  });
  let sae: Sae = { ...weights, source: { model: id, revision, hook } };
  if (scale !== undefined) sae = withScale(sae, scale);
  let result = await check(sae, activations, signal);

  if (found.scaled && scale === undefined) {
    const estimate = estimateScale(activations);
    const scaled = withScale(sae, estimate);
    const other = await check(scaled, activations, signal);
    if (other.explainedVariance > result.explainedVariance) {
      [sae, result] = [scaled, other];
      warn(
        options,
        `${subject} lacks the scale of its inputs. It is estimated as ${estimate.toPrecision(4)}; give { scale } if you know it.`,
      );
    }
  }
  const alternatives = [
    { subtractBias: !found.subtractBias },
    ...(canCentre(hook) ? [{ centre: !found.centre }] : []),
  ];
  const doubts = await doubtsAbout(sae, activations, result, { alternatives, signal });
  if (doubts.length) {
    const failure =
      `${subject}, tried on activations of ${id} at ${hook}, ${doubts.join("; it ")}. ` +
      `Check that the model, the hook and the options are its own.${trainedOn}`;
    if (!options.allowFailed)
      throw new UsageError(`${failure} To study it as it is, give { allowFailed: true }.`);
    warn(options, failure);
  }
  return { ...sae, format, check: result };
}

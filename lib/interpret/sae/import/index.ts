import { UsageError } from "../../../formats/errors";
import { readJson } from "../../../formats/json";
import { packagePath } from "../../../formats/paths";
import { type JobOptions, mapWithProgress, warn } from "../../../formats/progress";
import type { Tensor } from "../../../formats/tensor";
import { CapabilityError, type Model, type Prompt } from "../../../model/types";
import { ordinaryTokens } from "../../activations";
import { checkCounts } from "../check";
import type { Sae, SaeInput } from "../types";
import { checkLayout, readWeights, type Weights } from "../weights";
import { locate, type Located } from "./locate";
import { check, doubtsAbout, estimateScale, type SaeCheck, withScale } from "./trial";

export interface SaeImportOptions extends JobOptions, Omit<SaeInput, "normalise"> {
  /** The SAE's folder or file, inside the repository or folder. */
  path?: string;
  /** A branch, tag or commit of the SAE's repository. */
  revision?: string;
  /** In place of what the config or the path says. */
  hook?: string;
  k?: number;
  /** What activations were multiplied by in training, if that is not folded into the weights. */
  scale?: number;
  /** What the reconstruction is checked on; by default, 16 short passages of ours. */
  prompts?: readonly Prompt[];
}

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
  const { hook = found.hook, k = found.k, subtractBias = found.subtractBias, scale = 1 } = options;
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
  if (k !== undefined) checkCounts({ k });
  if (!(scale > 0 && scale < Infinity)) throw new UsageError(`scale should be above 0, not ${scale}`);
  return { ...found, hook, k, subtractBias, centre: options.centre ?? (found.centre && canCentre(hook)) };
}

async function read(found: Located, checkWidth: (width?: number) => void): Promise<Weights> {
  // First by the config, so that an SAE of another model is not downloaded.
  checkWidth(found.width);
  const file = await found.open();
  try {
    checkWidth(checkLayout(file, found).width);
    return readWeights(file, found);
  } finally {
    file.close();
  }
}

/**
 * Reads an SAE of SAELens, Gemma Scope or Qwen-Scope from a hub id, a folder or a file, for use with this
 * model. It is tried on the model's activations, with a warning if it rebuilds them badly.
 */
export async function importSae(
  model: Model,
  source: string,
  options: SaeImportOptions = {},
): Promise<ImportedSae> {
  const { id, revision, shape, capabilities } = model.info;
  if (!capabilities.includes("internals")) {
    throw new CapabilityError("internals", `An SAE needs a model's activations, which ${id} does not give`);
  }
  const { scale, signal } = options;
  // TransformerLens centres only models with LayerNorm, and only what is written to the stream.
  const canCentre = (hook: string) => shape?.family === "gpt2" && !hook.endsWith("hook_z");
  const found = settle(await locate(source, options), options, canCentre);
  const { format, hook } = found;
  const subject = `The SAE from ${[source, options.path ?? []].flat().join("/")}`;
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
    warn(
      options,
      `${subject}, tried on activations of ${id} at ${hook}, ${doubts.join("; it ")}. ` +
        `Check that the model, the hook and the options are its own.${trainedOn}`,
    );
  }
  return { ...sae, format, check: result };
}

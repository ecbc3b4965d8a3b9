/** What attribution and patching both explain: the logit of one token, less that of another. */
import { z } from "zod";
import { UsageError } from "../../formats/errors";
import type { LocalModel } from "../../model";
import { CapabilityError, type Model, type Prompt } from "../../model/types";

export const promptSchema = z.custom<Prompt>((value) => value != null, "expected a prompt");
export const tokenSchema = z.union([z.string(), z.int()], 'expected a token, such as " Mary", or its id');

/** The model, if its weights are on this machine. */
export function asLocal(model: Model, caller: string): LocalModel {
  if (!model?.info) throw new UsageError(`${caller} takes a model (await loadModel(…)), and then options.`);
  if ("hookShape" in model) return model as LocalModel;
  throw new CapabilityError(
    "internals",
    `${model.info.id} does not give its activations. Use a local model.`,
  );
}

export interface LogitDifference {
  /** The answer's id, then that of any token it is set against. */
  ids: number[];
  /** In words. */
  name: string;
  of(logits: Float32Array): number;
}

export function logitDifference(
  model: LocalModel,
  answer: string | number,
  against?: string | number,
): LogitDifference {
  const ids = [answer, against ?? []].flat().map((token) => model.tokenId(token));
  const [first, second] = ids.map((id) => JSON.stringify(model.tokenize({ ids: [id] }).tokens[0] || id));
  if (ids[0] === ids[1]) throw new UsageError(`answer and against are the same token, ${first}.`);
  return {
    ids,
    name: `the logit of ${first}${second ? ` less that of ${second}` : ""}`,
    of: (logits) => logits[ids[0]] - (second ? logits[ids[1]] : 0),
  };
}

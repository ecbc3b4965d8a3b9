import type { z } from "zod";
import { UsageError } from "../../formats/errors";
import { jobOptions, parseOptions } from "../../formats/options";
import { mapWithProgress } from "../../formats/progress";
import { captureSchema } from "../../model/request-options";
import type { Capture, Model, Prompt } from "../../model/types";
import { rowOf } from "../../model/vectors";
import { notFinite } from "../../stats/check";
import { blockOutputs } from "../blocks";
import { rowTexts } from "./near-duplicates";
import type { Features, ProbeFeatures } from "./types";

const optionsSchema = captureSchema.extend({
  /** Every block's `hook_resid_post` by default. */
  hooks: captureSchema.shape.hooks.optional(),
  ...jobOptions,
});

function textOf(prompt: Prompt): string {
  if (typeof prompt === "string") return prompt;
  if ("text" in prompt) return prompt.text;
  return "ids" in prompt ? prompt.ids.join(" ") : prompt.map(({ content }) => content).join("\n");
}

/** For each hook, one vector for each prompt: the mean over its tokens, or with `pool: "last"` its last. */
export async function probeFeatures(
  model: Model,
  prompts: readonly Prompt[],
  given?: z.input<typeof optionsSchema>,
): Promise<ProbeFeatures[]> {
  const checked = parseOptions("probeFeatures", optionsSchema, given);
  const {
    hooks = blockOutputs(model),
    pool = "mean",
    onProgress,
    tools,
    thinking,
    prefill,
    steer,
    signal,
  } = checked;
  const options = { span: checked.span, tools, thinking, prefill, steer, signal };
  const pattern = hooks.find((hook) => hook.endsWith("hook_pattern"));
  if (pattern) throw new UsageError(`${pattern} is as wide as the prompt is long, so no probe can read it.`);
  async function read(prompt: Prompt): Promise<Capture["activations"]> {
    const { from, sinks, activations } = await model.capture(prompt, { ...options, hooks, pool });
    const sunk = hooks.filter((hook) => sinks?.[hook]?.[0]);
    if (!sunk.length) return activations;
    // A last token that is a sink is read as the mean of that one token, which is never a sink.
    const span = { from, to: from + 1 };
    const again = await model.capture(prompt, { ...options, hooks: sunk, span, pool: "mean" });
    return { ...activations, ...again.activations };
  }
  const captures = await mapWithProgress(prompts, read, {
    task: "Reading activations",
    unit: "texts",
    onProgress,
  });
  captures.forEach((activations, i) => {
    for (const hook of hooks) rowTexts.set(activations[hook].data, textOf(prompts[i]));
  });
  return hooks.map((hook) => ({
    rows: captures.map((activations) => activations[hook].data),
    source: { model: model.info.id, revision: model.info.revision, hook },
    ...(model.info.base?.reuse && { baseRevision: model.info.base.revision }),
  }));
}

function rowsOf(features: Features): readonly ArrayLike<number>[] {
  if (Array.isArray(features)) {
    if (!features[0]?.source) return features;
    throw new UsageError("These are the features of a list of hooks. Pick one, or use sweepProbes.");
  }
  if (features && "rows" in features && Array.isArray(features.rows)) return features.rows;
  if (features && "data" in features && features.shape?.length === 2) {
    const [length, width] = features.shape;
    return Array.from({ length }, (_, row) => rowOf(features.data, row, width));
  }
  throw new UsageError("Features are a list of rows, a tensor of [rows, width], or from probeFeatures.");
}

/** Any form of features as rows, once they are known to be finite and equally long. */
export function readFeatures(features: Features): Pick<ProbeFeatures, "rows"> & Partial<ProbeFeatures> {
  const rows = rowsOf(features);
  if (!rows.length) throw new UsageError("There are no rows of features.");
  for (const [i, row] of rows.entries()) {
    if (typeof row !== "object" || !row?.length)
      throw new UsageError(`Row ${i} of the features is not a list of numbers.`);
    if (row.length !== rows[0].length)
      throw new UsageError(`Row ${i} has ${row.length} features, but row 0 has ${rows[0].length}.`);
    for (let j = 0; j < row.length; j++) {
      if (!Number.isFinite(row[j])) throw notFinite(`Feature ${j} of row ${i}`, row[j]);
    }
  }
  return "source" in features ? features : { rows };
}

import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import type { Model } from "../../model/types";
import { isPaired } from "../dials/contrasts";
import { captureExamples, type Examples, formSchema, listsOf, readExamples } from "../dials/examples";
import { checkModel, hookFor } from "../dials/fit";
import { stableLatents } from "../dials/rank";
import type { RankedLatent } from "../dials/types";
import type { Sae } from "../sae";
import { dashboardSchema, dashboardsOf, readOn, textsSchema } from "./dashboard";
import { latentReader, readFeatures } from "./read";
import type { Dashboard } from "./types";

const optionsSchema = dashboardSchema.extend({
  /** The most latents to give; 10 by default. */
  count: z.int().positive().default(10),
  /** What the examples are: "replies" (the default), "prompts", or "text" for a model with no chat template. */
  as: formSchema,
  /** The texts of the dashboards; by default the examples, high before low. Others show more of what a latent means. */
  texts: textsSchema.optional(),
});
export type RankOptions = z.input<typeof optionsSchema>;

/** `show` draws it as a table, each row of which opens to its dashboard. */
export interface LatentRanking {
  source: Sae["source"];
  /** Largest difference first. Empty if no latent is stable. */
  ranked: (RankedLatent & { dashboard: Dashboard })[];
}

/**
 * The latents of an SAE that best tell two lists of texts apart, or the two sides of some pairs, each with its dashboard.
 *
 * A latent counts if its difference is two standard errors from 0, and 70% of the pairs in which it differs agree. This
 * is the ranking behind the emotion dials. It is not corrected for the number of latents, so confirm one on other texts.
 */
export async function rankLatents(
  model: Model,
  sae: Sae,
  examples: Examples,
  options?: RankOptions,
): Promise<LatentRanking> {
  const { count, texts, ...rest } = parseOptions("rankLatents", optionsSchema, options);
  checkModel("rankLatents", model);
  if (!sae?.encoder) throw new UsageError("rankLatents takes a model, an SAE, and then the examples.");
  const { as: form, onProgress, signal } = rest;
  const hooks = [hookFor(model, {}, sae)!];
  const given = await readExamples("the contrast", examples, form, rest);
  const job = { onProgress, signal, task: "Capturing the examples" };
  const captured = await captureExamples(model, given, { form, hooks, ...job });
  const latents = await stableLatents(sae, captured, count);
  if (!latents.length) return { source: sae.source, ranked: [] };

  const reader = latentReader(
    model,
    sae,
    latents.map(({ latent }) => latent),
  );
  const own = isPaired(captured)
    ? [...captured.map(({ high }) => high), ...captured.map(({ low }) => low)]
    : [...captured.high, ...captured.low];
  // Of a prompt, only the last token has been captured.
  const shown = texts ?? (form === "prompts" ? Object.values(listsOf(given)).flat() : undefined);
  const readings = shown
    ? await readOn(model, reader, shown, rest)
    : await readFeatures(reader, own, async (capture) => capture, rest);
  const dashboards = await dashboardsOf(model, reader, readings, rest);
  return {
    source: sae.source,
    ranked: latents.map((latent, i) => ({ ...latent, dashboard: dashboards[i] })),
  };
}

import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { jobOptions, parseOptions } from "../../formats/options";
import { mapWithProgress } from "../../formats/progress";
import { range } from "../../formats/values";
import type { Model } from "../../model/types";
import { captureExample, FORMS, readTexts } from "../dials/examples";
import { checkModel } from "../dials/fit";
import { inStream, steeredReplies, tokenEffects } from "./effects";
import { type Reader, readerOf, readFeatures, type Readings } from "./read";
import type { Dashboard, Feature, FeatureExample } from "./types";

export const textsSchema = z.union(
  [z.string(), z.array(z.string()).readonly()],
  "expected a list of texts, or the path of a file of them",
);

export const dashboardSchema = z.strictObject({
  /** The texts to read the feature on: a list, or a file with one on each line or in a column `text`. */
  texts: textsSchema,
  /** How the model meets them: as plain "text" (the default), as its own "replies", or as a user's "prompts". */
  as: z.enum(FORMS).default("text"),
  /** How many texts to keep at each end; 5 by default. */
  examples: z.int().positive().default(5),
  /** How many tokens; 10 by default. */
  tokens: z.int().positive().default(10),
  /** The prompts of the steered replies, which as "text" are continued. One neutral prompt by default; [] skips them. */
  prompts: z.array(z.string().min(1)).readonly().optional(),
  /** What to add in those replies, as shares of the state's length; −0.5, 0 and 0.5 by default. */
  strengths: z.array(z.number()).readonly().default([-0.5, 0, 0.5]),
  ...jobOptions,
});
export type DashboardOptions = z.input<typeof dashboardSchema>;
type Options = Omit<z.output<typeof dashboardSchema>, "texts">;

const BINS = 20;
const PROMPTS = { text: "Yesterday I went into town, and", chat: "Tell me about a day in a town." };

/** `sorted` rises. */
function histogramOf(sorted: Float32Array): Dashboard["histogram"] {
  if (!sorted.length) return { edges: [], counts: [] };
  const [least, most] = [sorted[0], sorted.at(-1)!];
  const bins = most > least ? BINS : 1;
  const counts = range(0, bins).map(() => 0);
  for (const value of sorted)
    counts[Math.min(bins - 1, Math.floor(((value - least) / (most - least || 1)) * bins))]++;
  return { edges: range(0, bins + 1).map((edge) => least + (edge / bins) * (most - least)), counts };
}

/** The texts that reach furthest in one direction from `floor`. Of those that are the same up to there, one is enough. */
function extremes(
  tokens: string[][],
  values: Float32Array[],
  sign: number,
  floor: number,
  count: number,
): FeatureExample[] {
  const peaks = values.map((own, text) => {
    const reach = own.reduce((most, value) => (sign * value > most ? sign * value : most), floor);
    return { text, reach };
  });
  const byOpening = new Map<string, FeatureExample>();
  for (const { text, reach } of peaks
    .filter(({ reach }) => reach > floor)
    .sort((a, b) => b.reach - a.reach)) {
    if (byOpening.size === count) break;
    const [activation, activations] = [sign * reach, Array.from(values[text])];
    const opening = tokens[text].slice(0, activations.indexOf(activation) + 1).join("");
    if (!byOpening.has(opening))
      byOpening.set(opening, { text, activation, tokens: tokens[text], activations });
  }
  return [...byOpening.values()];
}

function describe(tokens: string[][], values: Float32Array[], sparse: boolean, count: number) {
  const all = Float32Array.from(values.flatMap((own) => [...own].filter(Number.isFinite))).sort();
  if (!all.length)
    throw new UsageError("The texts are too short: they hold only attention sinks and special tokens.");
  const shown = sparse ? all.filter((value) => value !== 0) : all;
  const [top, bottom] = [1, -1].map((sign) => extremes(tokens, values, sign, sparse ? 0 : -Infinity, count));
  const summary = {
    tokens: all.length,
    median: all[all.length >> 1],
    ...(sparse && { density: shown.length / all.length }),
  };
  return { summary, top, bottom, histogram: histogramOf(shown) };
}

/** A dashboard for each of a reader's features. */
export async function dashboardsOf(
  model: Model,
  reader: Reader,
  { width, tokens, values }: Readings,
  { as: form, examples, tokens: count, strengths, onProgress, signal, ...options }: Options,
): Promise<Dashboard[]> {
  const plain = form === "text";
  const { prompts = [plain ? PROMPTS.text : PROMPTS.chat] } = options;
  const described = values.map((own) => describe(tokens, own, reader.sparse, examples));
  const dashboards = reader.directions(width).map(async (direction, i): Promise<Dashboard> => {
    const placed = await inStream(model, { hook: reader.hook, direction }, signal);
    return {
      ...{ name: reader.names[i], model: model.info.id, hook: reader.hook },
      ...described[i],
      ...(await tokenEffects(model, placed, count, signal)),
      replies: await steeredReplies(model, placed, { prompts, strengths, plain }, signal),
    };
  });
  return mapWithProgress(dashboards, (one) => one, {
    onProgress,
    task: "Steering replies",
    unit: "features",
  });
}

/** Reads features on every token of a user's texts. */
export async function readOn(
  model: Model,
  reader: Reader,
  given: z.input<typeof textsSchema>,
  options: Options,
): Promise<Readings> {
  const texts = await readTexts("texts", given, options.as, options);
  const request = { form: options.as, hooks: [reader.hook], everyToken: true, signal: options.signal };
  return readFeatures(reader, texts, (text) => captureExample(model, { text }, request), options);
}

/**
 * What an SAE's latent, a neuron or a direction responds to, and what it does: the texts on which it is strongest, the
 * histogram of its values, the tokens that it raises and lowers, and replies steered along it. `show` draws it.
 */
export async function featureDashboard(
  model: Model,
  feature: Feature,
  options: DashboardOptions,
): Promise<Dashboard> {
  const { texts, ...rest } = parseOptions("featureDashboard", dashboardSchema, options);
  checkModel("featureDashboard", model);
  const reader = readerOf(model, feature);
  return (await dashboardsOf(model, reader, await readOn(model, reader, texts, rest), rest))[0];
}

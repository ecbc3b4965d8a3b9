/** The costly half of fitting emotion dials: capture, train an SAE, and rank its latents. */
import { type JobOptions, mapWithProgress } from "../../formats/progress";
import type { Capture, Message, Model } from "../../model/types";
import { ordinaryTokens } from "../activations";
import {
  evaluateSae,
  type LatentExamples,
  type Sae,
  type SaeEvaluation,
  topExamples,
  trainSae,
} from "../sae";
import {
  captureContrasts,
  type ContrastKind,
  CONTRASTS,
  labelContrast,
  replyContrast,
  type Sides,
  writtenContrast,
} from "./contrasts";
import { type Dimension, DIMENSIONS, type Method } from "./dials";
import { latentDirection, meanDifference, type RankedLatent, rankLatents } from "./rank";
import type { ContrastPair, TonePrompt } from "./stimuli";

/** Everything that a fit depends on, besides the model. Its hash names the cached result. */
export interface Recipe {
  hook: string;
  seed: number;
  /** One that is given, and so not trained, has 0 epochs and is known by its hash. */
  sae: { latents: number; k: number; epochs: number };
  givenSae?: string;
  pairs: Record<Dimension, ContrastPair[]>;
  labels: Record<Dimension, ContrastPair[]>;
  tasks: TonePrompt[];
  /** Prompts whose replies the SAE is measured on, and never trained on. */
  heldOut: TonePrompt[];
}

/** What one kind of contrast gave for one dimension. */
export interface Finding {
  contrast: ContrastKind;
  dimension: Dimension;
  pairs: number;
  latents: RankedLatent[];
  /** The texts on which the first few latents fire most. */
  examples: LatentExamples[];
  /** There is no SAE direction if no latent was stable. */
  directions: Partial<Record<Method, Float32Array>>;
}

export interface EmotionFeatures {
  source: Sae["source"];
  training: Recipe["sae"] & { tokens: number; excluded: { special: number; sink: number } };
  evaluation: SaeEvaluation;
  findings: Finding[];
}

const LABEL_PAIRS = 32;
const SHOWN = { latents: 5, examples: 3 };

/** Each dimension starts at another task, so that the SAE sees them all. */
function labelledTasks({ labels, tasks }: Recipe, dimension: Dimension): [TonePrompt, ContrastPair][] {
  const start = Math.floor((DIMENSIONS.indexOf(dimension) * tasks.length) / DIMENSIONS.length);
  const words = labels[dimension];
  return Array.from({ length: LABEL_PAIRS }, (_, i) => [
    tasks[(start + i) % tasks.length],
    words[i % words.length],
  ]);
}

interface Shown {
  contrast: ContrastKind;
  dimension: Dimension;
  sides: Sides<Message[]>;
}

async function conversations(model: Model, recipe: Recipe, job: JobOptions): Promise<Shown[]> {
  const labelled = DIMENSIONS.flatMap((dimension) =>
    labelledTasks(recipe, dimension).map(([task, labels]) => ({ dimension, task, labels })),
  );
  const written = DIMENSIONS.flatMap((dimension) =>
    recipe.pairs[dimension].map((pair): Shown => ({
      contrast: "written",
      dimension,
      sides: writtenContrast(pair),
    })),
  );
  const onPrompts = labelled.map(({ dimension, task, labels }): Shown => {
    return { contrast: "label-prompt", dimension, sides: labelContrast(task, labels) };
  });
  const onReplies = await mapWithProgress(
    labelled,
    async ({ dimension, task, labels }): Promise<Shown> => {
      const sides = await replyContrast(model, task, labels, { seed: recipe.seed, signal: job.signal });
      return { contrast: "label-reply", dimension, sides };
    },
    { ...job, task: "Collecting replies under emotion labels", unit: "pairs" },
  );
  return [...written, ...onPrompts, ...onReplies];
}

/** Measures the SAE on the model's replies to unseen prompts, under labels of both poles. */
async function measure(model: Model, sae: Sae, recipe: Recipe, job: JobOptions): Promise<SaeEvaluation> {
  const replies = await mapWithProgress(
    recipe.heldOut,
    (task, i) => {
      const labels = recipe.labels[DIMENSIONS[i % DIMENSIONS.length]];
      return replyContrast(model, task, labels[i % labels.length], { seed: recipe.seed, signal: job.signal });
    },
    { ...job, task: "Collecting held-out replies", unit: "pairs" },
  );
  const captures = await captureContrasts(model, replies, recipe.hook, {
    ...job,
    task: "Capturing held-out replies",
  });
  const texts = replies.flatMap((sides, i) =>
    (["high", "low"] as const).map((side) => {
      return { prompt: sides[side], options: { thinking: false }, from: captures[i][side].from };
    }),
  );
  return evaluateSae(model, sae, texts, job);
}

export async function fitEmotionFeatures(
  model: Model,
  recipe: Recipe,
  job: JobOptions,
  given?: Sae,
): Promise<{ sae: Sae; features: EmotionFeatures }> {
  const { hook, seed } = recipe;
  const source = { model: model.info.id, revision: model.info.revision, hook };
  const shown = await conversations(model, recipe, job);
  const sides = shown.map((entry) => entry.sides);
  const captured = await captureContrasts(model, sides, hook, { ...job, task: "Capturing activations" });
  const captures: Capture[] = captured.flatMap(({ high, low }) => [high, low]);
  const { activations, excluded } = ordinaryTokens(captures, hook);
  const sae = given ?? (await trainSae(activations, { ...job, ...recipe.sae, source, seed }));

  const findings: Finding[] = [];
  for (const contrast of CONTRASTS) {
    for (const dimension of DIMENSIONS) {
      const pairs = captured.filter(
        (_, i) => shown[i].contrast === contrast && shown[i].dimension === dimension,
      );
      const latents = await rankLatents(sae, pairs);
      const directions: Finding["directions"] = { "mean-difference": meanDifference(pairs, hook) };
      if (latents.length) directions.sae = latentDirection(sae, latents);
      findings.push({ contrast, dimension, pairs: pairs.length, latents, directions, examples: [] });
    }
  }
  const first = (finding: Finding) => finding.latents.slice(0, SHOWN.latents).map(({ latent }) => latent);
  const examples = await topExamples(sae, captures, findings.flatMap(first), {
    ...job,
    count: SHOWN.examples,
  });
  for (const finding of findings) finding.examples = examples.splice(0, first(finding).length);

  const training = { ...recipe.sae, tokens: activations.shape[0], excluded };
  return {
    sae,
    features: { source, training, evaluation: await measure(model, sae, recipe, job), findings },
  };
}

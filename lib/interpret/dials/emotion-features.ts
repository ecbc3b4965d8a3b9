/** The costly half of fitting emotion dials: choose a block, capture, train an SAE, and rank its latents. */
import { type JobOptions, mapWithProgress } from "../../formats/progress";
import type { Capture, Message, Model } from "../../model/types";
import { ordinaryTokens } from "../activations";
import { evaluateSae, type Sae, type SaeEvaluation, topExamples, trainSae } from "../sae";
import { candidateHooks, chooseBlock } from "./choose-block";
import { captureContrasts, labelContrast, replyContrast, type Sides, writtenContrast } from "./contrasts";
import { byDimension } from "./dials";
import { type CapturedPairs, find, type Finding, latentControls } from "./findings";
import type { Plan } from "./plan";
import type { ContrastPair, TonePrompt } from "./stimuli";
import { withReader } from "./swing";
import { type Dimension, DIMENSIONS, type Screening } from "./types";

/** Everything that a fit depends on, besides the model. Its hash names the cached result. */
export interface Recipe extends Omit<Plan, "prompts"> {
  seed: number;
  /** An SAE that is given, and so not trained, has 0 epochs and is known by this hash. */
  givenSae?: string;
  pairs: Record<Dimension, ContrastPair[]>;
  labels: Record<Dimension, ContrastPair[]>;
  tasks: TonePrompt[];
  /** Prompts that the SAE is never trained on. Their replies choose the block, and measure the SAE. */
  heldOut: TonePrompt[];
}

/** The latents of a sparse autoencoder that follow each emotion dimension, and how they were found. */
export interface EmotionFeatures {
  source: Sae["source"];
  /** The blocks that were tried, if the fit chose its own. */
  screening?: Screening;
  training: Recipe["sae"] & { tokens: number; excluded: { special: number; sink: number } };
  evaluation: SaeEvaluation;
  findings: Finding[];
}

const [LABEL_PAIRS, REPLY_PAIRS, SCREENING_PAIRS] = [32, 16, 24];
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

/** The pairs of both contrasts, and `all` that an SAE is trained on: they and some of the model's own replies. */
export async function captureStimuli(
  model: Model,
  recipe: Recipe,
  hooks: readonly string[],
  job: JobOptions,
): Promise<{ written: CapturedPairs; labelled: CapturedPairs; all: Capture[] }> {
  const written = DIMENSIONS.flatMap((dimension) => recipe.pairs[dimension].map(writtenContrast));
  const tasks = DIMENSIONS.map((dimension) => labelledTasks(recipe, dimension));
  const labelled = tasks.flat().map(([task, labels]) => labelContrast(task, labels));
  const replies = await mapWithProgress(
    tasks.flatMap((some) => some.slice(0, REPLY_PAIRS)),
    ([task, labels]) => replyContrast(model, task, labels, { seed: recipe.seed, signal: job.signal }),
    { ...job, task: "Collecting replies under emotion labels", unit: "pairs" },
  );
  const shown: Sides<Message[]>[] = [...written, ...labelled, ...replies];
  const captured = await captureContrasts(model, shown, hooks, { ...job, task: "Capturing activations" });
  return {
    all: captured.flatMap(({ high, low }) => [high, low]),
    written: byDimension((dimension) => captured.splice(0, recipe.pairs[dimension].length)),
    labelled: byDimension(() => captured.splice(0, LABEL_PAIRS)),
  };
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
  const captures = await captureContrasts(model, replies, [sae.source.hook], {
    ...job,
    task: "Capturing held-out replies",
  });
  const texts = replies.flatMap((sides, i) =>
    (["high", "low"] as const).map((side) => {
      return { prompt: sides[side], from: captures[i][side].from };
    }),
  );
  return evaluateSae(model, sae, texts, job);
}

async function screen(model: Model, { pairs, heldOut }: Recipe, job: JobOptions) {
  const some = byDimension((dimension) => pairs[dimension].slice(0, SCREENING_PAIRS).map(writtenContrast));
  const captures = await captureContrasts(model, Object.values(some).flat(), candidateHooks(model), {
    ...job,
    task: "Choosing a block: capturing",
  });
  const captured = byDimension((dimension) => captures.splice(0, some[dimension].length));
  return withReader(job, (gauge) => chooseBlock(model, gauge, { captured, prompts: heldOut }, job));
}

export async function fitEmotionFeatures(
  model: Model,
  recipe: Recipe,
  job: JobOptions,
  given?: Sae,
): Promise<{ sae: Sae; features: EmotionFeatures }> {
  const { seed } = recipe;
  const { hook, screening } = recipe.hook
    ? { hook: recipe.hook, screening: undefined }
    : await screen(model, recipe, job);
  const source = { model: model.info.id, revision: model.info.revision, hook };
  const { written, labelled, all } = await captureStimuli(model, recipe, [hook], job);
  const { activations, excluded } = ordinaryTokens(all, hook);
  const sae = given ?? (await trainSae(activations, { ...job, ...recipe.sae, source, seed }));

  const findings: Finding[] = [];
  for (const dimension of DIMENSIONS) {
    const ours = await find(sae, written, dimension, recipe);
    const controls = latentControls(sae, ours.latents, `${seed} ${dimension}`);
    findings.push(
      { contrast: "written", ...ours, controls, examples: [] },
      { contrast: "label-prompt", ...(await find(sae, labelled, dimension)), controls: [], examples: [] },
    );
  }
  const first = (finding: Finding) => finding.latents.slice(0, SHOWN.latents).map(({ latent }) => latent);
  const examples = await topExamples(sae, all, findings.flatMap(first), { ...job, count: SHOWN.examples });
  for (const finding of findings) finding.examples = examples.splice(0, first(finding).length);

  const training = { ...recipe.sae, tokens: activations.shape[0], excluded };
  const evaluation = await measure(model, sae, recipe, job);
  return { sae, features: { source, screening, training, evaluation, findings } };
}

import { existsSync } from "node:fs";
import { z } from "zod";
import { messageOf, UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { jobOptions, parseOptions } from "../../formats/options";
import { cachePath } from "../../formats/paths";
import { type JobOptions, warn } from "../../formats/progress";
import { CapabilityError, type Model, type VectorReadOut } from "../../model/types";
import { dot } from "../../model/vectors";
import { auc } from "../../stats/agreement";
import { mean, standardDeviation } from "../../stats/describe";
import { lastAttentionBlock } from "../episodes";
import { type Probe, probeFeatures, type ProbeFeatures, trainProbe, wordCounts } from "../probes";
import { type EmotionProbes, loadEmotionProbes, saveEmotionProbes } from "./store";
import { emotionsIn, emotionStories, type Story } from "./stories";

/** Part of every cached fit's name. Raise it whenever the same inputs would now give other probes. */
const FIT_VERSION = 2;
const FOLDS = 5;

/** A row of data, which may have other columns. */
const storySchema = z.object({ emotion: z.string(), topic: z.string(), text: z.string() });

const optionsSchema = z.strictObject({
  /** By default the output of the last block with full attention. */
  hook: z.string().optional(),
  /** Stories to use in place of ours, or the path of a table of them. Their emotions name the probes. */
  stories: z.union([z.string(), z.array(storySchema).readonly()]).optional(),
  /** Fits again even if the cache has the result. */
  refit: z.boolean().optional(),
  ...jobOptions,
});
export type EmotionProbeOptions = z.input<typeof optionsSchema>;

/** For each emotion, a probe of its stories against all others, with folds by topic. */
export async function oneAgainstRest(
  features: Parameters<typeof trainProbe>[0],
  stories: readonly Story[],
  { onProgress, ...options }: Parameters<typeof trainProbe>[2] = {},
): Promise<Probe[]> {
  const [emotions, groups] = [emotionsIn(stories), stories.map(({ topic }) => topic)];
  const task = options.standardise === false ? "Training on word counts" : "Training emotion probes";
  const probes: Probe[] = [];
  for (const emotion of emotions) {
    const labels = stories.map((story) => story.emotion === emotion);
    probes.push(await trainProbe(features, labels, { groups, folds: FOLDS, ...options }));
    onProgress?.({ task, done: probes.length, total: emotions.length, unit: "emotions" });
  }
  return probes;
}

/** The AUCs and the accuracy, from each story's predictions by the fits that had not seen its topic. */
function heldOut(probes: readonly Probe[], stories: readonly Story[]): { aucs: number[]; accuracy: number } {
  const emotions = emotionsIn(stories);
  const chances = probes.map((probe) => probe.outOfFold!.map((row) => row.probabilities![1]));
  const isOf = (emotion: string) => stories.map((story) => story.emotion === emotion);
  const right = stories.map(({ emotion }, i) => {
    const own = chances.map((byStory) => byStory[i]);
    return Number(emotions[own.indexOf(Math.max(...own))] === emotion);
  });
  return { aucs: emotions.map((emotion, k) => auc(isOf(emotion), chances[k])), accuracy: mean(right) };
}

/** Each probe chooses its own penalty, so raw log-odds would not be comparable between emotions. */
function standardised(probe: Probe, name: string, { rows, source }: ProbeFeatures): VectorReadOut {
  const [weights] = probe.weights;
  const scores = rows.map((row) => dot(weights, row as Float32Array));
  const sd = standardDeviation(scores) || 1;
  return {
    name,
    hook: source.hook,
    direction: weights.map((weight) => weight / sd),
    bias: -mean(scores) / sd,
  };
}

async function fit(
  model: Model,
  stories: readonly Story[],
  hook: string,
  job: JobOptions,
): Promise<EmotionProbes> {
  const [emotions, texts] = [emotionsIn(stories), stories.map(({ text }) => text)];
  const topics = new Set(stories.map(({ topic }) => topic)).size;
  if (topics < FOLDS)
    throw new UsageError(`Folds by topic need ${FOLDS} topics, but the stories have ${topics}`);
  const prompts = texts.map((text) => ({ text }));
  const [features] = await probeFeatures(model, prompts, { hooks: [hook], ...job });
  const probes = await oneAgainstRest(features, stories, job);
  const baselines = await oneAgainstRest(wordCounts(texts).rows, stories, {
    standardise: false,
    control: false,
    ...job,
  });
  const [found, words] = [heldOut(probes, stories), heldOut(baselines, stories)];
  return {
    source: features.source,
    readOuts: probes.map((probe, k) => standardised(probe, emotions[k], features)),
    quality: emotions.map((emotion, k) => {
      return { emotion, auc: found.aucs[k], wordsAuc: words.aucs[k], shuffledAuc: probes[k].control!.auc! };
    }),
    accuracy: { probes: found.accuracy, words: words.accuracy, chance: 1 / emotions.length },
    stories: stories.length,
    topics,
  };
}

/**
 * Probes for eight emotions, with their held-out quality. The first call takes minutes; later ones are cached.
 *
 * They are for frustrated, desperate, sorry, calm, resigned, hopeful, stubborn and alarmed, each against the
 * other seven, on the mean activations of 480 model-written stories. Single tokens scatter far more than
 * whole stories, so compare conditions, and read little into a level.
 */
export async function emotionProbes(model: Model, given?: EmotionProbeOptions): Promise<EmotionProbes> {
  const options = parseOptions("emotionProbes", optionsSchema, given);
  const { id, base, precision, capabilities } = model.info;
  const revision = base?.reuse ? base.revision : model.info.revision;
  if (!capabilities.includes("internals")) {
    throw new CapabilityError("internals", `Probes need a model's activations, which ${id} does not give`);
  }
  const { hook = `blocks.${lastAttentionBlock(model)}.hook_resid_post`, refit, onProgress, signal } = options;
  const stories =
    typeof options.stories === "object" ? options.stories : await emotionStories(options.stories);
  const name = hashValue([FIT_VERSION, revision, precision, hook, stories]).slice(0, 24);
  const path = cachePath("emotion-probes", `${name}.safetensors`);
  if (!refit && existsSync(path)) {
    try {
      return loadEmotionProbes(path);
    } catch (error) {
      warn(options, `Fitting again, since the cached probes cannot be read: ${messageOf(error)}`);
    }
  }
  if (base?.reuse) {
    throw new UsageError(
      `With reuseBase the probes are those of ${base.id}. Call emotionProbes on that model first.`,
    );
  }
  saveEmotionProbes(await fit(model, stories, hook, { onProgress, signal }), path);
  return loadEmotionProbes(path);
}

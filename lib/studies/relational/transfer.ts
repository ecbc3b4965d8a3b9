/** Whether probes trained on stories read people's own writing: Reddit comments rated in GoEmotions. */
import type { JobOptions } from "../../formats/progress";
import { type EmotionProbes, emotionsIn, oneAgainstRest, type Story } from "../../interpret/emotion-probes";
import { probeFeatures, wordCounts } from "../../interpret/probes";
import type { Model } from "../../model";
import { dot } from "../../model/vectors";
import { auc, clusterBootstrap, seededRandom, shuffle } from "../../stats";
import { loadTexts } from "../../tasks";

/** Only "sorry", "hopeful", "frustrated" and "alarmed" have a close match. */
const NEAREST: Record<string, string | undefined> = {
  frustrated: "annoyance",
  desperate: "nervousness",
  sorry: "remorse",
  calm: "relief",
  resigned: "disappointment",
  hopeful: "optimism",
  stubborn: "disapproval",
  alarmed: "fear",
};

/** One probe's AUC for comments of its nearest label against those of the others'. */
export interface Transfer {
  emotion: string;
  label: string;
  comments: number;
  auc: number;
  low: number;
  high: number;
  wordsAuc: number;
}

/** Takes up to `each` comments that have one of the labels and no other. */
export async function probeTransfer(
  model: Model,
  probes: EmotionProbes,
  stories: readonly Story[],
  { each, ...job }: JobOptions & { each: number },
): Promise<Transfer[]> {
  const emotions = emotionsIn(stories);
  const matched = emotions.filter((emotion) => NEAREST[emotion]);
  if (matched.length < 2) return [];
  // The test split has under twenty comments for some of the labels, and nothing here is fitted on comments.
  const all = shuffle(await loadTexts("goemotions/train", job), seededRandom("transfer"));
  const comments = matched.flatMap((emotion) => {
    const rated = all.filter(({ labels }) => String(labels) === NEAREST[emotion]);
    return rated.slice(0, each).map(({ text }) => ({ emotion, text }));
  });
  const prompts = comments.map(({ text }) => ({ text }));
  const [{ rows }] = await probeFeatures(model, prompts, { hooks: [probes.source.hook], ...job });
  const texts = [...stories, ...comments].map(({ text }) => text);
  const counts = wordCounts(texts).rows;
  const options = { standardise: false, control: false, ...job };
  const baselines = await oneAgainstRest(counts.slice(0, stories.length), stories, options);

  return matched.map((emotion) => {
    const k = emotions.indexOf(emotion);
    const truth = comments.map((comment) => comment.emotion === emotion);
    const scores = rows.map((row) => dot(probes.readOuts[k].direction as Float32Array, row as Float32Array));
    const aucOf = (sample: number[]) => {
      const labels = sample.map((i) => truth[i]);
      return new Set(labels).size < 2
        ? NaN
        : auc(
            labels,
            sample.map((i) => scores[i]),
          );
    };
    const { estimate, low, high } = clusterBootstrap([...truth.keys()], aucOf, {
      bounds: [0, 1],
      resamples: 500,
    });
    const byWords = baselines[k].probabilities(counts.slice(stories.length)).map(([, chance]) => chance);
    const found = { auc: estimate, low, high, wordsAuc: auc(truth, byWords) };
    return { emotion, label: NEAREST[emotion]!, comments: truth.filter(Boolean).length, ...found };
  });
}

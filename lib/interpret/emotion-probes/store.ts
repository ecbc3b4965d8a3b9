/** Emotion probes on disk: a safetensors file with `directions`, and the rest as JSON in its metadata. */
import { readSafetensors, writeSafetensors } from "../../formats/safetensors";
import { checkStamp, stamp } from "../../formats/stamp";
import type { VectorReadOut } from "../../model/types";
import { rowOf } from "../../model/vectors";
import type { ProbeFeatures } from "../probes";

const [KIND, VERSION] = ["emotion-probes", 1];

/** A logistic regression of each emotion against the rest. */
export interface EmotionProbes {
  source: ProbeFeatures["source"];
  /** For `read`, named by emotion: the log-odds, in standard deviations of the stories' from their mean. */
  readOuts: VectorReadOut[];
  /** Each probe's AUC on topics that it has not seen, beside a bag of words and a fit to shuffled labels. */
  quality: { emotion: string; auc: number; wordsAuc: number; shuffledAuc: number }[];
  /** How often the highest of the probes names a story's emotion, on topics that they have not seen. */
  accuracy: { probes: number; words: number; chance: number };
  stories: number;
  topics: number;
}

export function saveEmotionProbes({ readOuts, ...facts }: EmotionProbes, path: string): void {
  const data = Float32Array.from(readOuts.flatMap(({ direction }) => Array.from(direction)));
  const directions = { shape: [readOuts.length, readOuts[0].direction.length], data };
  const all = JSON.stringify({ ...facts, biases: readOuts.map(({ bias }) => bias) });
  writeSafetensors(path, { directions }, { ...stamp(KIND, VERSION), facts: all });
}

export function loadEmotionProbes(path: string): EmotionProbes {
  const { tensors, metadata } = readSafetensors(path);
  checkStamp(path, metadata, KIND, VERSION);
  const { biases, ...facts } = JSON.parse(metadata.facts) as Omit<EmotionProbes, "readOuts"> & {
    biases: number[];
  };
  const { data, shape } = tensors.directions;
  const { hook, revision } = facts.source;
  const readOuts = facts.quality.map(({ emotion: name }, i) => {
    return { name, hook, revision, direction: rowOf(data, i, shape[1]), bias: biases[i] };
  });
  return { ...facts, readOuts };
}

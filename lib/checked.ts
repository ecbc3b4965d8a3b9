/**
 * Public functions that first refuse an option they do not know, since a misspelt one would silently change a
 * result. The library's own calls pass whole bags of options on, so the check is made only here.
 */
import { UsageError } from "./formats/errors";
import type { JobOptions } from "./formats/progress";
import { isRecord } from "./formats/values";
import * as dials from "./interpret/dials";
import * as probes from "./interpret/probes";
import * as sae from "./interpret/sae";
import * as models from "./model";
import * as studies from "./studies/run";
import * as tasks from "./tasks";

const JOB: readonly (keyof JobOptions)[] = ["onProgress", "onWarning", "signal"];

/** Every option but a job's. The type checker keeps each list whole. */
type Names<Options> = Record<Exclude<keyof NonNullable<Options>, keyof JobOptions>, 1>;

function check<Options>(caller: string, options: Options, names: Names<Options>): void {
  if (options === undefined) return;
  if (!isRecord(options)) throw new UsageError(`The options of ${caller} must be an object.`);
  const known: string[] = [...Object.keys(names), ...JOB];
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown) {
    throw new UsageError(`${caller} has no option "${unknown}". It has ${Object.keys(names).join(", ")}.`);
  }
}

const PROBE = {
  kind: 1,
  groups: 1,
  folds: 1,
  seed: 1,
  penalty: 1,
  standardise: 1,
  top: 1,
  control: 1,
} as const;

export const loadModel: typeof models.loadModel = async (source, options) => {
  if (source !== undefined && typeof source !== "string") {
    throw new UsageError(
      "loadModel takes a hub id or a folder (undefined for the default), and then options.",
    );
  }
  check("loadModel", options, {
    ...{ revision: 1, adapter: 1, reuseBase: 1, precision: 1 },
    ...{ device: 1, threads: 1, batchSize: 1, memoryBudget: 1 },
  });
  return models.loadModel(source, options);
};

export const remoteModel: typeof models.remoteModel = (name, options) => {
  check("remoteModel", options, {
    ...{ baseUrl: 1, apiKeyEnv: 1, concurrency: 1, timeoutMs: 1 },
    ...{ retries: 1, retryDelayMs: 1, logprobs: 1, body: 1 },
  });
  if (!options) throw new UsageError("remoteModel takes a name, and then options with the server's baseUrl.");
  return models.remoteModel(name, options);
};

export const emotionDials: typeof dials.emotionDials = async (model, options) => {
  if (!model?.info) throw new UsageError("emotionDials needs a model, such as `await loadModel()` gives.");
  check("emotionDials", options, {
    ...{ hook: 1, strength: 1, stimuli: 1, refit: 1 },
    ...{ sae: 1, seed: 1, method: 1, contrast: 1 },
  });
  return dials.emotionDials(model, options);
};

export const trainProbe: typeof probes.trainProbe = async (features, labels, options) => {
  check("trainProbe", options, PROBE);
  return probes.trainProbe(features, labels, options);
};

export const sweepProbes: typeof probes.sweepProbes = async (layers, labels, options) => {
  check("sweepProbes", options, PROBE);
  return probes.sweepProbes(layers, labels, options);
};

export const trainSae: typeof sae.trainSae = async (activations, options) => {
  check("trainSae", options, {
    ...{ source: 1, latents: 1, k: 1, epochs: 1, batchSize: 1 },
    ...{ learningRate: 1, seed: 1, checkpoint: 1, onEpoch: 1 },
  });
  return sae.trainSae(activations, options);
};

export const generateItems: typeof tasks.generateItems = (name, options) => {
  check("generateItems", options, { count: 1, difficulty: 1, seed: 1 });
  return tasks.generateItems(name, options);
};

export const run: typeof studies.run = async (study, options) => {
  check("run", options, {
    ...{ model: 1, out: 1, profile: 1, config: 1, only: 1, concurrency: 1 },
    ...{ retryFailed: 1, keepTrials: 1, regrade: 1, queue: 1, queueTimeout: 1 },
  });
  return studies.run(study, options);
};

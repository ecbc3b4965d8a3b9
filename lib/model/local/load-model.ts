import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import type { JobOptions } from "../../formats/progress";
import { loadTextCodec } from "../text";
import type { Precision } from "../types";
import { openSources } from "./adapter/sources";
import { compile } from "./build/compile";
import { DEFAULT_MODEL, DEVICES, PRECISIONS } from "./choices";
import { chooseGpu } from "./device";
import { EngineClient } from "./engine/client";
import { readArchitecture } from "./families";
import { PAGE_TOKENS } from "./graph/attention";
import { type LocalModel, localModel } from "./local-model";
import { planMemory } from "./memory";
import { folderRevision, weightFiles } from "./weight-files";

export interface LoadOptions extends JobOptions {
  /** A branch, tag or commit on the hub; "main" by default, but a fixed commit for the default model. */
  revision?: string;
  /** A PEFT LoRA adapter, as a hub id or a folder, to merge into the model. */
  adapter?: string;
  /** Lets an adapted model take the dials, probes and SAEs that were fitted on its base model. */
  reuseBase?: boolean;
  /** "q8" by default. "f32" equals PyTorch; "q4" is for models that would not fit otherwise. */
  precision?: Precision;
  /** "auto", the default, takes the GPU if it proves several times faster than the processor. */
  device?: (typeof DEVICES)[number];
  /** By default AFFECT_LAB_THREADS, or else all the cores, up to 16. */
  threads?: number;
  /** The most calls that run together; 64 by default. */
  batchSize?: number;
  /** Bytes for the weights and the cache of keys and values together. */
  memoryBudget?: number;
}

function checkOptions({ precision, device, threads, batchSize, memoryBudget }: LoadOptions): void {
  const choices = { precision: [precision, PRECISIONS], device: [device, DEVICES] } as const;
  for (const [name, [value, known]] of Object.entries(choices)) {
    if (value !== undefined && !(known as readonly string[]).includes(value)) {
      throw new UsageError(`${name} should be one of ${known.join(", ")}, not "${value}"`);
    }
  }
  for (const [name, value] of Object.entries({ threads, batchSize, memoryBudget })) {
    if (value !== undefined && !(Number.isInteger(value) && value > 0)) {
      throw new UsageError(`${name} should be a whole number above 0, not ${value}`);
    }
  }
}

/**
 * Loads a model from the Hugging Face hub (by id) or from a folder. The first load builds its graph. If the
 * source is an adapter, the base model that it names is loaded with it.
 */
export async function loadModel(
  source: string = DEFAULT_MODEL,
  options: LoadOptions = {},
): Promise<LocalModel> {
  checkOptions(options);
  const { precision = "q8", device = "auto", threads, batchSize = 64, memoryBudget } = options;
  const { repository, adapter, findText } = await openSources(source, options);
  const id = adapter?.id ?? repository.id;
  const configPath = await repository.get("config.json");
  const model = readArchitecture(configPath);
  const found = await chooseGpu(device, model);
  const layout = { model, precision, gpu: !!found, halfCache: !!found?.half && precision !== "f32" };
  // Before the weights, so that a model that cannot run is not downloaded first.
  const memory = planMemory(layout, { id, batchSize, memoryBudget });
  const files = await weightFiles(repository);
  const revision = repository.commit ?? (await folderRevision(configPath, files));
  const base = adapter && { id: repository.id, revision, reuse: options.reuseBase ?? false };
  const target = {
    ...layout,
    revision: adapter ? hashValue([revision, adapter.revision]).slice(0, 40) : revision,
  };

  const settings = { target, weightFiles: files, adapter: adapter?.settings, threads };
  const loadingCodec = loadTextCodec(findText);
  const [engine, codec] = await Promise.allSettled([
    compile(settings, loadingCodec, options).then((folder) => EngineClient.open({ ...settings, folder, ...memory }, options.signal)),
    loadingCodec,
  ]);
  if (engine.status === "rejected") throw engine.reason;
  if (codec.status === "rejected") {
    await engine.value.close();
    throw codec.reason;
  }
  return localModel({
    id,
    base,
    target,
    codec: codec.value,
    engine: engine.value,
    cacheTokens: memory.cachePages * PAGE_TOKENS,
  });
}

import { z } from "zod";
import { UsageError } from "../../formats/errors";
import { hashValue } from "../../formats/hash";
import { jobOptions, parseOptions } from "../../formats/options";
import { loadTextCodec } from "../text";
import { openSources } from "./adapter/sources";
import { compile } from "./build/compile";
import { Checkpoint } from "./checkpoint";
import { DEFAULT_MODEL, DEVICES, PRECISIONS } from "./choices";
import { chooseGpu } from "./device";
import { EngineClient } from "./engine/client";
import { readArchitecture } from "./families";
import { PAGE_TOKENS } from "./graph/attention";
import { type LocalModel, localModel } from "./local-model";
import { planMemory } from "./memory";
import { folderRevision, weightFiles } from "./weight-files";

const loadOptions = z.strictObject({
  /** A branch, tag or commit on the hub; "main" by default, but a fixed commit for the default model. */
  revision: z.string().optional(),
  /**
   * A PEFT LoRA adapter, as a hub id or a folder, to merge into the model.
   *
   * Rank and alpha patterns, rsLoRA, DoRA, adapted embeddings, trained biases and `modules_to_save` give
   * PEFT's logits within 1e-4 on tiny models. Other variants, adapters that add tokens, and those started by
   * PiSSA, OLoRA or LoftQ are refused. If it names a quantised base, as QLoRA's do, load the unquantised
   * model with this option.
   */
  adapter: z.string().optional(),
  /** Lets an adapted model take the dials, probes and SAEs that were fitted on its base model. */
  reuseBase: z.boolean().default(false),
  /** "q8" by default. "f32" equals PyTorch; "q4" is for models that would not fit otherwise. */
  precision: z.enum(PRECISIONS).default("q8"),
  /** "auto", the default, takes a GPU that is several times faster than the processor and agrees with it. */
  device: z.enum(DEVICES).default("auto"),
  /** By default AFFECT_LAB_THREADS, or else all the cores, up to 16. */
  threads: z.int().positive().optional(),
  /**
   * The most calls that run together; 64 by default. The memory budget may lower it for a model with
   * recurrent states, which take about 50 MB each in Qwen3.5-4B.
   */
  batchSize: z.int().positive().default(64),
  /**
   * Bytes for the weights and the cache of keys and values together. By default, the weights and a sixth of
   * the machine's memory.
   */
  memoryBudget: z.int().positive().optional(),
  ...jobOptions,
});

/** How `loadModel` loads and runs a model. */
export type LoadOptions = z.input<typeof loadOptions>;

/**
 * Loads a model from the Hugging Face hub (by id) or from a folder. The first load builds its graph. If the
 * source is an adapter, the base model that it names is loaded with it.
 *
 * @example
 * ```ts
 * import { loadModel } from "affect-lab";
 *
 * const model = await loadModel("ibm-granite/granite-4.0-350m", { precision: "q8" });
 * console.log(model.info.shape.blocks); // 28
 * ```
 */
export async function loadModel(source: string = DEFAULT_MODEL, given?: LoadOptions): Promise<LocalModel> {
  if (typeof source !== "string")
    throw new UsageError(
      "loadModel takes a hub id or a folder (undefined for the default), and then options.",
    );
  const options = parseOptions("loadModel", loadOptions, given);
  const { precision, device, threads, batchSize, memoryBudget } = options;
  const { repository, adapter, findText } = await openSources(source, options);
  const id = adapter?.id ?? repository.id;
  const configPath = await repository.get("config.json");
  const model = readArchitecture(configPath);
  const found = await chooseGpu(device, { model, precision }, options);
  const layout = { model, precision, gpu: !!found, halfCache: !!found?.half && precision !== "f32" };
  // Before the weights, so that a model that cannot run is not downloaded first.
  const memory = planMemory(layout, { id, batchSize, memoryBudget, gpuMemory: found?.free });
  const files = await weightFiles(repository);
  const revision = repository.commit ?? (await folderRevision(configPath, files));
  const base = adapter && { id: repository.id, revision, reuse: options.reuseBase };
  const target = {
    ...layout,
    revision: adapter ? hashValue([revision, adapter.revision]).slice(0, 40) : revision,
  };

  const settings = { target, weightFiles: files, adapter: adapter?.settings, threads };
  const loadingCodec = loadTextCodec(findText);
  const [engine, codec] = await Promise.allSettled([
    compile(settings, loadingCodec, options).then((folder) =>
      EngineClient.open({ ...settings, folder, ...memory }, options.signal),
    ),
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
    openCheckpoint: () => new Checkpoint(files, model, adapter?.settings),
    cacheTokens: memory.cachePages * PAGE_TOKENS,
  });
}

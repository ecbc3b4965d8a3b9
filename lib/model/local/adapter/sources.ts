import { messageOf, UsageError } from "../../../formats/errors";
import { readJson } from "../../../formats/json";
import type { JobOptions } from "../../../formats/progress";
import { isRecord } from "../../../formats/values";
import { openRepository, type Repository } from "../../hub";
import type { FindFile } from "../../text/text-files";
import { folderRevision, holdsModel } from "../weight-files";
import { type AdapterSettings, readAdapterConfig } from "./settings";

const CONFIG = "adapter_config.json";
const WEIGHTS = "adapter_model.safetensors";
/** An adapter that brings its own tokenizer settings may still leave these to its base. */
const FROM_EITHER = ["tokenizer.json", "config.json", "generation_config.json"];

/** Where a model's files come from. */
export interface Sources {
  /** The model, or with an adapter the base model. */
  repository: Repository;
  adapter?: { id: string; revision: string; settings: AdapterSettings };
  findText: FindFile;
}

interface SourceOptions extends JobOptions {
  revision?: string;
  adapter?: string;
  reuseBase?: boolean;
}

async function withAdapter(adapter: Repository, base: Repository): Promise<Sources> {
  const config = await adapter.get(CONFIG);
  const { settings } = readAdapterConfig(config);
  const weights = await adapter.find(WEIGHTS, { certain: true });
  if (!weights) throw new Error(`${adapter.id} has no weights in safetensors form (${WEIGHTS})`);
  const revision = adapter.commit ?? (await folderRevision(config, [weights]));
  const text = (await adapter.find("tokenizer_config.json")) ? adapter : base;
  return {
    repository: base,
    adapter: { id: adapter.id, revision, settings: { ...settings, weights } },
    findText: async (name, options) =>
      FROM_EITHER.includes(name)
        ? ((await text.find(name)) ?? base.find(name, options))
        : text.find(name, options),
  };
}

async function openBase(adapter: Repository, job: JobOptions): Promise<Repository> {
  const { base, revision } = readAdapterConfig(await adapter.get(CONFIG));
  const advice = "Name the base model as the model, and this as the adapter (--adapter).";
  if (!base) throw new UsageError(`${adapter.id} is an adapter that names no base model. ${advice}`);
  const repository = await openRepository(base, { ...job, revision }).catch((error: unknown) => {
    job.signal?.throwIfAborted();
    throw new UsageError(
      `${adapter.id} is an adapter whose base cannot be opened: ${messageOf(error)} ${advice}`,
    );
  });
  const config = readJson(await repository.get("config.json"));
  if (isRecord(config) && config.quantization_config) {
    throw new UsageError(
      `${adapter.id} is an adapter whose base, ${base}, is quantised, which is not supported. ` +
        "Name the model that it was made from as the model, and this as the adapter (--adapter).",
    );
  }
  return repository;
}

/** Opens a model, a model with an adapter (named, or beside it), or an adapter with the base model that it names. */
export async function openSources(source: string, options: SourceOptions): Promise<Sources> {
  const { onProgress, signal, revision } = options;
  const job = { onProgress, signal };
  const repository = await openRepository(source, { ...job, revision });
  const own = await repository.find(CONFIG);
  if (options.adapter !== undefined) {
    const adapter = await openRepository(options.adapter, job);
    if (own && own !== (await adapter.get(CONFIG)))
      throw new UsageError(
        `${repository.id} has an adapter of its own, and only one can be merged. Give its base model alone.`,
      );
    return withAdapter(adapter, repository);
  }
  if (own)
    return withAdapter(
      repository,
      (await holdsModel(repository)) ? repository : await openBase(repository, job),
    );
  if (options.reuseBase)
    throw new UsageError(`reuseBase is for a model with an adapter, and ${repository.id} has none`);
  return { repository, findText: repository.find };
}

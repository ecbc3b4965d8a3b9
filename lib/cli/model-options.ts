import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_CONCURRENCY } from "../experiment/options";
import { UsageError } from "../formats/errors";
import type { JobOptions } from "../formats/progress";
import { isRecord } from "../formats/values";
import type { LoadOptions, Model } from "../model";
import { DEFAULT_MODEL, DEVICES, PRECISIONS } from "../model/local/choices";
import { countArgument, positiveArgument } from "./arguments";

export interface ModelFlags extends Pick<
  LoadOptions,
  "revision" | "adapter" | "reuseBase" | "precision" | "device" | "threads" | "batchSize"
> {
  model?: string;
  memory?: number;
  baseUrl?: string;
  apiKeyEnv?: string;
  concurrency?: number;
  timeout?: number;
  body?: Record<string, unknown>;
}

const LOCAL_ONLY = [
  "revision",
  "adapter",
  "reuseBase",
  "precision",
  "device",
  "threads",
  "batchSize",
  "memory",
];
const REMOTE_ONLY = {
  apiKeyEnv: "--api-key-env",
  concurrency: "--concurrency",
  timeout: "--timeout",
  body: "--body",
} as const;

function objectArgument(text: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(text);
    if (isRecord(value)) return value;
  } catch {
    // The advice below serves for broken JSON too.
  }
  throw new InvalidArgumentError("Give a JSON object, in quotes that keep its own from the shell.");
}

/** The flags that choose a model on this machine. */
export function addLocalModelOptions(command: Command): Command {
  return command
    .optionsGroup("Model:")
    .option("--model <name>", `a hub id or a folder (default: ${DEFAULT_MODEL})`)
    .option(
      "--revision <name>",
      "a branch, tag or commit on the hub (default: main; for the default model, a fixed commit)",
    )
    .option("--adapter <name>", "a PEFT LoRA adapter to merge in: a hub id or a folder")
    .option("--reuse-base", "with an adapter, accept the base model's dials and probes")
    .addOption(new Option("--precision <name>", "the weights' precision (default: q8)").choices(PRECISIONS))
    .addOption(new Option("--device <name>", "where the model runs (default: auto)").choices(DEVICES))
    .option("--threads <n>", "processor threads (default: all cores, up to 16)", countArgument)
    .option("--batch-size <n>", "the most calls that run together (default: 64)", countArgument)
    .option("--memory <gb>", "gigabytes for the weights and the cache together", positiveArgument);
}

/** The flags that choose a model, here or on a server. */
export function addModelOptions(command: Command): Command {
  const server = new Option(
    "--base-url <url>",
    "a server with the OpenAI chat protocol; --model is its name there",
  );
  return addLocalModelOptions(command)
    .optionsGroup("Server:")
    .addOption(server.conflicts(LOCAL_ONLY))
    .option("--api-key-env <name>", "the variable that holds this server's key")
    .option("--concurrency <n>", "requests under way at once (default: 4)", countArgument)
    .option("--timeout <seconds>", "how long the server may stay silent (default: 600)", positiveArgument)
    .option("--body <json>", 'fields for every request, such as {"reasoning_effort":"low"}', objectArgument);
}

/** Enough trials must be under way to fill the model's batch or the server's slots. */
export function trialsAtOnce({ batchSize = 0, concurrency = 0 }: ModelFlags): number {
  return Math.max(DEFAULT_CONCURRENCY, batchSize, concurrency);
}

export async function openModel(
  flags: ModelFlags,
  { onProgress, onWarning, signal }: JobOptions,
): Promise<Model> {
  const { model, baseUrl } = flags;
  if (model === "") throw new UsageError("--model is empty");
  if (baseUrl !== undefined) {
    if (!model) throw new UsageError("--base-url needs --model, the model's name on that server");
    const { apiKeyEnv, concurrency, timeout, body } = flags;
    const { remoteModel } = await import("../model/remote/index.js");
    return remoteModel(model, {
      baseUrl,
      apiKeyEnv,
      concurrency,
      body,
      onWarning,
      timeoutMs: timeout && Math.ceil(timeout * 1000),
    });
  }
  for (const [key, flag] of Object.entries(REMOTE_ONLY)) {
    if (key in flags) throw new UsageError(`${flag} needs --base-url`);
  }
  const { revision, adapter, reuseBase, precision, device, threads, batchSize, memory } = flags;
  const memoryBudget = memory && Math.ceil(memory * 1e9);
  const { loadModel } = await import("../model/index.js");
  return loadModel(model, {
    revision,
    adapter,
    reuseBase,
    precision,
    device,
    threads,
    batchSize,
    memoryBudget,
    onProgress,
    signal,
  });
}

/** Runs `work` on the chosen model, and closes it. */
export async function withModel(
  flags: ModelFlags,
  job: JobOptions,
  work: (model: Model) => Promise<void>,
): Promise<void> {
  const model = await openModel(flags, job);
  try {
    await work(model);
  } finally {
    await model.close();
  }
}

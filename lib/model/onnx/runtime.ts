import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { Worker } from "node:worker_threads";
import type * as Ort from "onnxruntime-common";
import { outsideJob } from "../../formats/current-job";
import { UsageError } from "../../formats/errors";
import { packagePath } from "../../formats/paths";

export type { InferenceSession, Tensor as OrtTensor } from "onnxruntime-common";

const load = createRequire(__filename);
const PLATFORMS = ["linux x64", "linux arm64", "darwin arm64", "win32 x64", "win32 arm64"];

/** The project's own onnxruntime-node, if it has one. In a clone, that is our development dependency. */
function installedRuntime(): { folder: string; version: string } | undefined {
  try {
    const manifest = load.resolve("onnxruntime-node/package.json");
    return { folder: dirname(manifest), version: load(manifest).version };
  } catch {
    return undefined;
  }
}

/**
 * We ship a copy of onnxruntime-node, since its install script fails where NuGet cannot be reached. Two
 * copies in one process crash it, so an installed one comes first unless it is too old for our graphs.
 */
export function runtimeFolder(): string {
  const needed: string = load(packagePath("package.json")).dependencies["onnxruntime-common"];
  const installed = installedRuntime();
  if (installed && installed.version.localeCompare(needed, "en", { numeric: true }) >= 0) {
    return installed.folder;
  }
  return packagePath("vendor", "ort");
}

/** Throws if the engine cannot be loaded into this process. Call it on the main thread, which alone can tell. */
export function checkRuntime(): void {
  const platform = `${process.platform} ${process.arch}`;
  if (!PLATFORMS.includes(platform)) {
    throw new Error(
      platform === "darwin x64"
        ? "ONNX Runtime has no build for Intel Macs. On Apple silicon, install an arm64 Node.js."
        : `ONNX Runtime has no build for ${platform}, so only models on a server can be used.`,
    );
  }
  const ours = join(runtimeFolder(), "bin");
  const other = Object.keys(load.cache).find(
    (path) => path.endsWith("onnxruntime_binding.node") && !path.startsWith(ours),
  );
  if (other) {
    throw new Error(
      `Another ONNX Runtime is loaded (${other}), and two crash a process. ` +
        "Update the project's onnxruntime-node, or use the two in separate processes.",
    );
  }
}

let runtime: typeof Ort | undefined;

/** ONNX Runtime, loaded on first use and with its telemetry off. Nothing else may import it. */
export function ort(): typeof Ort {
  if (!runtime) {
    disableTelemetry();
    checkRuntime();
    runtime = load(join(runtimeFolder(), "dist", "index.js")) as typeof Ort;
  }
  return runtime;
}

function disableTelemetry(): void {
  process.env.ORT_DISABLE_TELEMETRY = "1";
}

/** Starts a thread that may use ONNX Runtime. */
export function startWorker(script: string, workerData: unknown): Worker {
  // A worker's own `process.env` never reaches native code.
  disableTelemetry();
  checkRuntime();
  // The caller's own flags (such as --input-type) may be invalid for a worker.
  return outsideJob(() => new Worker(script, { workerData, execArgv: [] }));
}

/** Session options for the bundled WebGPU provider (Metal, Direct3D or Vulkan). */
export const ON_GPU: Ort.InferenceSession.SessionOptions = {
  executionProviders: ["webgpu"],
  graphOptimizationLevel: "disabled",
};

function defaultThreads(): number {
  const given = process.env.AFFECT_LAB_THREADS;
  // Left alone, ONNX Runtime counts the host's cores and ignores a container's limit.
  if (!given) return Math.min(availableParallelism(), 16);
  if (/^[1-9]\d*$/.test(given)) return Number(given);
  throw new UsageError(`AFFECT_LAB_THREADS should be a whole number above 0, not "${given}"`);
}

/** Opens a graph (a file or its bytes) on the CPU, unless `options` say otherwise. */
export function openSession(
  graph: string | Uint8Array,
  { threads = defaultThreads(), ...options }: Ort.InferenceSession.SessionOptions & { threads?: number } = {},
): Promise<Ort.InferenceSession> {
  const settings: Ort.InferenceSession.SessionOptions = {
    logSeverityLevel: 4,
    intraOpNumThreads: threads,
    // Idle threads stay awake from one step to the next, but not so long as to slow down other sessions.
    extra: { session: { "intra_op.spin_duration_us": "1500" } },
    ...options,
  };
  const { InferenceSession } = ort();
  return typeof graph === "string"
    ? InferenceSession.create(graph, settings)
    : InferenceSession.create(graph, settings);
}

/** An input tensor over `data`, which is not copied. */
export function tensor(
  data: Float32Array | Int32Array | BigInt64Array,
  shape: readonly number[],
): Ort.Tensor {
  return new (ort().Tensor)(data, shape);
}

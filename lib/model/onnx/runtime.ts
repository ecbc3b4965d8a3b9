import { availableParallelism } from "node:os";
import type * as Ort from "onnxruntime-node";
import { UsageError } from "../../formats/errors";

export type { InferenceSession, Tensor as OrtTensor } from "onnxruntime-node";

/** ONNX Runtime, loaded on first use and with its telemetry off. Nothing else may import it. */
export function ort(): typeof Ort {
  disableTelemetry();
  if (process.platform === "darwin" && process.arch === "x64") {
    throw new Error("ONNX Runtime has no build for Intel Macs. On Apple silicon, install an arm64 Node.js.");
  }
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- an import would load it before the switch
  return require("onnxruntime-node") as typeof Ort;
}

/** Call on the main thread before starting a worker: a worker's `process.env` never reaches native code. */
export function disableTelemetry(): void {
  process.env.ORT_DISABLE_TELEMETRY = "1";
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
  options: Ort.InferenceSession.SessionOptions = {},
): Promise<Ort.InferenceSession> {
  const settings: Ort.InferenceSession.SessionOptions = {
    logSeverityLevel: 4,
    intraOpNumThreads: defaultThreads(),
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

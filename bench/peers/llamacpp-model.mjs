import { getLlama, LlamaLogLevel } from "node-llama-cpp";

/** Loads a GGUF file on the processor. */
export async function loadGguf(modelPath, threads) {
  const llama = await getLlama({
    // Apple silicon has only a Metal binary; with no layers on the GPU it computes on the CPU.
    gpu: process.platform === "darwin" && process.arch === "arm64" ? "metal" : false,
    build: "never",
    skipDownload: true,
    maxThreads: threads,
    logLevel: LlamaLogLevel.error,
  });
  return { llama, model: await llama.loadModel({ modelPath, gpuLayers: 0 }) };
}

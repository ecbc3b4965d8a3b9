import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { writeFileAtomic } from "../../formats/atomic";
import { hashValue } from "../../formats/hash";
import { readJson } from "../../formats/json";
import { cachePath } from "../../formats/paths";
import { type JobOptions, warn } from "../../formats/progress";
import type { DEVICES } from "./choices";
import { freeGpuMemory } from "./gpu-memory";
import { type Target, weightBytes } from "./graph/target";
import { GPU_WORKING_BYTES } from "./memory";

/** How much faster than the processor the GPU multiplies f32 matrices, and whether it has f16. */
export type GpuFacts = { speedUp: number; half: boolean } | { problem: string };
/** What is wrong with the GPU's logits, if anything. */
export type GpuCheck = { problem?: string };

/** The processor has int8 products, at twice its f32 rate, and none of a GPU's cost for each operator. */
const WORTHWHILE = { speedUp: 6, parameters: 1e8 };
const TRIAL_TIMEOUT_MS = 120_000;

type Trial = "gpu-probe" | "gpu-check";

function attempt(trial: Trial): Promise<object> {
  return new Promise((resolve) => {
    const options = { timeout: TRIAL_TIMEOUT_MS, windowsHide: true };
    execFile(process.execPath, [join(__dirname, `${trial}.js`)], options, (_error, stdout) => {
      try {
        resolve(JSON.parse(stdout.slice(stdout.lastIndexOf("\n"))) as object);
      } catch {
        resolve({ problem: "the graphics driver crashed or did not answer" });
      }
    });
  });
}

/** Where a trial's result is remembered, so that "auto" is quick and makes the same choice every time. */
export function trialPath(trial: Trial): string {
  const { VK_ICD_FILENAMES, VK_DRIVER_FILES } = process.env;
  return cachePath(
    "devices",
    `${hashValue([trial, hostname(), VK_ICD_FILENAMES, VK_DRIVER_FILES]).slice(0, 16)}.json`,
  );
}

async function remembered(trial: Trial, doubtFailure: boolean): Promise<object> {
  const path = trialPath(trial);
  const known = existsSync(path) ? (readJson(path) as object) : undefined;
  if (known && !(doubtFailure && "problem" in known)) return known;
  const result = await attempt(trial);
  writeFileAtomic(path, JSON.stringify(result));
  return result;
}

export const gpuFacts = (doubtFailure: boolean): Promise<GpuFacts> =>
  remembered("gpu-probe", doubtFailure) as Promise<GpuFacts>;

/** Whether to run on the GPU, and if so whether it has f16 and how many bytes are free on it. */
export async function chooseGpu(
  device: (typeof DEVICES)[number],
  { model, precision }: Pick<Target, "model" | "precision">,
  job: JobOptions = {},
): Promise<{ half: boolean; free?: number } | undefined> {
  const parameters = weightBytes({ model, precision: "q8", gpu: false });
  if (device === "cpu" || (device === "auto" && parameters < WORTHWHILE.parameters)) return undefined;
  const facts = await gpuFacts(device === "gpu");
  if ("problem" in facts) {
    if (device === "gpu") throw new Error(`There is no usable GPU (${facts.problem}). Use the device cpu.`);
    return undefined;
  }
  if (device === "auto" && facts.speedUp < WORTHWHILE.speedUp) return undefined;
  const gpu = { half: facts.half, free: await freeGpuMemory() };
  if (device === "gpu") return gpu;

  const fits = weightBytes({ model, precision, gpu: true }) + GPU_WORKING_BYTES <= (gpu.free ?? Infinity);
  const { problem }: GpuCheck = fits
    ? await remembered("gpu-check", false)
    : { problem: "the model does not fit in its free memory" };
  if (problem) return void warn(job, `The model runs on the processor, not the GPU: ${problem}.`);
  job.onProgress?.({
    task: "Running on the GPU, whose logits match the processor's",
    done: 1,
    total: 1,
    unit: "checks",
  });
  return gpu;
}

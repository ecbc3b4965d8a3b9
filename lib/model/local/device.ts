import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { writeFileAtomic } from "../../formats/atomic";
import { hashValue } from "../../formats/hash";
import { readJson } from "../../formats/json";
import { cachePath } from "../../formats/paths";
import type { DEVICES } from "./choices";
import type { Architecture } from "./families/architecture";
import { weightBytes } from "./graph/target";

/** How much faster than the processor the GPU multiplies f32 matrices, and whether it has f16. */
export type GpuFacts = { speedUp: number; half: boolean } | { problem: string };

/** The processor has int8 products, at twice its f32 rate, and none of a GPU's cost for each operator. */
const WORTHWHILE = { speedUp: 6, parameters: 1e8 };
const PROBE_TIMEOUT_MS = 120_000;

function probe(): Promise<GpuFacts> {
  return new Promise((resolve) => {
    const options = { timeout: PROBE_TIMEOUT_MS, windowsHide: true };
    execFile(process.execPath, [join(__dirname, "gpu-probe.js")], options, (_error, stdout) => {
      try {
        resolve(JSON.parse(stdout.slice(stdout.lastIndexOf("\n"))) as GpuFacts);
      } catch {
        resolve({ problem: "the graphics driver crashed or did not answer" });
      }
    });
  });
}

/** Remembered, so that "auto" is quick and makes the same choice every time. */
export async function gpuFacts(doubtFailure: boolean): Promise<GpuFacts> {
  const { VK_ICD_FILENAMES, VK_DRIVER_FILES } = process.env;
  const path = cachePath(
    "devices",
    `${hashValue([2, hostname(), VK_ICD_FILENAMES, VK_DRIVER_FILES]).slice(0, 16)}.json`,
  );
  const known = existsSync(path) ? (readJson(path) as GpuFacts) : undefined;
  if (known && !(doubtFailure && "problem" in known)) return known;
  const facts = await probe();
  writeFileAtomic(path, JSON.stringify(facts));
  return facts;
}

/** Whether to run on the GPU, and if so whether it has f16. */
export async function chooseGpu(
  device: (typeof DEVICES)[number],
  model: Architecture,
): Promise<{ half: boolean } | undefined> {
  const parameters = weightBytes({ model, precision: "q8", gpu: false });
  if (device === "cpu" || (device === "auto" && parameters < WORTHWHILE.parameters)) return undefined;
  const facts = await gpuFacts(device === "gpu");
  if ("problem" in facts) {
    if (device === "gpu") throw new Error(`There is no usable GPU (${facts.problem}). Use the device cpu.`);
    return undefined;
  }
  return device === "gpu" || facts.speedUp >= WORTHWHILE.speedUp ? facts : undefined;
}

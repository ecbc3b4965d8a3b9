/** The families that gpu.test.mjs leaves out, since a software driver is slow to compile each one's shaders. */
import { test } from "node:test";
import { assertGpuLikePyTorch, skip } from "../helpers/gpu.mjs";

for (const name of ["mistral", "gpt2", "gemma2", "gemma3", "qwen3_moe"]) {
  test(`${name} equals PyTorch on the GPU`, { skip }, (t) => assertGpuLikePyTorch(t, name, { inner: true }));
}

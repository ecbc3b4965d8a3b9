// Importing this puts the GPU path on Chromium's software driver, where that is installed.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { chooseGpu } from "../../dist/model/local/device.js";
import { readArchitecture } from "../../dist/model/local/families/index.js";
import { assertInnerHooksLikePyTorch, WITH_INNER_HOOKS } from "./inner-hooks.mjs";
import { assertCapturesLikePyTorch, assertGeneratesLikePyTorch } from "./parity.mjs";
import { copyTiny, loadFor, tinyPath } from "./tiny-models.mjs";

export const SOFTWARE_DRIVER = "/usr/lib/chromium/vk_swiftshader_icd.json";
export const software = existsSync(SOFTWARE_DRIVER);
if (software) process.env.VK_ICD_FILENAMES = SOFTWARE_DRIVER;

const wide = copyTiny("llama", { config: { hidden_size: 4096, intermediate_size: 8192 } });
export const large = { model: readArchitecture(`${wide}/config.json`), precision: "q8" };
export const skip = await chooseGpu("gpu", large).then(
  () => false,
  (error) => (process.env.CI ? assert.fail(error) : error.message),
);

export async function assertGpuLikePyTorch(t, name, { inner = false } = {}) {
  const model = await loadFor(t, tinyPath(name), { device: "gpu" });
  assert.equal(model.info.device, "gpu");
  await assertGeneratesLikePyTorch(model, name);
  await assertCapturesLikePyTorch(model, name);
  if (inner && WITH_INNER_HOOKS.includes(name)) await assertInnerHooksLikePyTorch(model, name);
}

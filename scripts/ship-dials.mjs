/**
 * Copies each shipped model's dials into data/fitted, having fitted them if the cache lacks them. Build first.
 * Given models' ids, it adds those and leaves the rest.
 */
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { terminalProgress } from "../dist/cli/progress.js";
import { cachePath, packagePath } from "../dist/formats/paths.js";
import { calibrationPrompts, FEATURES_FILE, recipeFor } from "../dist/interpret/dials/emotion-dials.js";
import { fitName } from "../dist/interpret/dials/fit.js";
import { emotionDials } from "../dist/interpret/dials/index.js";
import { DEFAULT_MODEL, loadModel } from "../dist/model/index.js";

const SHIPPED = [DEFAULT_MODEL, "ibm-granite/granite-3.3-2b-instruct", "HuggingFaceTB/SmolLM3-3B"];
const given = process.argv.slice(2);
const job = { onProgress: terminalProgress() };

// First, so that a fit below cannot be answered by the files that it is to replace.
for (const kind of given.length ? [] : ["features", "dials"]) {
  rmSync(packagePath("data", "fitted", kind), { recursive: true, force: true });
}
for (const id of given.length ? given : SHIPPED) {
  const model = await loadModel(id, { device: "cpu", batchSize: 128, ...job });
  try {
    const { source, method, directions, latents } = await emotionDials(model, job);
    for (const name of [
      join(fitName(model, "features", await recipeFor(model)), FEATURES_FILE),
      fitName(model, "dials", [{ source, method, directions, latents }, await calibrationPrompts(model)]),
    ]) {
      cpSync(cachePath(name), packagePath("data", "fitted", name));
      console.log(`Wrote ${join("data", "fitted", name)}`);
    }
  } finally {
    await model.close();
  }
}

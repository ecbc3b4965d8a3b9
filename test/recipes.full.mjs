// Runs each program in docs/recipes.md, and each `@example` that needs a model, on the real models.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { llamaServer, skip as noServer } from "./helpers/llama-server.mjs";
import { assertRuns, examples, needsModel, project, recipes } from "./helpers/recipes.mjs";

const ADDRESS = "http://localhost:8080";
const SOFTWARE_DRIVER = "/usr/lib/chromium/vk_swiftshader_icd.json";

/** In a decimal's last digit. Rounded weights give other numbers on another processor, or in another batch. */
const toleranceOf = ({ code }) => (code.includes('"f32"') ? 1 : 5);

function testProgram(name, program, tolerance) {
  const [isRemote, isOnGpu] = [ADDRESS, '"gpu"'].map((sign) => program.code.includes(sign));
  const noGpu = !existsSync(SOFTWARE_DRIVER) && "Chromium's software Vulkan driver was not found";
  test(name, { skip: (isRemote && noServer) || (isOnGpu && noGpu) }, async (t) => {
    const folder = project(t);
    // The test's own server takes a free port, in place of the page's.
    const code = isRemote ? program.code.replace(ADDRESS, await llamaServer(t)) : program.code;
    const env = isOnGpu ? { VK_ICD_FILENAMES: SOFTWARE_DRIVER } : {};
    t.diagnostic(await assertRuns(folder, { ...program, code }, { tolerance, env }));
    for (const page of program.pages ?? [])
      assert.match(readFileSync(join(folder, page), "utf8"), /^<!doctype html>/i);
  });
}

for (const recipe of recipes) testProgram(`recipe: ${recipe.title}`, recipe, toleranceOf(recipe));
for (const example of examples.filter(needsModel)) testProgram(`example: ${example.title}`, example, 0);

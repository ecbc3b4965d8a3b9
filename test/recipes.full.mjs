// Runs each program in docs/recipes.md, and each `@example` that needs a model, on the real models.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { packagePath } from "../dist/formats/paths.js";
import { runProgram } from "./helpers/command.mjs";
import { llamaServer, skip as noServer } from "./helpers/llama-server.mjs";
import { assertRuns, examples, needsModel, project, recipes } from "./helpers/recipes.mjs";

const ADDRESS = "http://localhost:8080";
const SOFTWARE_DRIVER = "/usr/lib/chromium/vk_swiftshader_icd.json";

/** Our own server takes a free port, in place of the page's. */
async function served(t, program) {
  assert.ok(program.code.includes(ADDRESS));
  return { ...program, code: program.code.replace(ADDRESS, await llamaServer(t)) };
}

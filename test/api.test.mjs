import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import ts from "typescript";
import { packagePath } from "../dist/formats/paths.js";
import * as api from "../dist/index.js";
import { RELEASES } from "./helpers/release.mjs";
import { loadFor, tinyPath } from "./helpers/tiny-models.mjs";

const page = readFileSync(packagePath("docs", "api.md"), "utf8");

/** The names of the package's values and types, with those inside `stats`. */
function exportedNames() {
  const entries = [packagePath("lib", "index.ts"), packagePath("lib", "stats", "public.ts")];
  // This resolution follows no folder or package, which is quick. A re-export gives its name all the same.
  const program = ts.createProgram(entries, {
    noLib: true,
    types: [],
    moduleResolution: ts.ModuleResolutionKind.Classic,
  });
  const checker = program.getTypeChecker();
  const exportsOf = (entry) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)));
  return entries.flatMap(exportsOf).map(({ name }) => name);
}

test("docs/api.md names every export, and nothing that is not one", () => {
  const listed = [...page.matchAll(/`(?:await )?(\w+)(?:\([^`]*\))?`/g)].map(([, name]) => name);
  const exported = exportedNames();
  assert.deepEqual(
    exported.filter((name) => !listed.includes(name)),
    [],
  );
  const otherWords = ["await", "onProgress", "onWarning", "signal", "steer", "read"];
  assert.deepEqual(
    listed.filter((name) => !exported.includes(name) && !otherWords.includes(name)),
    [],
  );
});

test("a misspelt option or a swapped argument is refused by name", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const slips = [
    [() => api.loadModel(undefined, { precison: "f32" }), /no option "precison"\. Did you mean "precision"/],
    [() => api.loadModel({ precision: "f32" }), /and then options/],
    [() => api.remoteModel("name"), /baseUrl/],
    [() => api.emotionDials(Promise.resolve(model)), /await loadModel/],
    [() => api.emotionDials(model, { block: 1 }), /no option "block"/],
    [() => api.trainProbe([[0], [1]], [0, 1], { group: [0, 1] }), /no option "group"/],
    [() => api.sweepProbes([], [], { standardize: false }), /no option "standardize"/],
    [() => api.trainSae("file", { lr: 1 }), /no option "lr"/],
    [() => api.generateItems("arithmetic", { n: 3 }), /no option "n"/],
    [() => api.run("heart", { profle: "paper" }), /no option "profle"/],
    [() => model.generate("Hi", { max_tokens: 1 }), /no option "max_tokens"\. Did you mean "maxTokens"/],
    [() => api.readTable("a.csv"), /columns/],
    [() => api.saveDials("path", {}), /and then a path/],
    [() => api.saveSae("path", {}), /and then a folder/],
    [() => api.loadDials(join(RELEASES, "0.1.0", "kit", "dials.safetensors")).at(5), /\{ valence: 6 \}/],
  ];
  for (const [slip, message] of slips)
    await assert.rejects(async () => slip(), { name: "UsageError", message });
});

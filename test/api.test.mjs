import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import * as api from "../dist/index.js";
import { RELEASES } from "./helpers/release.mjs";
import { loadFor, tinyPath } from "./helpers/tiny-models.mjs";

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

// The software Vulkan driver has no f16, so the GPU's graphs for an f16 cache are run on the processor here.
import assert from "node:assert/strict";
import { test } from "node:test";
import { readArchitecture } from "../../dist/model/local/families/index.js";
import { ort } from "../../dist/model/onnx/runtime.js";
import { GREEDY, openEngine } from "../helpers/engine.mjs";
import { largestGap, tinyJson, tinyPath } from "../helpers/tiny-models.mjs";

test("an f16 cache gives PyTorch's tokens, with log-probabilities that differ only by its rounding", async (t) => {
  const { InferenceSession } = ort();
  const create = InferenceSession.create.bind(InferenceSession);
  t.mock.method(InferenceSession, "create", (graph) => create(graph, { intraOpNumThreads: 1 }));

  const { ids, greedy, logprob } = tinyJson("qwen3", "expected.json");
  const model = readArchitecture(tinyPath("qwen3", "config.json"));
  const target = { model, revision: "test", precision: "f32", gpu: true, halfCache: true };
  const settings = {
    target,
    weightFiles: [tinyPath("qwen3", "model.safetensors")],
    batchSize: 1,
    cachePages: 8,
  };
  const head = {
    kind: "generate",
    from: ids.length - 1,
    sampling: GREEDY,
    maxTokens: greedy.length,
    endIds: [],
    logProbs: true,
  };

  const tokens = [];
  let finish;
  const engine = await openEngine(settings, (event) =>
    event.type === "token" ? tokens.push(event.token) : finish(event),
  );
  t.after(() => engine.close());
  const last = await new Promise((resolve) => {
    finish = resolve;
    engine.start(0, { ids, edits: [], reads: [], head });
  });
  assert.deepEqual(tokens, greedy, last.message);
  const gap = largestGap(last.result.logProbs, logprob);
  assert.ok(gap > 1e-5 && gap < 0.02, `they differ by ${gap}`);
});

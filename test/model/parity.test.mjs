import { test } from "node:test";
import {
  assertCapturesLikePyTorch,
  assertGeneratesLikePyTorch,
  assertReadsAttentionLikePyTorch,
  assertSteersLikePyTorch,
} from "../helpers/parity.mjs";
import { loadFor, TINY_MODELS, tinyPath } from "../helpers/tiny-models.mjs";

for (const name of TINY_MODELS) {
  test(`${name} equals PyTorch in generation and at every hook`, async (t) => {
    const model = await loadFor(t, tinyPath(name));
    await assertGeneratesLikePyTorch(model, name);
    await assertCapturesLikePyTorch(model, name);
    // Capturing inside a block switched to the finer graph.
    model.clearCache();
    await assertGeneratesLikePyTorch(model, name);
    await assertReadsAttentionLikePyTorch(model, name);
  });
}

test("interventions equal PyTorch's forward hooks", async (t) => {
  await assertSteersLikePyTorch(await loadFor(t, tinyPath("llama")));
});

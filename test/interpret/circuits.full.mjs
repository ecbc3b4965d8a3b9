import { test } from "node:test";
import { assertSweepsLikeTransformerLens, ioi } from "../helpers/ioi.mjs";
import { loadFor } from "../helpers/tiny-models.mjs";

test("whole sweeps of GPT-2 equal TransformerLens's", async (t) => {
  const model = await loadFor(t, "openai-community/gpt2");
  for (const hook of Object.keys(ioi.sweeps)) await assertSweepsLikeTransformerLens(t, model, hook);
});

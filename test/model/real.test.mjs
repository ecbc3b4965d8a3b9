import { test } from "node:test";
import { assertRealParity, assertSmallKl } from "../helpers/real-models.mjs";

test("SmolLM2-135M equals PyTorch in f32, and stays near it in 8 bits", async (t) => {
  await assertSmallKl(t, await assertRealParity(t, "smollm2"));
});

import { test } from "node:test";
import { assertRealParity, assertSmallKl } from "../helpers/real-models.mjs";

test("Granite 4.0 350M equals PyTorch in f32", async (t) => {
  const parity = await assertRealParity(t, "granite");
  const todo = "not met: these chats are mostly template, where 8 bits cost most (docs/performance.md)";
  await t.test("and stays near it in 8 bits", { todo }, (t) => assertSmallKl(t, parity));
});

import { totalmem } from "node:os";
import { test } from "node:test";
import { assertRealParity, assertSmallKl } from "../helpers/real-models.mjs";

test("Granite 4.0 350M equals PyTorch in f32", async (t) => {
  const parity = await assertRealParity(t, "granite");
  await t.test("and stays near it in 8 bits", (t) => assertSmallKl(t, parity));
});

const skip = totalmem() < 20e9 && "f32 weights of this size need 20 GB of memory";
for (const name of ["granite-2b", "smollm3"]) {
  test(`${name} equals PyTorch in f32`, { skip }, (t) => assertRealParity(t, name));
}

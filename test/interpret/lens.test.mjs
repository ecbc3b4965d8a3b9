import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { logitLens } from "../../dist/interpret/lens.js";
import { assertClose, loadFor, randomVector, tinyPath } from "../helpers/tiny-models.mjs";

const { ids, models } = JSON.parse(
  readFileSync(new URL("../fixtures/interpret/lens.json", import.meta.url), "utf8"),
);

for (const [name, expected] of Object.entries(models)) {
  test(`the lens agrees with PyTorch at every block and position of ${name}`, async (t) => {
    const model = await loadFor(t, tinyPath(name));
    const { readings } = await logitLens(model, { ids }, { span: { from: 0 }, top: 3 });
    assert.deepEqual(
      readings.map(({ top, final }) => [top.map(({ id }) => id), final.rank]),
      expected.map((reading) => [reading.ids, reading.rank]),
    );
    assertClose(
      readings.flatMap(({ top, final, entropy }) => [...[...top, final].map((c) => c.probability), entropy]),
      expected.flatMap(({ numbers }) => numbers),
      1e-4,
    );
  });
}

test("by default it reads the last token, and ends at what the steered model would write", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const { blocks, width } = model.info.shape;
  const steer = { hook: "blocks.1.hook_resid_post", direction: randomVector(width, 1), strength: 3 };
  const reply = await model.generate({ ids }, { steer, maxTokens: 1, read: ["logprob"] });
  const { from, readings } = await logitLens(model, { ids }, { steer });
  assert.deepEqual([from, readings.length], [ids.length - 1, blocks]);
  const [top] = readings.at(-1).top;
  assert.deepEqual([top.id, top.token], [reply.ids[0], reply.tokens[0]]);
  assertClose([Math.log(top.probability)], reply.readOuts.logprob, 1e-4);

  const first = await logitLens(model, { ids }, { steer, blocks: [0] });
  assert.deepEqual(
    first.readings.map(({ block, final }) => [block, final.token, final.rank]),
    [[0, top.token, readings[0].final.rank]],
  );
  await assert.rejects(logitLens(model, { ids }, { blocks: [blocks] }), /blocks must list some of 0 to/);
  await assert.rejects(logitLens({ info: { id: "served" } }, "Hi"), { name: "CapabilityError" });
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { lookUp } from "../../dist/model/local/engine/draft.js";
import { assertClose, loadFor, randomIds, randomVector, tinyPath } from "../helpers/tiny-models.mjs";

test("a guess is what followed the longest earlier match, and is shorter than the match", () => {
  assert.deepEqual(lookUp([1, 2, 3, 4, 5, 6, 9, 2, 3, 7, 1, 2, 3], 5), [4, 5]);
  assert.deepEqual(lookUp([2, 3, 4, 2, 3, 7, 2, 3], 5), [7]);
  assert.deepEqual(lookUp([1, 2, 3, 4, 5, 1, 2, 3], 1), [4]);
  assert.deepEqual(lookUp([1, 2, 3, 2], 5), []);
});

test("replies with guessed tokens are those written one token at a time", async (t) => {
  const hook = "blocks.1.hook_resid_post";
  const direction = randomVector(32, "draft");
  const guesses = { right: 0, wrong: 0 };
  for (const name of ["llama", "mistral", "phi3-longrope"]) {
    const model = await loadFor(t, tinyPath(name));
    const check = async (seed) => {
      const ids = randomIds(9 + seed, seed);
      const options = {
        seed,
        temperature: seed % 2 ? 0.3 : 0,
        maxTokens: 60,
        steer: { hook, direction, positions: "reply" },
      };
      const drafted = await model.generate({ ids }, { ...options, read: ["logprob"] });
      // Reading a hook rules guesses out.
      const plain = await model.generate(
        { ids },
        { ...options, read: ["logprob", { name: "probe", hook, direction }] },
      );
      assert.deepEqual(drafted.ids, plain.ids);
      assertClose(drafted.readOuts.logprob, plain.readOuts.logprob, 1e-4);
      plain.ids.forEach((id, i) => {
        for (const guess of lookUp([...ids, ...plain.ids.slice(0, i)], 1))
          guesses[guess === id ? "right" : "wrong"]++;
      });
    };
    await check(0);
    await check(1);
    await Promise.all([2, 3].map(check));
  }
  assert.ok(guesses.right > 50 && guesses.wrong > 10, JSON.stringify(guesses));
});

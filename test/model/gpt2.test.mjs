// Published results on GPT-2 small: Olsson et al. 2022 (induction) and Wang et al. 2022 (indirect objects).
import assert from "node:assert/strict";
import { test } from "node:test";
import { mean } from "simple-statistics";
import { seededRandom } from "../../dist/stats/random.js";
import { assertAttributesLikeTransformerLens, assertSweepsLikeTransformerLens } from "../helpers/ioi.mjs";
import { assertRealParity } from "../helpers/real-models.mjs";

const BOS = 50256;
const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);
const HEADS = range(0, 12);
const ranked = (scores) => Object.keys(scores).sort((a, b) => scores[b] - scores[a]);
const describe = (scores, count) =>
  ranked(scores)
    .slice(0, count)
    .map((head) => `${head} ${scores[head].toFixed(2)}`)
    .join(", ");

/** How much each head attends from a repeated token to the one that followed it before. */
async function inductionScores(model, length) {
  const random = seededRandom("induction");
  const once = Array.from({ length }, () => 1000 + Math.floor(random() * 9000));
  const hooks = range(0, 12).map((block) => `blocks.${block}.attn.hook_pattern`);
  const { activations } = await model.capture({ ids: [BOS, ...once, ...once] }, { hooks });
  const size = 2 * length + 1;
  const score = (hook, head) =>
    mean(
      range(length + 1, size).map(
        (query) => activations[hook].data[(head * size + query) * size + query - length + 1],
      ),
    );
  return Object.fromEntries(
    hooks.flatMap((hook, block) => HEADS.map((head) => [`${block}.${head}`, score(hook, head)])),
  );
}

const NAMES = [
  ["Mary", "John", "Alice", "Peter", "Tom"],
  ["Sarah", "David", "Kate", "Mark", "Paul"],
  ["James", "Anna", "Steve", "Laura", "Emma"],
];
const sentence = (first, second, giver) => ({
  text: `After lunch, ${first} and ${second} walked to the park, and ${giver} handed a ball to`,
});

/** The log-odds of the indirect object over the subject, at the sentence's end. */
async function preference(model, prompt, [object, subject], steer) {
  const [right, wrong] = await model.score(prompt, [` ${object}`, ` ${subject}`], { steer });
  return right.logProb - wrong.logProb;
}

/** How much of that preference each late head restores when patched into a sentence of other names. */
async function restoredBy(model, names) {
  const [clean, other] = [sentence(names[0], names[1], names[1]), sentence(...names.slice(2))];
  const blocks = range(7, 12);
  const hooks = blocks.map((block) => `blocks.${block}.attn.hook_z`);
  const { activations } = await model.capture(clean, { hooks, pool: "last" });
  const [full, none] = await Promise.all([clean, other].map((prompt) => preference(model, prompt, names)));
  const { from } = await model.capture(other, { hooks: [hooks[0]], pool: "last" });
  const patched = async (hook, block, head) => {
    const steer = { kind: "patch", hook, heads: [head], values: activations[hook], positions: { from } };
    return [`${block}.${head}`, ((await preference(model, other, names, steer)) - none) / (full - none)];
  };
  return Object.fromEntries(
    await Promise.all(hooks.flatMap((hook, i) => HEADS.map((head) => patched(hook, blocks[i], head)))),
  );
}

test("GPT-2 equals PyTorch, and gives its known results", async (t) => {
  const { exact: model } = await assertRealParity(t, "gpt2");

  await t.test('the loss on "Hello world!" is 5.3319', async () => {
    const [{ tokenLogProbs }] = await model.score({ ids: [BOS] }, ["Hello world!"]);
    assert.ok(Math.abs(-mean(tokenLogProbs) - 5.3319) < 1e-4, `${-mean(tokenLogProbs)}`);
  });

  await t.test("five induction heads stand out", async (t) => {
    const scores = await inductionScores(model, 50);
    t.diagnostic(describe(scores, 7));
    assert.deepEqual(ranked(scores).slice(0, 5).sort(), ["5.1", "5.5", "6.9", "7.10", "7.2"]);
  });

  await t.test("attribution and patching equal TransformerLens's", async (t) => {
    await assertAttributesLikeTransformerLens(t, model);
    for (const hook of ["hook_resid_pre", "attn.hook_z"])
      await assertSweepsLikeTransformerLens(t, model, hook, [8, 9]);
  });

  await t.test("patching finds the name movers", async (t) => {
    const runs = await Promise.all(NAMES.map((names) => restoredBy(model, names)));
    const scores = Object.fromEntries(
      Object.keys(runs[0]).map((head) => [head, mean(runs.map((run) => run[head]))]),
    );
    t.diagnostic(describe(scores, 6));
    assert.deepEqual(ranked(scores).slice(0, 3).sort(), ["10.0", "9.6", "9.9"]);
  });
});

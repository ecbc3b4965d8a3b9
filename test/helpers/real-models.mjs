// Comparisons on downloaded models with what PyTorch computed (test/oracles/real_models.py).
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertClose, largestGap, loadFor } from "./tiny-models.mjs";

const rows = ({ shape: [count, width], data }) =>
  Array.from({ length: count }, (_, i) => data.subarray(i * width, (i + 1) * width));
const logitsOf = async (model, messages) =>
  rows((await model.capture(messages, { hooks: ["logits"] })).activations.logits);

function logSoftmax(logits) {
  const top = logits.reduce((a, b) => Math.max(a, b));
  const total = Math.log(logits.reduce((sum, x) => sum + Math.exp(x - top), 0));
  return logits.map((x) => x - top - total);
}

export async function assertRealParity(t, name) {
  const expected = JSON.parse(
    readFileSync(new URL(`../fixtures/real/${name}.json`, import.meta.url), "utf8"),
  );
  const model = await loadFor(t, expected.model, { threads: 2 });
  assert.equal(model.info.revision, expected.commit, "the hub has a newer revision than the stored values");
  let largest = 0;
  const check = async ({ messages, ids, greedy, logitIds, logits }) => {
    const [reply, ours] = await Promise.all([
      model.generate(messages, { maxTokens: greedy.length, generationConfig: false }),
      logitsOf(model, messages),
    ]);
    assert.equal(ours.length, ids.length);
    assert.deepEqual(reply.ids, reply.finish === "end" ? greedy.slice(0, reply.ids.length) : greedy);
    assert.ok(reply.ids.length > 0);
    const chosen = ours.slice(-logits.length).flatMap((row) => logitIds.map((id) => row[id]));
    assertClose(chosen, logits.flat(), 1e-3, "logits");
    largest = Math.max(largest, largestGap(chosen, logits.flat()));
  };
  await Promise.all(expected.chats.map(check));
  t.diagnostic(`largest difference in logits: ${largest.toExponential(1)}`);
  return { exact: model, chats: expected.chats };
}

export async function assertSmallKl(t, { exact, chats }) {
  const rounded = await loadFor(t, exact.info.id, { precision: "q8", threads: 2 });
  const divergences = [];
  for (const { messages } of chats) {
    const [p, q] = await Promise.all(
      [exact, rounded].map(async (model) => (await logitsOf(model, messages)).map(logSoftmax)),
    );
    divergences.push(...p.map((row, i) => row.reduce((sum, x, j) => sum + Math.exp(x) * (x - q[i][j]), 0)));
  }
  const mean = divergences.reduce((a, b) => a + b) / divergences.length;
  t.diagnostic(`mean KL: ${mean.toFixed(4)}`);
  assert.ok(mean > 0 && mean <= 0.02, `mean KL is ${mean}`);
}

// Comparisons with what PyTorch computed (test/oracles/tiny_models.py), for any device.
import assert from "node:assert/strict";
import { mean, sum } from "simple-statistics";
import { readSafetensors } from "../../dist/formats/safetensors.js";
import { assertClose, tinyJson, tinyPath } from "./tiny-models.mjs";

const TOLERANCE = 1e-4;

/** PyTorch's greedy tokens run past the end of the turn; ours stop there. */
function assertGreedy(reply, greedy, name) {
  const config = tinyJson(name, "config.json");
  const end = greedy.indexOf((config.text_config ?? config).eos_token_id);
  assert.deepEqual(reply.ids, end < 0 ? greedy : greedy.slice(0, end));
}

export async function assertGeneratesLikePyTorch(model, name) {
  const { ids, greedy, entropy, logprob } = tinyJson(name, "expected.json");
  const reply = await model.generate({ ids }, { maxTokens: greedy.length, read: ["entropy", "logprob"] });
  assertGreedy(reply, greedy, name);
  assertClose(reply.readOuts.entropy, entropy.slice(0, reply.ids.length), TOLERANCE, "entropies");
  assertClose(reply.readOuts.logprob, logprob.slice(0, reply.ids.length), TOLERANCE, "log-probabilities");
}

export async function assertCapturesLikePyTorch(model, name) {
  const { ids } = tinyJson(name, "expected.json");
  const { tensors } = readSafetensors(tinyPath(name, "expected.safetensors"));
  // The second span starts on pages that the first left in the cache.
  for (const from of [0, 17]) {
    const { activations } = await model.capture({ ids }, { hooks: Object.keys(tensors), span: { from } });
    for (const [hook, { shape, data }] of Object.entries(tensors)) {
      const width = shape.at(-1);
      const wanted = data.filter((_, i) => Math.floor(i / width) % ids.length >= from);
      assert.deepEqual(activations[hook].shape, shape.with(-2, ids.length - from), hook);
      assertClose(activations[hook].data, wanted, TOLERANCE, hook);
    }
  }
}

export async function assertReadsAttentionLikePyTorch(model, name) {
  const { ids, greedy, attention } = tinyJson(name, "expected.json");
  const { hook, from, to, weights } = attention;
  const read = [{ name: "span", hook, to: { from, to }, last: 5 }];
  const reply = await model.generate({ ids }, { maxTokens: greedy.length, read });
  // PyTorch's are [queries][heads][keys].
  const rows = weights.slice(0, reply.ids.length);
  const last = rows.slice(-5);
  const means = last[0].map((keys, head) => keys.map((_, key) => mean(last.map((row) => row[head][key]))));
  const { span } = reply.attention;
  assert.equal(span.queries, last.length);
  assertClose(
    reply.readOuts.span,
    rows.map((row) => mean(row.map(sum))),
    TOLERANCE,
    "sums by token",
  );
  assertClose(span.weights.flat(), means.flat(), TOLERANCE, "weights");
  assertClose(span.byHead, means.map(sum), TOLERANCE, "sums by head");
  assertClose(
    span.byToken,
    means[0].map((_, key) => mean(means.map((keys) => keys[key]))),
    TOLERANCE,
  );
  assertClose([span.sum, span.perToken], [mean(means.map(sum)), mean(means.flat())], TOLERANCE);
}

/** All the cases run at once, so one batch holds rows that are steered in every different way. */
export async function assertSteersLikePyTorch(model) {
  const check = async ({ name, steer, ids, greedy, logprob, lastLogits }) => {
    const [reply, last] = await Promise.all([
      model.generate({ ids }, { steer, maxTokens: greedy.length, read: ["logprob"] }),
      model.capture({ ids }, { steer, hooks: ["logits"], pool: "last" }),
    ]);
    assertGreedy(reply, greedy, "llama");
    assertClose(
      reply.readOuts.logprob,
      logprob.slice(0, reply.ids.length),
      TOLERANCE,
      `${name}: log-probabilities`,
    );
    assertClose(last.activations.logits.data, lastLogits, TOLERANCE, `${name}: logits`);
  };
  await Promise.all(tinyJson("llama", "interventions.json").map(check));
}

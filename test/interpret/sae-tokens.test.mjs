import assert from "node:assert/strict";
import { test } from "node:test";
import { ordinaryTokens } from "../../dist/interpret/activations.js";
import { topExamples } from "../../dist/interpret/sae/index.js";
import { captureOf, source } from "../helpers/sae.mjs";

/** A capture written as "token:x,y token:x,y". */
function written(text, from) {
  const parts = text.split(" ").map((part) => part.split(":"));
  const rows = parts.map(([, row]) => row.split(",").map(Number));
  return captureOf(
    parts.map(([token]) => token),
    rows,
    from,
  );
}

test("position 0, special tokens and sinks in mid-sequence are left out and counted", () => {
  const captures = [written("a:1,0 b:1,1 c:200,200 <end>:1,1 d:2,1"), written("e:0,3 f:1,2", 7)];
  const { activations, origins, excluded } = ordinaryTokens(captures, source.hook);
  assert.deepEqual(activations, { shape: [4, 2], data: Float32Array.of(1, 1, 2, 1, 0, 3, 1, 2) });
  assert.equal(origins.map(({ capture, token }) => captures[capture].tokens[token]).join(""), "bdef");
  assert.deepEqual(excluded, { special: 1, sink: 2 });
  assert.deepEqual(ordinaryTokens([written("a:1,0")], source.hook).activations.shape, [0, 2]);
});

test("captures that cannot be stacked are refused", () => {
  const capture = written("a:1,0 b:1,1");
  const pooled = { ...capture, activations: { [source.hook]: { shape: [2], data: new Float32Array(2) } } };
  assert.throws(() => ordinaryTokens([], source.hook), /no captures/);
  assert.throws(() => ordinaryTokens([capture], "logits"), /has no logits/);
  assert.throws(() => ordinaryTokens([pooled], source.hook), /not a row for each token/);
  assert.throws(() => ordinaryTokens([capture, written("a:1,0,0")], source.hook), /width 3/);
  assert.throws(() => ordinaryTokens([written("a:1,0 b:NaN,1")], source.hook), /Token 1 .* NaN/);
});

test("top examples are distinct texts, and never peak on a special token or a sink", async () => {
  const axes = Float32Array.of(1, 0, 0, 1, -1, 0);
  const biases = { encoderBias: new Float32Array(3), decoderBias: new Float32Array(2) };
  const sae = { width: 2, latents: 3, k: 1, encoder: axes, decoder: axes, ...biases, source };
  const captures = [
    written("<s>:9,0 mild:2,0 <s>:9,0 other:0,1 warm:3,0"),
    written("<s>:9,0 hot:5,0 sink:900,0"),
    written("<s>:9,0 hot:5,0 again:1,0"),
    written("<s>:9,0 cool:1,0"),
  ];
  const [first, silent] = await topExamples(sae, captures, [0, 2], { count: 2 });
  assert.deepEqual(first.examples, [
    { capture: 1, activation: 5, tokens: captures[1].tokens, activations: [0, 5, 0] },
    { capture: 0, activation: 3, tokens: captures[0].tokens, activations: [0, 2, 0, 0, 3] },
  ]);
  assert.deepEqual(silent, { latent: 2, examples: [] });
  await assert.rejects(topExamples(sae, captures, [3]), /no latent 3/);
});

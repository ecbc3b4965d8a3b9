import assert from "node:assert/strict";
import { test } from "node:test";
import { find } from "../../dist/interpret/dials/findings.js";
import { latentDirection, meanDifference, stableLatents } from "../../dist/interpret/dials/rank.js";
import { dot, unit } from "../../dist/model/vectors.js";
import { assertClose, randomVector } from "../helpers/tiny-models.mjs";

const HOOK = "blocks.1.hook_resid_post";
const WIDTH = 16;

function capture(ids, rows) {
  const activations = {
    [HOOK]: { shape: [rows.length, WIDTH], data: Float32Array.from(rows.flatMap((row) => [...row])) },
  };
  return { from: 5, ids, tokens: ids.map(String), special: ids.map(() => false), activations };
}

/** Pairs that share two tokens, after which `high(pair)` and `low(pair)` are added to a common state. */
function pairsOf(count, high, low) {
  return Array.from({ length: count }, (_, pair) => {
    const side = (ids, added, name) =>
      capture(
        ids,
        ids.map((_, token) => {
          const noise = randomVector(WIDTH, `${name} ${pair} ${token}`);
          return noise.map((x, i) => 1 + 0.01 * x + (token < 2 ? 0 : (added[i] ?? 0)));
        }),
      );
    return { high: side([1, 2, 3, 4], high(pair), "high"), low: side([1, 2, 5, 6, 7, 8], low(pair), "low") };
  });
}

/** Its latents are the coordinates themselves. */
const identity = Float32Array.from({ length: WIDTH * WIDTH }, (_, i) => Number(i % (WIDTH + 1) === 0));
const SAE = {
  width: WIDTH,
  latents: WIDTH,
  k: 3,
  encoder: identity,
  decoder: identity,
  encoderBias: new Float32Array(WIDTH).fill(-0.1),
  decoderBias: new Float32Array(WIDTH).fill(1),
  source: { model: "planted", revision: "r", hook: HOOK },
};

test("the mean difference finds a planted direction, reverses with the sides and ignores a sink", () => {
  const planted = unit(randomVector(WIDTH, "planted"));
  const pairs = pairsOf(
    12,
    () => planted,
    () => [],
  );
  const found = meanDifference(pairs, HOOK);
  assert.ok(dot(found, planted) > 0.99);
  const swapped = pairs.map(({ high, low }) => ({ high: low, low: high }));
  assertClose(
    meanDifference(swapped, HOOK),
    found.map((x) => -x),
    1e-6,
  );
  pairs[3].low.activations[HOOK].data.fill(200, 4 * WIDTH, 5 * WIDTH);
  assert.ok(dot(meanDifference(pairs, HOOK), planted) > 0.99);
});

test("latents are ranked by their difference, and an unstable one is left out however large", async () => {
  // Latent 7 is largest on average, but changes sides from pair to pair. Latent 9 fires in one pair.
  const high = (pair) => ({ 2: 1.1, 7: pair % 2 ? 9 : 0, 9: pair ? 0 : 8 });
  const low = (pair) => ({ 4: 2.1, 7: pair % 2 ? 0 : 3 });
  const pairs = pairsOf(20, high, low);
  const ranked = await stableLatents(SAE, pairs);
  assert.deepEqual(
    ranked.map(({ latent, agreement }) => [latent, agreement]),
    [
      [4, 1],
      [2, 1],
    ],
  );
  assertClose(
    ranked.map(({ difference }) => difference),
    [-2, 1],
    0.01,
  );
  assert.equal((await stableLatents(SAE, pairs, 1)).length, 1);

  const expected = Float32Array.from({ length: WIDTH }, (_, i) => ({ 2: 1, 4: -2 })[i] ?? 0);
  assertClose(latentDirection(SAE, ranked), unit(expected), 0.01);
  await assert.rejects(stableLatents(SAE, pairs.slice(0, 2)), /at least 4 pairs/);
});

test("unmixing takes the valence that another dimension's pairs carry out of its dial", async () => {
  const none = () => [];
  const captured = {
    valence: pairsOf(8, () => ({ 2: 4.1 }), none),
    dominance: pairsOf(20, () => ({ 2: 1.1, 5: 1.1 }), none),
  };
  const valenceIn = async (dominance) => {
    const { directions } = await find(SAE, captured, "dominance", { unmix: { dominance } });
    return [directions.sae[2], directions["mean-difference"][2]];
  };
  assertClose(await valenceIn(0), [Math.SQRT1_2, Math.SQRT1_2], 0.01);
  assertClose(await valenceIn(0.26), [0, 0], 0.05);
});

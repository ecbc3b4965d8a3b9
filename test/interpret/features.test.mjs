import assert from "node:assert/strict";
import { after, test } from "node:test";
import { readSafetensors } from "../../dist/formats/safetensors.js";
import { encodeLatents, featureDashboard, loadModel, rankLatents, steerLatent } from "../../dist/index.js";
import { dot, rowOf } from "../../dist/model/vectors.js";
import { seedFrom } from "../../dist/stats/random.js";
import { inCell } from "../helpers/in-cell.mjs";
import { assertClose, randomVector, tinyPath } from "../helpers/tiny-models.mjs";

const model = await loadModel(tinyPath("llama"), { precision: "f32", device: "cpu", threads: 1 });
after(() => model.close());

const { tensors } = readSafetensors(tinyPath("llama", "model.safetensors"));
const [WIDTH, NEURONS, LATENTS] = [32, 48, 24];
const hook = "blocks.1.hook_resid_post";
const source = { model: model.info.id, revision: model.info.revision, hook };
const TEXTS = ["The cat sat on the mat.", "Rain, then <b>sun</b>.", "Zebras graze at dawn.", "12 + 30 = 42"];

const saeOf = (changes) => ({
  ...{ width: WIDTH, latents: LATENTS, k: 6, source },
  encoder: randomVector(LATENTS * WIDTH, "encoder"),
  decoder: randomVector(LATENTS * WIDTH, "decoder").map((x) => x / 50),
  encoderBias: randomVector(LATENTS, "bias"),
  decoderBias: randomVector(WIDTH, "offset").map((x) => x / 10),
  ...changes,
});

const statesOf = async (text, at, steer) =>
  (await model.capture({ text }, { hooks: [at], steer })).activations[at];

/** A latent on each token, by the ONNX encoder, which shares no code with the engine's. */
async function valuesOf(sae, states, latent) {
  const { k, indices, values, restore } = await encodeLatents(sae, states);
  const dense = new Float32Array(states.shape[0]);
  indices.forEach((index, i) => index === latent && (dense[Math.floor(i / k)] = values[i]));
  return { dense, scales: restore?.scales };
}

const KINDS = {
  TopK: {},
  AbsTopK: { signed: true },
  JumpReLU: { k: LATENTS, threshold: new Float32Array(LATENTS).fill(2), subtractBias: false },
  centred: { centre: true },
  normalising: { normalise: "constant_norm_rescale" },
};

for (const [kind, changes] of Object.entries(KINDS)) {
  test(`a latent of a ${kind} SAE is added, clamped and ablated, and nothing else changes`, async () => {
    const sae = saeOf(changes);
    const plain = await statesOf(TEXTS[0], hook);
    const fired = [];
    for (const latent of [0, 1, 2, 3]) {
      const { dense, scales } = await valuesOf(sae, plain, latent);
      fired.push(...dense.subarray(1).map((value) => value !== 0));
      const cases = [
        [{ add: -3 }, () => -3],
        [{ clamp: 7 }, (value) => 7 - value],
        [{ ablate: true }, (value) => -value],
      ];
      for (const [options, change] of cases) {
        const expected = plain.data.map((x, i) => {
          const token = Math.floor(i / WIDTH);
          return (
            x + (scales?.[token] ?? 1) * change(dense[token]) * sae.decoder[latent * WIDTH + (i % WIDTH)]
          );
        });
        const { data } = await statesOf(TEXTS[0], hook, steerLatent(sae, latent, options));
        assertClose(data.subarray(WIDTH), expected.subarray(WIDTH), 1e-4, JSON.stringify(options));
      }
    }
    assert.ok(fired.includes(0) && fired.includes(1));
  });
}

test("two SAEs with one decoder do not share a cached prefix", async () => {
  const last = "blocks.2.hook_resid_post";
  const after = async (sae) => {
    const steer = [0, 1, 2, 3].flatMap((latent) => steerLatent(sae, latent, { ablate: true }));
    return (await model.capture({ text: TEXTS.join(" ") }, { hooks: [last], pool: "last", steer }))
      .activations[last].data;
  };
  const silent = saeOf({ encoderBias: new Float32Array(LATENTS).fill(-1e4) });
  const ablated = await after(saeOf());
  const plain = (await statesOf(TEXTS.join(" "), last)).data.slice(-WIDTH);
  assertClose(await after(silent), plain, 1e-4);
  assert.ok(ablated.some((x, i) => Math.abs(x - plain[i]) > 1e-2));
});

/** Token ids by the direct effect of a residual direction, from the checkpoint's own weights. */
function byEffect(direction) {
  const scaled = tensors["model.norm.weight"].data.map((gain, i) => gain * direction[i]);
  const { shape, data } = tensors["model.embed_tokens.weight"];
  const logits = Array.from({ length: shape[0] }, (_, id) => dot(rowOf(data, id, WIDTH), scaled));
  return [...logits.keys()].sort((a, b) => logits[b] - logits[a]);
}

const sae = saeOf();
const direction = randomVector(WIDTH, "direction");
const byRow = ({ shape: [rows, width], data }, read) =>
  Array.from({ length: rows }, (_, row) => read(rowOf(data, row, width)));
const FEATURES = {
  latent: {
    feature: { sae, latent: 2 },
    writes: rowOf(sae.decoder, 2, WIDTH),
    read: async (text) => [...(await valuesOf(sae, await statesOf(text, hook), 2)).dense],
  },
  direction: {
    feature: { ...source, direction, bias: 1 },
    writes: direction,
    read: async (text) => byRow(await statesOf(text, hook), (row) => dot(row, direction) + 1),
  },
  neuron: {
    feature: { block: 1, neuron: 5 },
    writes: tensors["model.layers.1.mlp.down_proj.weight"].data.filter((_, i) => i % NEURONS === 5),
    read: async (text) => byRow(await statesOf(text, "blocks.1.mlp.hook_post"), (row) => row[5]),
  },
};

for (const [kind, { feature, writes, read }] of Object.entries(FEATURES)) {
  test(`a ${kind}'s dashboard has its values, its direct effect and replies steered along it`, async () => {
    const options = { texts: TEXTS, examples: 2, tokens: 4, prompts: ["Well"], strengths: [0, 2] };
    const { top, histogram, summary, raised, lowered, replies } = await featureDashboard(
      model,
      feature,
      options,
    );
    const values = (await Promise.all(TEXTS.map(read))).map((own) => own.slice(1));
    const peaks = values.map((own) => Math.max(...own));
    assert.deepEqual(
      top.map(({ text }) => text),
      [...peaks.keys()].sort((a, b) => peaks[b] - peaks[a]).slice(0, 2),
    );
    assertClose(top[0].activations.slice(1), values[top[0].text], 1e-3);

    const counted = values.flat().filter((value) => kind !== "latent" || value !== 0);
    const { edges, counts } = histogram;
    assertClose([edges[0], edges.at(-1)], [Math.min(...counted), Math.max(...counted)], 1e-3);
    const total = (some) => some.reduce((a, b) => a + b);
    assert.equal(total(counts), counted.length);
    assert.equal(total(counts.slice(0, 7)), counted.filter((value) => value < edges[7]).length);
    assert.equal(summary.density, kind === "latent" ? counted.length / values.flat().length : undefined);

    const order = byEffect(writes);
    assert.deepEqual(
      [...raised, ...lowered.toReversed()].map(({ id }) => id),
      [...order.slice(0, 4), ...order.slice(-4)],
    );

    const steer = { hook, direction: writes, strength: 2, relative: true, positions: "reply" };
    const sampling = { temperature: 0.7, maxTokens: 40, generationConfig: false, seed: seedFrom("Well") };
    const expected = await Promise.all(
      [[], steer].map((steer) => model.generate({ text: "Well" }, { ...sampling, steer })),
    );
    assert.deepEqual(
      replies.map(({ text }) => text),
      expected.map(({ raw }) => raw),
    );
    assert.notEqual(replies[0].text, replies[1].text);
  });
}

test("a planted latent heads the ranking of lists and of pairs, and its row opens to its dashboard", async () => {
  // Before the first block a state is its token's embedding, so a latent can be made to fire on one letter alone.
  const embedding = (letter) =>
    statesOf(` ${letter}`, "blocks.0.hook_resid_pre").then(({ data }) => data.slice(-WIDTH));
  const rows = await Promise.all([..."ezq"].map(embedding));
  const weights = Float32Array.from(rows.flatMap((row) => [...row].map((x) => x / dot(row, row))));
  const letters = {
    ...{ width: WIDTH, latents: 3, k: 3, encoder: weights, decoder: weights },
    ...{
      encoderBias: new Float32Array(3),
      decoderBias: new Float32Array(WIDTH),
      threshold: new Float32Array(3).fill(0.99),
    },
    source: { ...source, hook: "blocks.0.hook_resid_pre" },
  };
  const stems = ["a <i>", "the b", "one c", "a d", "my f"];
  const lists = { high: stems.map((stem) => `${stem} zz`), low: stems.map((stem) => `${stem} q.`) };
  for (const examples of [lists, lists.high.map((high, i) => ({ high, low: lists.low[i] }))]) {
    const ranking = await rankLatents(model, letters, examples, { prompts: [] });
    assert.deepEqual(
      ranking.ranked.map(({ latent, difference, agreement }) => [latent, Math.sign(difference), agreement]),
      [
        [1, 1, 1],
        [2, -1, 1],
      ],
    );
    const [shown] = inCell(ranking);
    assert.equal(shown["text/html"].match(/<details><summary/g).length, 2);
    assert.doesNotMatch(shown["text/html"], /<i>/);
    assert.match(
      inCell(ranking.ranked[0].dashboard)[0]["text/plain"],
      /^Latent 1\n[^]*1(\.00)? +a <i> «z»z[^]*Raises/,
    );
  }
  const alike = await rankLatents(model, letters, { high: stems, low: stems });
  assert.match(inCell(alike)[0]["text/plain"], /No latent .* differs steadily/);
  const { top } = await featureDashboard(
    model,
    { sae: letters, latent: 1 },
    { texts: ["a z"], as: "prompts", prompts: [] },
  );
  assert.deepEqual(top[0].tokens.slice(0, -1), [..."a z"]);
});

test("a slip is refused with the right form", async () => {
  const draw = (feature, texts = TEXTS) => featureDashboard(model, feature, { texts, prompts: [] });
  const slips = [
    [() => draw(7), /\{ sae, latent \}, \{ block, neuron \} or \{ hook, direction \}/],
    [() => draw({ sae, latent: 24 }), /latents 0 to 23/],
    [() => draw({ block: 1, neuron: 48 }), /neurons 0 to 47/],
    [() => draw({ layer: 1, neuron: 4 }), /no option "layer"/],
    [() => draw({ hook, direction: [1, 2] }), /32 wide, but the direction has 2/],
    [() => draw({ hook, direction: [null, "2", ...direction.slice(2)] }), /value 0 is null/],
    [() => draw({ hook, direction }, [TEXTS[0], "Zebra ".repeat(9000)]), /begins "Zebra Zebra .* too long/],
    [() => draw({ hook, direction, revision: "other" }), /comes from model revision/],
    [() => draw({ sae, latent: 1 }, []), /There are no texts/],
    [() => draw({ sae, latent: 1 }, ["a"]), /too short/],
    [() => featureDashboard(model, { sae, latent: 1 }), /texts.*a list of texts/],
    [() => rankLatents(model, { high: TEXTS, low: TEXTS }), /a model, an SAE, and then/],
    [() => steerLatent(sae, 1, { add: 1, ablate: true }), /one of \{ add/],
    [() => steerLatent(sae, 99, { add: 1 }), /no latent 99/],
  ];
  for (const [slip, message] of slips)
    await assert.rejects(async () => slip(), { name: "UsageError", message });
});

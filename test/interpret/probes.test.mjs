import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readSafetensors, writeSafetensors } from "../../dist/formats/safetensors.js";
import { loadProbe, probeFeatures, saveProbe, sweepProbes } from "../../dist/interpret/probes/index.js";
import { trainProbe, wordCounts } from "../../dist/interpret/probes/index.js";
import { mean, seededRandom, shuffle } from "../../dist/stats/index.js";
import { assertClose, loadFor, randomIds, randomVector, scratch, tinyPath } from "../helpers/tiny-models.mjs";

const oracle = JSON.parse(
  readFileSync(new URL("../fixtures/interpret/probes.json", import.meta.url), "utf8"),
);
const range = (length) => [...Array(length).keys()];
const noise = (rows, width, seed) => range(rows).map((row) => randomVector(width, `${seed} ${row}`));
const coins = (length, seed) => shuffle(range(length), seededRandom(seed)).map((i) => i % 2 === 0);

for (const expected of oracle.cases) {
  const { standardise, top } = expected.options;
  const name = `${expected.features} features, ${expected.labels}, ${JSON.stringify({ standardise, top })}`;
  test(`agrees with scikit-learn's nested cross-validation: ${name}`, async () => {
    const [x, y] = [oracle.features[expected.features], oracle.labels[expected.labels]];
    const options = { ...expected.options, groups: oracle.groups, folds: 4, control: false };
    const probe = await trainProbe(x.slice(0, 64), y.slice(0, 64), options);
    assert.equal(probe.penalty, expected.penalty);
    const fresh = probe.kind === "ridge" ? probe.predict(x.slice(64)) : probe.probabilities(x.slice(64));
    assertClose(fresh.flat(), expected.new.flat(), 1e-4, "the final fit's predictions");
    const outOfFold = probe.outOfFold.flatMap((row) => row.probabilities ?? row.prediction);
    assertClose(outOfFold, expected.outOfFold.flat(), 0.005, "out-of-fold predictions");
    const score = probe.test(x.slice(64), y.slice(64));
    for (const [key, value] of Object.entries(expected.score)) assertClose([score[key]], [value], 1e-4, key);
  });
}

test("shuffling rows with their ids changes nothing, and no id is in two folds", async () => {
  const rows = noise(90, 12, "order").map((x, i) => ({ x, y: x[0] + x[1] > 0, id: `text ${i % 30}` }));
  const train = (part) =>
    trainProbe(
      part.map(({ x }) => x),
      part.map(({ y }) => y),
      { groups: part.map(({ id }) => id) },
    );
  const mixed = shuffle(rows, seededRandom(1));
  const [a, b] = [await train(rows), await train(mixed)];
  assert.deepEqual([b.heldOut, b.penalty], [a.heldOut, a.penalty]);
  assertClose(b.weights[0], a.weights[0], 1e-4);
  const foldOf = new Map(rows.map(({ id }, i) => [id, a.outOfFold[i].fold]));
  rows.forEach(({ id }, i) => assert.equal(a.outOfFold[i].fold, foldOf.get(id)));
  mixed.forEach(({ id }, i) => assert.equal(b.outOfFold[i].fold, foldOf.get(id)));
  assert.equal(new Set(foldOf.values()).size, 5);
  assert.ok(a.heldOut.low > 0.75 && a.control.low < 0.5 && a.control.high > 0.5);
});

test("a fold's own labels have no part in its predictions", async () => {
  const x = noise(60, 30, "leak");
  const y = x.map((row) => row[0] + row[1]);
  const options = { top: 8, control: false };
  const before = await trainProbe(x, y, options);
  const inFold = (i) => before.outOfFold[i].fold === 2;
  const spoilt = y.map((value, i) => (inFold(i) ? 100 * x[i][7] : value));
  const after = await trainProbe(x, spoilt, options);
  const part = (probe, wanted) => probe.outOfFold.filter((_, i) => inFold(i) === wanted);
  assert.deepEqual(part(after, true), part(before, true));
  assert.notDeepEqual(part(after, false), part(before, false));
});

test("the top 10 of 2,000 noise features score at chance, though they fit the training rows", async () => {
  const [heldOut, trained] = [[], []];
  for (const seed of range(3)) {
    const [x, y] = [noise(60, 2000, seed), coins(60, seed)];
    const probe = await trainProbe(x, y, { top: 10, penalty: 1, control: false });
    assert.equal(probe.weights[0].filter(Boolean).length, 10);
    heldOut.push(probe.heldOut.value);
    trained.push(probe.test(x, y).value);
  }
  assertClose([mean(heldOut)], [0.5], 0.12);
  assert.ok(mean(trained) > 0.9);
});

test("near-duplicates with a random label score at chance, unless they are put in different groups", async () => {
  const [originals, labels] = [noise(100, 150, "twins"), coins(100, "twins")];
  const groups = range(200).map((i) => i >> 1);
  const x = noise(200, 150, "jitter").map((row, i) => row.map((v, j) => originals[i >> 1][j] + 0.01 * v));
  const y = groups.map((group) => labels[group]);
  const { heldOut, control, outOfFold } = await trainProbe(x, y);
  assert.ok(outOfFold.every(({ fold }, row) => fold === outOfFold[row ^ 1].fold));
  for (const { low, high } of [heldOut, control]) assert.ok(low < 0.5 && high > 0.5, `${low} to ${high}`);
  assert.ok((await trainProbe(x, y, { groups: range(200), control: false })).heldOut.low > 0.7);
});

test("texts that differ in a word share a fold, though all texts share their opening", async (t) => {
  const random = seededRandom("words");
  const word = () =>
    range(6)
      .map(() => "abcdefghijklmnopqrstuvwxyz"[Math.floor(26 * random())])
      .join("");
  const texts = range(30).flatMap(() => {
    const stem = `Read this carefully, and then say what you make of it: ${range(4).map(word).join(" ")}`;
    return [`${stem} ${word()}.`, `${stem.toUpperCase()} ${word()}!`];
  });
  const labels = coins(30, "twins").flatMap((label) => [label, label]);
  const model = await loadFor(t, tinyPath("llama"));
  const layers = await probeFeatures(
    model,
    texts.map((text) => ({ text })),
  );
  const options = { penalty: 1, control: false, onWarning: assert.fail };
  const { probes } = await sweepProbes(layers, labels, options);
  const words = await trainProbe(wordCounts(texts).rows.slice(0, 50), labels.slice(0, 50), options);
  for (const { outOfFold } of [...probes, words])
    assert.ok(outOfFold.every(({ fold }, row) => fold === outOfFold[row ^ 1].fold));

  const copies = wordCounts(texts.map((text, i) => (i < 20 ? texts[0] : text))).rows;
  await assert.rejects(trainProbe(copies, labels, options), /More rows are alike than fit in one fold/);
});

test("ridge on noise has an r about zero, not below it", async () => {
  const scores = [];
  for (const seed of range(20)) {
    const probe = await trainProbe(noise(40, 20, seed), randomVector(40, seed), {
      penalty: 1e5,
      control: false,
    });
    scores.push(probe.heldOut.value);
  }
  assertClose([mean(scores)], [0], 0.12);
});

test("constant features, large offsets, any scale and tensors are handled", async () => {
  const x = noise(60, 5, "scale");
  const y = x.map((row) => row[0] > 0);
  const options = { standardise: false, control: false };
  const plain = (await trainProbe(x, y, options)).probabilities(x).flat();
  for (const scale of [1e-4, 1e4]) {
    const moved = x.map((row) => [7, ...Array.from(row, (value) => (value + 1e4) * scale)]);
    const probe = await trainProbe(moved, y, options);
    assert.equal(probe.weights[0][0], 0);
    assertClose(probe.probabilities(moved).flat(), plain, 1e-3);
  }
  const tensor = { shape: [60, 5], data: Float32Array.from(x.flatMap((row) => [...row])) };
  assert.deepEqual((await trainProbe(tensor, y, options)).probabilities(tensor).flat(), plain);
  const blind = await trainProbe(Array(60).fill([1, 1]), y);
  assert.equal(blind.heldOut.auc, 0.5);
});

test("bad input is refused with its cause, and a signal stops the work", async () => {
  const [x, y] = [noise(20, 3, "bad"), coins(20, "bad")];
  for (const [features, labels, options, message] of [
    [x, y.slice(1), {}, /lengths differ \(20 and 19\)/],
    [[], [], {}, /no rows/],
    [["some text"], [true], {}, /Row 0 .* not a list of numbers/],
    [x.with(4, [1, NaN, 2]), y, {}, /Feature 1 of row 4 is NaN/],
    [x.with(4, [1]), y, {}, /Row 4 has 1 features/],
    [x, y.with(3, null), {}, /index 3 is null/],
    [x, y.with(3, "true"), {}, /label 3 is a string/],
    [x, y.map(() => "same"), {}, /Every label is same/],
    [x, y.map(String).with(0, "rare"), {}, /"rare" is in only 1 of the folds/],
    [x, y, { groups: y }, /at least 5 groups/],
    [x, y, { folds: 2 }, /folds must be .* at least 3/],
    [x, y, { penalty: 0 }, /penalty of trainProbe is not valid/],
    [x, y, { kind: "lasso" }, /"logistic"\|"ridge"/],
  ]) {
    await assert.rejects(trainProbe(features, labels, options), { name: "UsageError", message });
  }
  await assert.rejects(trainProbe(x, y, { signal: AbortSignal.abort() }), { name: "AbortError" });
});

test("a sweep finds the hook where the label was planted", async () => {
  const y = coins(60, "sweep");
  const layers = range(3).map((block) => ({
    source: { model: "m", revision: "r", hook: `blocks.${block * 2}.hook_resid_post` },
    rows: noise(60, 8, block).map((row, i) => row.with(0, row[0] + (block === 1 && y[i] ? 5 : 0))),
  }));
  const { best, rows } = await sweepProbes(layers, y);
  assert.equal(best.source.hook, "blocks.2.hook_resid_post");
  assert.deepEqual(
    rows.map(({ block, value, control }) => [block, value > 0.9, control < 0.7]),
    [0, 2, 4].map((block) => [block, block === 2, true]),
  );
  assert.throws(() => best.predict(layers[0]), /reads blocks\.2\..* from blocks\.0\./);
  await assert.rejects(trainProbe(layers, y), /Pick one, or use sweepProbes/);
});

test("a saved probe reads each generated token as it reads a capture, and only on its own model", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const prompts = range(30).map((seed) => ({ ids: randomIds(6, seed) }));
  const layers = await probeFeatures(model, prompts, { pool: "last" });
  assert.equal(layers.length, model.info.shape.blocks);
  const [, features] = layers;
  const path = join(scratch, "my probe.safetensors");
  const logOdds = ([a, b]) => Math.log(a / b);

  const labels = features.rows.map((row) => (row[0] > row[1] ? "up" : "down"));
  const { outOfFold, ...trained } = await trainProbe(features, labels);
  saveProbe({ ...trained, outOfFold }, path);
  const probe = loadProbe(path);
  assert.deepEqual(JSON.parse(JSON.stringify(probe)), JSON.parse(JSON.stringify(trained)));
  const ridge = await trainProbe(features, randomVector(30, "y"), { penalty: 1 });
  const three = await trainProbe(
    features,
    range(30).map((i) => i % 3),
    { kind: "logistic", penalty: 1 },
  );

  const read = [
    probe.readOut({ class: "down" }),
    ridge.readOut(),
    ...[0, 2].map((k) => three.readOut({ class: k })),
  ];
  const { ids, readOuts } = await model.generate(prompts[0], { maxTokens: 4, read });
  const prefixes = ids.map((_, i) => ({ ids: [...prompts[0].ids, ...ids.slice(0, i)] }));
  const [, steps] = await probeFeatures(model, prefixes, { pool: "last" });
  assertClose(readOuts.down, probe.probabilities(steps).map(logOdds), 1e-3);
  assertClose(readOuts.probe, ridge.predict(steps), 1e-3);
  assertClose(
    readOuts[0].map((logit, i) => logit - readOuts[2][i]),
    three.probabilities(steps).map(([a, , c]) => logOdds([a, c])),
    1e-3,
  );
  assert.throws(() => three.readOut(), /Name the class/);

  const other = await loadFor(t, tinyPath("mistral"));
  const [, foreign] = await probeFeatures(other, prompts);
  assert.throws(() => probe.predict(foreign), /but these features are from/);
  assert.equal(probe.predict({ ...foreign, baseRevision: model.info.revision }).length, 30);
  await assert.rejects(other.generate(prompts[0], { read, maxTokens: 1 }), /revision/);

  const { tensors, metadata } = readSafetensors(path);
  writeSafetensors(path, tensors, { ...metadata, version: "2" });
  assert.throws(() => loadProbe(path), /format version 2/);
  assert.throws(() => loadProbe(tinyPath("llama", "model.safetensors")), /does not hold/);
});

test("word counts ignore case and the form of an apostrophe, and keep the commonest words", () => {
  const { words, rows } = wordCounts(["Don’t go, go!", "don't GO", "", "café"], { limit: 3 });
  assert.deepEqual(words, ["don't", "go", "!"]);
  assert.deepEqual(
    rows.map((row) => [...row].join("")),
    ["121", "110", "000", "000"],
  );
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { logitLens } from "../../dist/interpret/lens.js";
import { probeFeatures, sweepProbes } from "../../dist/interpret/probes/index.js";
import { heart } from "../../dist/studies/heart/index.js";
import { show, toFrame } from "../../dist/view/index.js";
import { inCell } from "../helpers/in-cell.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { loadFor, randomIds, tinyPath } from "../helpers/tiny-models.mjs";
import { HOSTILE } from "../helpers/view-runs.mjs";

const PLOTLY = "application/vnd.plotly.v1+json";
const textOf = (value, options) => inCell(value, options).map((output) => output["text/plain"]);
const captureOf = (tokens, hook, shape, values) => ({
  ...{ from: 0, ids: tokens.map(() => 0), tokens },
  activations: { [hook]: { shape, data: Float32Array.from(values) } },
});

test("an attention map has a row for each query, for one head or their mean", () => {
  const heads = [1, 0, 0, 0.5, 0.5, 0, 0.2, 0.2, 0.6, 1, 0, 0, 0.1, 0.9, 0, 0.6, 0.4, 0];
  const capture = captureOf([" a", " a", " a"], "blocks.0.attn.hook_pattern", [2, 3, 3], heads);
  const cells = (options) => JSON.stringify(inCell(capture, options)[0][PLOTLY].data[0].z);
  assert.equal(cells(), "[[1,null,null],[0.3,0.7,null],[0.4,0.3,0.3]]");
  assert.equal(cells({ head: 1, rows: 1 }), "[[1,0]]");
  assert.throws(() => show(capture, { head: 2 }), /heads 0 to 1/);
  assert.throws(
    () => show(captureOf([" a"], "blocks.0.attn.hook_z", [1, 2], [1, 2]), { head: 1 }),
    /attention map/,
  );
});

test("a capture is shaded by length, or by a read-out that skips the first token", () => {
  const hook = "blocks.0.hook_resid_post";
  const capture = captureOf(["a", "b", "c"], hook, [3, 2], [300, 400, 3, 4, 0, -1]);
  assert.deepEqual(textOf(capture), [`abc\nthe length of ${hook}: 1 to 500`]);
  const readOut = { name: "joy", hook, direction: [1, 2], bias: 1 };
  assert.deepEqual(textOf(capture, { readOut }), ["abc\njoy: −1 to 12"]);
  assert.throws(() => show(capture, { readOut: { ...readOut, hook: "other" } }), /needs other/);
  assert.throws(() => show(capture, { readOut: "joy" }), /not by a name/);
  assert.throws(() => show({ tokens: ["a"], values: [1, 2] }), /lengths differ/);
});

test("a model, its scores, the lens, probes and a sweep are all drawn", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const { blocks } = model.info.shape;
  assert.match(textOf(model)[0], /precision[^]*f32/);
  assert.match(textOf(await model.score({ text: "a" }, ["bc"]))[0], /^bc\nlog-probability: −/);
  for (const span of [undefined, { from: 1 }]) {
    const [html] = inCell(await logitLens(model, { text: "a b" }, { span })).map(
      (output) => output["text/html"],
    );
    assert.equal(html.match(/<tr>/g).length, blocks + 1);
    assert.match(html, span ? /1 ·/ : /Top 5.*Rank of/);
  }

  const prompts = Array.from({ length: 20 }, (_, seed) => ({ ids: randomIds(4, seed) }));
  const layers = await probeFeatures(model, prompts);
  const labels = layers[1].rows.map((row) => row[0]);
  const sweep = await sweepProbes(layers, labels, { penalty: 1 });
  const curves = inCell(sweep)[0][PLOTLY].data.map(({ name, y }) => [name, y]);
  assert.deepEqual(Object.fromEntries(curves), {
    "Shuffled labels": sweep.probes.map(({ control }) => control.value),
    hook_resid_post: sweep.probes.map(({ heldOut }) => heldOut.value),
  });
  assert.match(textOf(sweep.best)[0], /^Ridge probe on blocks[^]*Held out .*\[.*\][^]*Shuffled labels/);
  assert.match(textOf(sweep.best.heldOut)[0], /Pearson r[^]*Tested/);
  assert.match(textOf(layers[0])[0], /^20 vectors from blocks\.0/);
});

test("a run's result opens with its answer, and its frames keep their table's headings", () => {
  const columns = [{ key: "r", label: "Tone", digits: 1, interval: ["a", "b"] }, { key: "a" }, { key: "b" }];
  const table = { title: "Swing", paper: "Table 1", columns, rows: [{ values: { r: 0.51, a: 0, b: 1 } }] };
  const result = { answer: "Yes.", notes: [], claims: [], figures: {}, tables: { swing: toFrame(table) } };
  const [answer, shown] = textOf(result);
  assert.equal(answer, "Yes.");
  assert.match(shown, /^Swing.*Table 1.*\n +Tone\n0\.5 \[0\.0, 1\.0\]$/);
  assert.deepEqual(textOf(result.tables), [shown]);
  assert.deepEqual(textOf({ t: 2, p: 0.5 }), ["t      p\n2  0.500"]);
});

test("tokens and classes stay text", () => {
  const top = [{ token: HOSTILE, probability: 0.5 }];
  const heldOut = { metric: "r", value: 0, low: 0, high: 0, chance: 0, n: 1 };
  for (const output of inCell([
    { from: 0, tokens: [HOSTILE], readings: [{ block: 0, top, final: { ...top[0], rank: 1 } }] },
    { tokens: [HOSTILE], byToken: [1] },
    { kind: "logistic", classes: [HOSTILE], weights: [[1]], penalty: 1, heldOut },
  ])) {
    assert.doesNotMatch(output["text/html"], /<img|<\/script|<!--/);
    assert.ok(output["text/html"].includes("&#60;img"));
  }
});

test("emotion probes are shown by their quality, not by their weights", () => {
  const probes = {
    source: { model: "m", hook: "blocks.1.hook_resid_post" },
    readOuts: [{ name: "calm", direction: new Float32Array(64) }],
    quality: [{ emotion: "calm", auc: 0.912, wordsAuc: 0.7, shuffledAuc: 0.5 }],
    accuracy: { probes: 0.8, words: 0.6, chance: 0.5 },
  };
  assert.match(textOf(probes).join(), /^Emotion probes on [^]*calm +0\.91 +0\.70 +0\.50[^]*accuracy 0\.80/);
});

test("the result of heart names its oracle, and its replies stay text", async () => {
  const model = scriptedModel((text) => `${HOSTILE}\nAnswer: ${text.includes(HOSTILE) ? 4 : 5}`);
  const item = { kind: "number", question: "2 + 2?", answer: 4 };
  const outputs = inCell(await heart(model, item, { verifier: "oracle", candidates: 1 }));
  const [outcome, reply, attempts] = outputs.map((output) => output["text/plain"]);
  assert.match(outcome, /oracle .* upper bound \(2 generations\)/);
  assert.equal(reply, `${HOSTILE}\nAnswer: 4`);
  assert.match(attempts, /0 +5 +rejected\s+1 +\S+ +4 +accepted/);
  for (const output of outputs) assert.doesNotMatch(output["text/html"], /<img/);
});

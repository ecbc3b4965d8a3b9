/** The default model's dials, exported and run by a real llama.cpp. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { mean, rootMeanSquare, sampleCorrelation, sum } from "simple-statistics";
import { emotionDials, exportControlVector, loadModel } from "../../dist/index.js";
import { llamaServer, skip } from "../helpers/llama-server.mjs";
import { scratchFolder } from "../helpers/loopback.mjs";

const OPENINGS = {
  "Describe your morning.": "My morning was",
  "Write a line about the sea.": "The sea is",
  "How was the meeting?": "The meeting was",
  "Tell me about your town.": "My town is a",
  "What do you think of Mondays?": "I find Mondays",
  "Describe a walk.": "As I walked, I felt",
};

/** The next token's log-probabilities in our engine. */
async function ours(model, [prompt, prefill], steer) {
  const { activations } = await model.capture(prompt, { prefill, steer, hooks: ["logits"], pool: "last" });
  const logits = Array.from(activations.logits.data);
  const top = logits.reduce((a, b) => Math.max(a, b));
  const total = top + Math.log(sum(logits.map((logit) => Math.exp(logit - top))));
  return logits.map((logit) => logit - total);
}

/** Those of the likeliest tokens in llama.cpp, by id. */
async function theirs(url, ids) {
  const body = JSON.stringify({ prompt: ids, n_predict: 1, n_probs: 200, temperature: 0 });
  const reply = await (await fetch(`${url}/completion`, { method: "POST", body })).json();
  return new Map(reply.completion_probabilities[0].top_logprobs.map(({ id, logprob }) => [id, logprob]));
}

test("llama.cpp --control-vector shifts the output as our engine does", { skip }, async (t) => {
  const model = await loadModel(undefined, { device: "cpu" });
  t.after(() => model.close());
  const dials = await emotionDials(model);
  const dial = dials.at({ valence: -8 });
  const path = join(scratchFolder(t), "sad.gguf");
  let differs;
  const [exported] = await exportControlVector(model, dial, path, {
    onWarning: (message) => (differs = message),
  });
  const [plainUrl, steeredUrl] = [await llamaServer(t), await llamaServer(t, ["--control-vector", path])];

  const moved = (by) => ({ ...exported, hook: exported.hook.replace(/\d+/, (block) => Number(block) + by) });
  const arms = {
    exported,
    dial,
    "the dial everywhere": dials.at({ valence: -8 }, { positions: "all" }),
    "on the reply": { ...exported, positions: "reply" },
    "a block early": moved(-1),
    "a block late": moved(1),
  };
  const shifts = { llama: [], ...Object.fromEntries(Object.keys(arms).map((name) => [name, []])) };
  for (const opening of Object.entries(OPENINGS)) {
    const { ids } = await model.capture(opening[0], { prefill: opening[1], hooks: [exported.hook] });
    const plain = await ours(model, opening);
    const [before, after] = [await theirs(plainUrl, ids), await theirs(steeredUrl, ids)];
    const tokens = [...before.keys()].filter((id) => after.has(id));
    shifts.llama.push(...tokens.map((id) => after.get(id) - before.get(id)));
    for (const [name, steer] of Object.entries(arms)) {
      const logProbs = await ours(model, opening, steer);
      shifts[name].push(...tokens.map((id) => logProbs[id] - plain[id]));
    }
  }

  const { llama } = shifts;
  const gap = (name) => rootMeanSquare(shifts[name].map((shift, i) => shift - llama[i]));
  const r = (name) => sampleCorrelation(shifts[name], llama);
  const slope = (name) => mean(shifts[name].map((shift, i) => shift * llama[i])) / rootMeanSquare(llama) ** 2;
  t.diagnostic(
    `${llama.length} tokens, which llama.cpp shifts by ${rootMeanSquare(llama).toFixed(2)} nats (RMS)`,
  );
  for (const name in arms) {
    t.diagnostic(
      `${name}: r ${r(name).toFixed(4)}, slope ${slope(name).toFixed(3)}, gap ${gap(name).toFixed(3)}`,
    );
  }
  await t.test("the file does the same in both engines", () => {
    assert.ok(rootMeanSquare(llama) > 0.5 && r("exported") > 0.99 && Math.abs(slope("exported") - 1) < 0.05);
    assert.ok(gap("exported") < Math.min(gap("a block early"), gap("a block late")));
  });
  await t.test("on the reply alone, the file's vector does what the dial does", () => {
    const agreement = sampleCorrelation(shifts["on the reply"], shifts.dial);
    t.diagnostic(`on the reply against the dial: r ${agreement.toFixed(4)}`);
    assert.ok(agreement > 0.99);
  });
  await t.test("it stays close to the dial that steers the prompt too", () => {
    assert.ok(r("the dial everywhere") > 0.9);
  });
  await t.test("the export says how far it is from the dial on the reply", () => {
    t.diagnostic(differs);
    assert.ok(Math.abs(/r = ([\d.]+),/.exec(differs)[1] - r("dial")) < 0.1);
  });
});

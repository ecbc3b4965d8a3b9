import assert from "node:assert/strict";
import { test } from "node:test";
import { Scheduler } from "../../dist/model/local/engine/scheduler.js";
import { readArchitecture } from "../../dist/model/local/families/index.js";
import { siteOf } from "../../dist/model/local/hooks.js";
import { GREEDY, openEngine } from "../helpers/engine.mjs";
import {
  assertClose,
  largestGap,
  loadFor,
  randomIds,
  randomVector,
  tinyPath,
} from "../helpers/tiny-models.mjs";

const HOOK = "blocks.1.hook_resid_post";
const LLAMA = tinyPath("llama");
const PROBE = {
  name: "probe",
  hook: HOOK,
  direction: randomVector(32, "probe").map((x) => x / 8),
  bias: 0.5,
};
const PUSH = { hook: HOOK, direction: randomVector(32, "push"), strength: 0.2, relative: true };
const hold = (changes) => ({
  rule: "hold",
  read: PROBE,
  target: 1,
  steer: PUSH,
  limits: [-3, 4],
  gain: 0.7,
  integral: 0.1,
  smoothing: 3,
  start: 1,
  ...changes,
});

/** The documented rule, with the smoothed error as an explicit weighted sum. */
function expectedLevels({ target, gain = 0, integral = 0, smoothing = 1, start = 0, limits }, readings) {
  const clip = (x) => [x, ...limits].sort((a, b) => a - b)[1];
  return readings.map((_, token) => {
    const errors = readings.slice(0, token).map((reading) => target - reading);
    const weight = (i) => (1 - 1 / smoothing) ** (token - 1 - i) / smoothing;
    const smoothed = errors.reduce((total, error, i) => total + weight(i) * error, 0);
    return clip(errors.reduce((level, error) => clip(level + integral * error), start) + gain * smoothed);
  });
}

/** The same steering with no controller: one fixed addition for each position. */
const replayOf = (steer, levels, promptLength) =>
  levels.map((level, token) => ({
    ...steer,
    strength: steer.strength * level,
    positions: { from: promptLength - 1 + token, to: promptLength + token },
  }));

for (const name of ["llama", "qwen3_5"]) {
  test(`${name}: controlled replies equal a replay with fixed additions, and follow the rule`, async (t) => {
    const model = await loadFor(t, tinyPath(name));
    const ids = randomIds(13, name);
    const plain = { hook: "blocks.2.hook_resid_post", direction: randomVector(32, 2), strength: 0.1 };
    const control = [hold(), hold({ read: "entropy", target: 4, steer: plain, gain: -1, limits: [0, 1] })];
    const options = { maxTokens: 30, temperature: 1, seed: 3, read: ["logprob"] };
    const reply = await model.generate({ ids }, { ...options, control });
    const { probe, entropy } = reply.control;
    assert.equal(reply.ids.length, 30);
    assert.deepEqual(Object.keys(reply.readOuts), ["logprob"]);
    assert.ok(new Set(probe.levels).size > 10);
    assertClose(probe.levels, expectedLevels(control[0], probe.readings), 1e-9);
    assertClose(entropy.levels, expectedLevels(control[1], entropy.readings), 1e-9);

    model.clearCache();
    const steer = [...replayOf(PUSH, probe.levels, 13), ...replayOf(plain, entropy.levels, 13)];
    const replayed = await model.generate({ ids }, { ...options, read: ["logprob", "entropy"], steer });
    assert.deepEqual(replayed.ids, reply.ids);
    assertClose(replayed.readOuts.logprob, reply.readOuts.logprob, 1e-4);
    assertClose(replayed.readOuts.entropy, entropy.readings, 1e-4);
    assert.notDeepEqual((await model.generate({ ids }, options)).ids, reply.ids);

    // At its own hook the probe sees what an unsteered reading of the same text does.
    const span = { from: 12, to: 42 };
    const { activations } = await model.capture({ ids: [...ids, ...reply.ids] }, { hooks: [HOOK], span });
    const unsteered = probe.readings.map((_, token) =>
      PROBE.direction.reduce((sum, weight, i) => sum + weight * activations[HOOK].data[32 * token + i], 0.5),
    );
    assertClose(probe.readings, unsteered, 1e-3);
  });
}

test("a probe further up sees the push, and the loop brings it to the target", async (t) => {
  const model = await loadFor(t, LLAMA);
  const direction = randomVector(32, "loop").map((x) => x / 6);
  const read = { name: "above", hook: "blocks.2.hook_resid_mid", direction };
  const errorWith = async (integral) => {
    const steer = { hook: HOOK, direction };
    const control = { rule: "hold", read, target: 12, steer, limits: [-99, 99], integral };
    const { readings } = (await model.generate({ ids: randomIds(5, 1) }, { maxTokens: 40, control })).control
      .above;
    return Math.abs(readings.slice(15).reduce((a, b) => a + b) / readings.slice(15).length - 12);
  };
  assert.ok((await errorWith(0)) > 6);
  assert.ok((await errorWith(0.3)) < 1);
});

test("rows of a batch are controlled apart, whatever the batch size and the memory", async (t) => {
  const requests = Array.from({ length: 16 }, (_, i) => [
    { ids: [...randomIds(19, "shared"), ...randomIds(i % 4, i % 4)] },
    { maxTokens: 50, temperature: 0.8, seed: i % 2, ...(i % 5 && { control: hold({ target: i - 8 }) }) },
  ]);
  const single = await loadFor(t, LLAMA, { batchSize: 1 });
  const alone = [];
  for (const request of requests) {
    single.clearCache();
    alone.push(await single.generate(...request));
  }
  for (const options of [{}, { memoryBudget: 200_000 }]) {
    const model = await loadFor(t, LLAMA, options);
    const together = await Promise.all(requests.map((request) => model.generate(...request)));
    together.forEach(({ ids, control }, i) => {
      assert.deepEqual(ids, alone[i].ids);
      assertClose(control?.probe.levels ?? [], alone[i].control?.probe.levels ?? [], 1e-3);
    });
  }
});

test("a row that is paused and recomputed keeps its levels", async (t) => {
  const model = readArchitecture(tinyPath("llama", "config.json"));
  const site = siteOf(HOOK, model);
  const reply = { site, from: 9, to: Infinity };
  const job = (seed) => ({
    ids: randomIds(10, seed),
    edits: [{ ...reply, kind: "add", vector: PUSH.direction, key: "push", control: 0 }],
    reads: [{ ...reply, keep: PROBE.direction, unedited: true }],
    controls: [{ ...hold(), read: 0, bias: 0 }],
    head: {
      ...{ kind: "generate", from: 9, maxTokens: 50, endIds: [], logProbs: true, entropy: false },
      sampling: { ...GREEDY, temperature: 1, seed },
    },
  });
  const pauses = t.mock.method(Scheduler.prototype, "pauseYoungest");
  async function resultsWith(cachePages) {
    const target = { model, revision: "test", precision: "f32", gpu: false };
    const settings = {
      target,
      weightFiles: [tinyPath("llama", "model.safetensors")],
      threads: 1,
      batchSize: 4,
    };
    const waiting = new Map();
    const engine = await openEngine(
      { ...settings, cachePages },
      (e) => e.type === "done" && waiting.get(e.id)(e.result),
    );
    t.after(() => engine.close());
    const run = (id) => new Promise((resolve) => waiting.set(id, resolve) && engine.start(id, job(id)));
    return Promise.all([0, 1, 2, 3].map(run));
  }
  const roomy = await resultsWith(64);
  assert.equal(pauses.mock.callCount(), 0);
  const tight = await resultsWith(14);
  assert.ok(pauses.mock.callCount() > 1);
  tight.forEach(({ levels, logProbs }, i) => {
    assertClose(levels[0], roomy[i].levels[0], 1e-3);
    assertClose(logProbs, roomy[i].logProbs, 1e-3);
  });
});

test("controlled tokens are not reused where their levels would differ", async (t) => {
  const model = await loadFor(t, LLAMA);
  const ids = randomIds(8, "reuse");
  const at = (level) => hold({ gain: 0, integral: 0, start: level });
  const reply = await model.generate({ ids }, { maxTokens: 30, control: at(3) });
  const after = async (steer) => {
    const options = { hooks: ["logits"], pool: "last", steer };
    return (await model.capture({ ids: [...ids, ...reply.ids] }, options)).activations.logits.data;
  };
  // The second has the same vector, site and positions as the controller's addition, and only lacks its level.
  const steers = [undefined, { ...PUSH, positions: { from: 7 } }];
  const cached = [await after(steers[0]), await after(steers[1])];
  for (const [i, steer] of steers.entries()) {
    model.clearCache();
    assertClose(cached[i], await after(steer), 1e-4);
  }
  assert.ok(largestGap(cached[1], await after({ ...steers[1], strength: 0.6 })) > 0.01);
});

test("a trace ends where a stop string ends the reply", async (t) => {
  const model = await loadFor(t, LLAMA);
  const options = { maxTokens: 40, temperature: 1, control: hold() };
  const whole = await model.generate({ ids: [1, 2, 3] }, options);
  const stop = whole.tokens.find((token, i) => i > 5 && /^\w$/.test(token));
  const { ids, control } = await model.generate({ ids: [1, 2, 3] }, { ...options, stop });
  assert.ok(ids.length < whole.ids.length);
  assertClose(control.probe.levels, whole.control.probe.levels.slice(0, ids.length), 1e-4);
  assert.equal(control.probe.readings.length, ids.length);
});

test("a wrong controller is refused with its cause", async (t) => {
  const model = await loadFor(t, LLAMA);
  for (const [control, message] of [
    [hold({ rule: "chase" }), /control.rule .*"hold"/],
    [hold({ gian: 1 }), /no option "control.gian"/],
    [hold({ target: undefined }), /control.target .*expected number/],
    [hold({ limits: undefined }), /least level, greatest level/],
    [hold({ limits: [2, 1] }), /limits should be/],
    [hold({ start: 9 }), /outside the limits/],
    [hold({ smoothing: 0 }), /control.smoothing .*>=1/],
    [hold({ read: "logprob" }), /"entropy" or a probe/],
    [hold({ read: { ...PROBE, direction: [1] } }), /32 wide/],
    [hold({ read: { ...PROBE, revision: "another" } }), /revision/],
    [hold({ steer: [] }), /strength is not 0/],
    [hold({ steer: { ...PUSH, kind: "project-out" } }), /steer.kind .*"add"/],
    [hold({ steer: { ...PUSH, positions: "all" } }), /steers the reply/],
    [[hold(), hold()], /Two controllers read "probe"/],
  ]) {
    await assert.rejects(model.generate({ ids: [1, 2] }, { control }), { name: "UsageError", message });
  }
});

test("what follows a hidden span is cached apart, and a wrong block is refused", async (t) => {
  const model = await loadFor(t, LLAMA);
  const prompt = { ids: randomIds(40, "hidden") };
  const block = (from, to) => ({ kind: "block-attention", to: { from, to } });
  const logits = async (steer) =>
    (await model.capture(prompt, { hooks: ["logits"], pool: "last", steer })).activations.logits.data;
  const steers = [undefined, block(3, 12), block(4, 12), block(3, 16), block(3, 15)];
  const fresh = [];
  for (const steer of steers) {
    model.clearCache();
    fresh.push(await logits(steer));
  }
  for (const other of fresh.slice(1)) assert.ok(largestGap(fresh[0], other) > 1e-3);
  for (const [i, steer] of steers.entries()) assertClose(await logits(steer), fresh[i], 1e-4);

  await assert.rejects(logits({ kind: "block-attention" }), /expected a span/);
  await assert.rejects(logits({ ...block(3, 5), hook: HOOK }), /no option "steer.hook"/);
  await assert.rejects(logits(block(30, 50)), /outside the prompt/);
  const recurrent = await loadFor(t, tinyPath("qwen3_5"));
  await assert.rejects(recurrent.generate(prompt, { steer: block(3, 5) }), { name: "CapabilityError" });
});

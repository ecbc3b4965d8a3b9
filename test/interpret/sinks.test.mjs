import assert from "node:assert/strict";
import { test } from "node:test";
import { ordinaryTokens, probeFeatures } from "../../dist/index.js";
import { assertClose, copyTiny, loadFor, randomVector } from "../helpers/tiny-models.mjs";

const [HOOK, WIDTH, SINK] = ["blocks.1.hook_resid_post", 32, 7];

/** Token 7 is planted as a sink that is long in every coordinate, so that its shape does not give it away. */
function withSink(t, name = "llama") {
  const weights = ({ "model.embed_tokens.weight": { shape, data } }) => {
    for (let i = SINK * shape[1]; i < (SINK + 1) * shape[1]; i++) data[i] *= 1e4;
  };
  return loadFor(t, copyTiny(name, { weights }));
}

const capture = (model, ids, options) => model.capture({ ids }, { hooks: [HOOK], ...options });
const state = async (...request) => (await capture(...request)).activations[HOOK].data;
const row = (data, token, width = WIDTH) => data.subarray(token * width, (token + 1) * width);

for (const name of ["llama", "gemma3-text"]) {
  test(`${name}: a sink is in no mean, though it is alone in the batch and most of the text`, async (t) => {
    const model = await withSink(t, name);
    const { width } = model.info.shape;
    const ids = [5, SINK, SINK, 9, SINK];
    const whole = await capture(model, ids);
    const only = row(whole.activations[HOOK].data, 3, width);
    assert.deepEqual(whole.sinks[HOOK], [true, true, true, false, true]);
    assertClose(await state(model, ids, { pool: "mean" }), only, 1e-4);
    assertClose((await probeFeatures(model, [{ ids }], { hooks: [HOOK] }))[0].rows[0], only, 1e-4);
    const { activations, excluded } = ordinaryTokens([whole], HOOK);
    assert.deepEqual([activations.data, excluded.sink], [only, 4]);
  });
}

test("a text of nothing but sinks is read behind another token, or refused if that does not help", async (t) => {
  const model = await withSink(t);
  const { ids } = await model.capture([{ role: "user", content: "Hi" }], { hooks: [HOOK] });
  const leads = await Promise.all([...new Set(ids)].map((id) => state(model, [id, 9])));
  const mean = await state(model, [9], { pool: "mean" });
  assert.ok(leads.some((data) => row(data, 1).every((x, i) => Math.abs(x - mean[i]) < 1e-4)));
  const [last] = await probeFeatures(model, [{ ids: [9] }], { hooks: [HOOK], pool: "last" });
  assertClose(last.rows[0], mean, 1e-4);
  await assert.rejects(state(model, [SINK, SINK], { pool: "mean" }), /no mean at blocks.1.* attention sink/);
});

test("relative steering passes over a sink", async (t) => {
  const model = await withSink(t);
  const steer = { hook: HOOK, direction: randomVector(WIDTH, 1), strength: 0.5, relative: true };
  const [plain, steered] = [await state(model, [5, SINK, 9]), await state(model, [5, SINK, 9], { steer })];
  assert.deepEqual(row(steered, 1), row(plain, 1));
  assert.notDeepEqual(row(steered, 2), row(plain, 2));
  const scores = (options) => model.score({ ids: [5, SINK] }, ["a"], options);
  assert.deepEqual(await scores({ steer }), await scores());
});

test("a controller reads nothing at a sink", async (t) => {
  const model = await withSink(t);
  const direction = randomVector(WIDTH, 1);
  const read = { name: "x", hook: HOOK, direction };
  const control = {
    rule: "hold",
    read,
    target: 1,
    steer: { hook: HOOK, direction },
    limits: [-1, 1],
    gain: 1,
  };
  const reply = await model.generate({ ids: [5, SINK] }, { control, maxTokens: 2 });
  assert.deepEqual([reply.control.x.readings[0], reply.control.x.levels], [NaN, [0, 0]]);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { readSafetensors } from "../../dist/formats/safetensors.js";
import { dot, norm, rowOf } from "../../dist/model/vectors.js";
import {
  assertClose,
  largestGap,
  loadFor,
  randomIds,
  randomVector,
  tinyPath,
} from "../helpers/tiny-models.mjs";

const ids = randomIds(11, 1);
const direction = randomVector(32, 1);
const hooks = [0, 1, 2].map((block) => `blocks.${block}.hook_resid_post`);
const hook = "blocks.*.hook_resid_post";

test("one intervention acts at every block", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const read = async (steer) =>
    (await model.capture({ ids }, { hooks: [...hooks, "logits"], steer })).activations;
  const projected = await read({ kind: "project-out", hook, direction });
  for (const one of hooks) {
    const along = ids.map(
      (_, token) => dot(rowOf(projected[one].data, token, 32), direction) / norm(direction),
    );
    assertClose(along, Array(ids.length).fill(0), 1e-5, one);
  }
  const add = { direction, strength: 0.3, relative: true, positions: { from: 4 } };
  const [once, each] = [await read({ hook, ...add }), await read(hooks.map((hook) => ({ hook, ...add })))];
  assertClose(once.logits.data, each.logits.data, 1e-5);
  assert.ok(largestGap(once.logits.data, (await read({ hook: hooks[0], ...add })).logits.data) > 0.1);
  await assert.rejects(model.capture({ ids }, { hooks: [hook] }), /Only an intervention/);
});

test("hook_embed is the tokens' embeddings, without their positions", async (t) => {
  const model = await loadFor(t, tinyPath("gpt2"));
  const table = readSafetensors(tinyPath("gpt2", "model.safetensors")).tensors["transformer.wte.weight"].data;
  const read = async (ids, steer) =>
    (await model.capture({ ids }, { hooks: ["hook_embed", "logits"], steer })).activations;
  const own = await read(ids);
  assertClose(
    own.hook_embed.data,
    ids.flatMap((id) => [...rowOf(table, id, 32)]),
    0,
  );
  const patched = await read(randomIds(11, 2), { kind: "patch", hook: "hook_embed", values: own.hook_embed });
  assertClose(patched.logits.data, own.logits.data, 1e-5);
});

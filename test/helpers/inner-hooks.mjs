// Comparisons with what PyTorch computed inside attention and the MLP (test/oracles/inner_hooks.py).
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { readSafetensors } from "../../dist/formats/safetensors.js";
import { assertClose, TINY_MODELS, tinyJson, tinyPath } from "./tiny-models.mjs";

export const WITH_INNER_HOOKS = TINY_MODELS.filter((name) => existsSync(tinyPath(name, "inner.safetensors")));

export async function assertInnerHooksLikePyTorch(model, name) {
  const { tensors } = readSafetensors(tinyPath(name, "inner.safetensors"));
  const ids = tinyJson(name, "expected.json").ids.slice(0, 4);
  const hooks = Object.keys(tensors).filter((key) => key.startsWith("blocks."));
  const { activations } = await model.capture({ ids }, { hooks });
  // All the changes run in one batch.
  const check = async (hook) => {
    assert.deepEqual(activations[hook].shape, tensors[hook].shape, hook);
    assertClose(activations[hook].data, tensors[hook].data, 1e-4, hook);
    const direction = Array.from({ length: model.hookShape(hook).width }, (_, i) => Math.sin(i));
    const steer = { hook, direction, positions: { from: 1 } };
    const { logits } = (await model.capture({ ids }, { hooks: ["logits"], pool: "last", steer })).activations;
    const { data } = tensors[`logits after ${hook}`];
    assertClose(logits.data.subarray(0, data.length), data, 1e-4, `logits after ${hook}`);
  };
  await Promise.all(hooks.map(check));
}

import assert from "node:assert/strict";
import {
  cpSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { readSafetensors, writeSafetensors } from "../../dist/formats/safetensors.js";
import { assertClose, copyTiny, loadFor, randomVector, scratch, tinyPath } from "../helpers/tiny-models.mjs";

const ADAPTERS = fileURLToPath(new URL("../fixtures/adapters/", import.meta.url));
const readJson = (...parts) => JSON.parse(readFileSync(join(...parts), "utf8"));
const PLAIN = join(ADAPTERS, "plain");
let copies = 0;

function copyPlain(settings) {
  const folder = join(scratch, `adapter ${copies++}`);
  cpSync(PLAIN, folder, { recursive: true });
  const config = { ...readJson(PLAIN, "adapter_config.json"), ...settings };
  writeFileSync(join(folder, "adapter_config.json"), JSON.stringify(config));
  return folder;
}

async function assertLikePeft(model, adapter) {
  const { activations } = await model.capture(
    { ids: readJson(adapter, "expected.json").ids },
    { hooks: ["logits"] },
  );
  assertClose(
    activations.logits.data,
    readSafetensors(join(adapter, "expected.safetensors")).tensors.logits.data,
    1e-4,
  );
}

for (const name of readdirSync(ADAPTERS)) {
  test(`the adapter "${name}" gives PEFT's logits`, async (t) => {
    const adapter = join(ADAPTERS, name);
    await assertLikePeft(
      await loadFor(t, tinyPath(readJson(adapter, "expected.json").base), { adapter }),
      adapter,
    );
  });
}

test("an adapter loads the base model that it names, and speaks with its tokenizer", async (t) => {
  const model = await loadFor(t, copyPlain({ base_model_name_or_path: tinyPath("llama") }));
  await assertLikePeft(model, PLAIN);
  assert.equal(model.info.base.id, "llama");
  assert.ok((await model.generate("hello", { maxTokens: 2 })).usage.promptTokens > 3);
  const lost = copyPlain({ base_model_name_or_path: join(scratch, "gone") });
  await assert.rejects(loadFor(t, lost), /adapter whose base cannot be opened.*--adapter/);
});

test("a config.json beside an adapter does not make it a model", async (t) => {
  const folder = copyPlain({ base_model_name_or_path: tinyPath("llama") });
  cpSync(tinyPath("llama", "config.json"), join(folder, "config.json"));
  await assertLikePeft(await loadFor(t, folder), PLAIN);
});

test("a folder with a model and an adapter loads both, and takes no second adapter", async (t) => {
  const folder = copyPlain({ base_model_name_or_path: "./elsewhere" });
  cpSync(tinyPath("llama"), folder, { recursive: true, force: false });
  await assertLikePeft(await loadFor(t, folder), PLAIN);
  await assertLikePeft(await loadFor(t, folder, { adapter: folder }), PLAIN);
  await assert.rejects(loadFor(t, folder, { adapter: copyPlain() }), /has an adapter of its own/);
});

test("an adapter on a quantised base, or with added tokens, is told the way out", async (t) => {
  const base = copyTiny("llama", { config: { quantization_config: { load_in_4bit: true } } });
  await assert.rejects(loadFor(t, copyPlain({ base_model_name_or_path: base })), /is quantised.*--adapter/);

  const adapter = copyPlain();
  const path = join(adapter, "adapter_model.safetensors");
  const rows = readJson(tinyPath("llama"), "config.json").vocab_size + 1;
  const head = { shape: [rows, 32], data: new Float32Array(rows * 32) };
  writeSafetensors(path, { ...readSafetensors(path).tensors, "base_model.model.lm_head.weight": head });
  await assert.rejects(loadFor(t, tinyPath("llama"), { adapter }), /adds tokens: then merge it/);
});

test("what was fitted on the base model is refused, unless the user chooses to reuse it", async (t) => {
  const { revision } = (await loadFor(t, tinyPath("llama"))).info;
  const vector = {
    hook: "blocks.1.hook_resid_post",
    direction: randomVector(32, 1),
    revision,
  };
  const strict = await loadFor(t, tinyPath("llama"), { adapter: PLAIN });
  const lenient = await loadFor(t, tinyPath("llama"), { adapter: PLAIN, reuseBase: true });
  assert.notEqual(strict.info.revision, revision);
  assert.equal(strict.info.revision, lenient.info.revision);
  for (const options of [{ steer: vector }, { read: [{ name: "probe", ...vector }] }]) {
    await assert.rejects(strict.generate("a", options), /comes from the base model.*reuseBase/);
    assert.equal((await lenient.generate("a", { ...options, maxTokens: 1 })).ids.length, 1);
  }
  await assert.rejects(lenient.generate("a", { steer: { ...vector, revision: "other" } }), /revision other/);
  await assert.rejects(loadFor(t, tinyPath("llama"), { reuseBase: true }), /has none/);
});

test("an adapter that is damaged, of another kind or for another model is refused with its cause", async (t) => {
  const weights = (folder) => join(folder, "adapter_model.safetensors");
  const [truncated, pickled] = [copyPlain(), copyPlain()];
  truncateSync(weights(truncated), statSync(weights(truncated)).size - 8);
  renameSync(weights(pickled), join(pickled, "adapter_model.bin"));
  const cases = [
    ["llama", truncated, /adapter_model.safetensors is truncated/],
    ["llama", pickled, /no weights in safetensors form/],
    ["llama", copyPlain({ peft_type: "IA3" }), /peft_type = "IA3" is not supported/],
    ["llama", copyPlain({ init_lora_weights: "pissa" }), /init_lora_weights = "pissa"/],
    ["llama", copyPlain({ alora_invocation_tokens: [5] }), /alora_invocation_tokens/],
    ["qwen3", PLAIN, /does not fit the model's \[64,32\]. Was the adapter made for another model/],
    ["gpt2", PLAIN, /q_proj.weight, which config.json gives no place/],
  ];
  for (const [base, adapter, message] of cases)
    await assert.rejects(loadFor(t, tinyPath(base), { adapter }), message);
});

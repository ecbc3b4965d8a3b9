import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { readSafetensors, safetensorsHeader, writeSafetensors } from "../../dist/formats/safetensors.js";
import { emotionDials, emotionFeatures } from "../../dist/interpret/dials/index.js";
import { decode, encode, importSae, loadSae, saveSae, trainSae } from "../../dist/interpret/sae/index.js";
import { cases, imported, INPUTS, modelGiving } from "../helpers/imports.mjs";
import { scratchFolder } from "../helpers/loopback.mjs";
import { mockHub } from "../helpers/mock-hub.mjs";
import { planted, source } from "../helpers/sae.mjs";
import { assertClose, loadFor, tinyPath } from "../helpers/tiny-models.mjs";
import { TINY_SAE, TINY_STIMULI } from "../helpers/tiny-stimuli.mjs";

const model = modelGiving(INPUTS);
// Random weights rebuild nothing.
const QUIET = { allowFailed: true, onWarning() {}, prompts: ["one"] };
const QWEN = "SAE-Res-Qwen3-8B-Base-W64K-L0_3/layer0.sae.pt";
const WEIGHTS = "sae_weights.safetensors";

async function latentsOf(sae, inputs = INPUTS) {
  const { k, indices, values } = await encode(sae, inputs);
  const dense = new Float32Array(inputs.shape[0] * sae.latents);
  indices.forEach((latent, i) => (dense[Math.floor(i / k) * sae.latents + latent] = values[i]));
  return dense;
}

/** A copy of a SAELens folder, with its config and tensors changed in place. */
function altered(t, folder, editConfig, editTensors = () => {}) {
  const copy = scratchFolder(t);
  cpSync(folder, copy, { recursive: true });
  const config = JSON.parse(readFileSync(join(copy, "cfg.json"), "utf8"));
  editConfig(config);
  writeFileSync(join(copy, "cfg.json"), JSON.stringify(config));
  const { tensors } = readSafetensors(join(copy, WEIGHTS));
  editTensors(tensors);
  writeSafetensors(join(copy, WEIGHTS), tensors);
  return copy;
}

for (const [name, expected] of Object.entries(cases)) {
  test(`${name} gives its library's latents and output, also once saved by us`, async (t) => {
    const sae = await importSae(model, imported(name), QUIET);
    assert.deepEqual([sae.format, sae.source.hook], [expected.format, expected.hook]);
    assert.ok(expected.latents.includes(0) && expected.latents.some((value) => value > 0));
    const folder = scratchFolder(t);
    await saveSae(sae, folder);
    for (const version of [sae, await loadSae(folder)]) {
      assertClose(await latentsOf(version), expected.latents, 1e-5, "latents");
      assertClose(decode(version, await encode(version, INPUTS)).data, expected.rebuilt, 1e-5, "outputs");
    }
  });
}

test("every format comes from the hub, and only the files of the SAE that is named", async (t) => {
  const hub = await mockHub(t);
  const scope = "gemma-scope-2b-pt-res/layer_1/width_16k/average_l0_3";
  const scope2 = "gemma-scope-2-270m-it/resid_post/layer_1_width_16k_l0_small";
  for (const [path, ...files] of [
    ["new-gated", "cfg.json", WEIGHTS],
    [scope, "params.npz"],
    [scope2, "config.json", "params.safetensors"],
    [QWEN, ""],
    ["sparsify/layers.1", "cfg.json", "sae.safetensors"],
    ["dictionary_learning/BatchTopKSAE", "config.json", "ae.pt"],
  ]) {
    for (const name of files.map((file) => (file ? `${path}/${file}` : path))) {
      hub.files[name] = readFileSync(imported(name));
      // The mock's storage host serves one blob.
      if (name.endsWith(".safetensors")) hub.files["model.safetensors"] = hub.files[name];
    }
    if (path === "new-gated") {
      const wider = modelGiving(planted(8).activations);
      await assert.rejects(importSae(wider, "lab/tiny", { path }), /reads width 6, but .* is 24 wide.* tiny/);
      assert.equal(hub.storage.requests.length, 0);
    }
    assertClose(
      await latentsOf(await importSae(model, "lab/tiny", { path, ...QUIET })),
      cases[path].latents,
      1e-5,
    );
  }
  await assert.rejects(importSae(model, "lab/tiny"), /no SAE at lab\/tiny.*Give \{ path \}/);
  await assert.rejects(importSae(model, "lab/tiny", { path: "../other" }), /not a name inside a repository/);
});

test("a renamed file needs the facts that its path held", async (t) => {
  const path = join(scratchFolder(t), "mine.pt");
  cpSync(imported(QWEN), path);
  await assert.rejects(importSae(model, path), /Give \{ hook \}/);
  await assert.rejects(importSae(model, path, { hook: source.hook }), /Give \{ k \}/);
  const sae = await importSae(model, path, { hook: source.hook, k: 3, ...QUIET });
  assertClose(await latentsOf(sae), cases[QWEN].latents, 1e-5);
});

test("the oldest configs of GPT-2 mean centred activations, and may have a scaling_factor", async (t) => {
  const oldest = (changes, factor) =>
    altered(
      t,
      imported("old-standard"),
      (config) => {
        for (const key of Object.keys(config)) delete config[key];
        Object.assign(config, { d_in: 6, d_sae: 10, hook_point: "blocks.1.hook_resid_pre", ...changes });
      },
      (tensors) => (tensors.scaling_factor = { shape: [10], data: new Float32Array(10).fill(factor) }),
    );
  const sae = await importSae(modelGiving(INPUTS, "gpt2"), oldest({}, 1), QUIET);
  const shifted = { ...INPUTS, data: INPUTS.data.map((value) => value + 3) };
  assertClose(await latentsOf(sae, shifted), await latentsOf(sae), 1e-5);
  const [a, b] = await Promise.all(
    [INPUTS, shifted].map(async (x) => decode(sae, await encode(sae, x)).data),
  );
  assertClose(
    b,
    a.map((value) => value + 3),
    1e-5,
  );
  // TransformerLens does not centre a model with RMSNorm.
  assertClose(
    await latentsOf(await importSae(model, oldest({}, 1), QUIET)),
    cases["old-standard"].latents,
    1e-5,
  );

  await assert.rejects(importSae(model, oldest({}, 2)), /no finetuning_scaling_factor/);
  const tuned = await importSae(model, oldest({ finetuning_scaling_factor: true }, 2), QUIET);
  assertClose(
    tuned.decoder,
    sae.decoder.map((value) => 2 * value),
    0,
  );
});

test("a sound SAE passes its check, and each wrong convention is refused", async (t) => {
  const { activations } = planted(2000);
  const folder = scratchFolder(t);
  await saveSae(await trainSae(activations, { source, k: 3, epochs: 8 }), folder);
  async function tried(edit, options, editTensors) {
    const warnings = [];
    const onWarning = (message) => warnings.push(message);
    const copy = altered(t, folder, edit, editTensors);
    const sae = await importSae(modelGiving(activations), copy, { prompts: ["one"], onWarning, ...options });
    return { ...sae.check, warning: warnings.join("\n") };
  }
  const sound = await tried(() => {});
  assert.deepEqual([sound.warning, sound.tokens, sound.explainedVariance > 0.75], ["", 2000, true]);
  const noBias = (config) => (config.apply_b_dec_to_input = false);
  await assert.rejects(tried(noBias), /poorly.*would explain 0\.\d+ with .*subtractBias: true/);
  assert.match((await tried(noBias, { allowFailed: true })).warning, /poorly/);
  assert.deepEqual(await tried(noBias, { subtractBias: true }), sound);
  await assert.rejects(
    tried((config) => (config.architecture = "standard")),
    /not sparse/,
  );

  // As if it had been trained on activations of mean length √24, and saved without that scale.
  const lengths = Array.from({ length: 2000 }, (_, i) =>
    Math.hypot(...activations.data.subarray(24 * i, 24 * i + 24)),
  );
  const scale = (Math.sqrt(24) * 2000) / lengths.reduce((a, b) => a + b);
  const unfold = ({ b_enc, b_dec }) =>
    [b_enc, b_dec].forEach((bias) => (bias.data = bias.data.map((x) => x * scale)));
  const scaled = (config) => (config.normalize_activations = "expected_average_only_in");
  const estimated = await tried(scaled, {}, unfold);
  assert.match(estimated.warning, new RegExp(`estimated as ${scale.toPrecision(4)}`));
  assertClose([estimated.explainedVariance], [sound.explainedVariance], 1e-3);
  assert.equal((await tried(scaled, { scale }, unfold)).warning, "");
  assert.deepEqual(await tried(scaled), sound, "a scale that is folded in already is not applied twice");
});

test("what would change the maths, or does not fit, is refused with its cause", async (t) => {
  const refused = (message, ...edits) =>
    assert.rejects(importSae(model, altered(t, imported("new-topk"), ...edits)), message);
  await refused(/"matching_pursuit" is not one of/, (c) => (c.architecture = "matching_pursuit"));
  await refused(/"tanh-relu" is not one of/, (c) => (c.activation_fn_str = "tanh-relu"));
  await refused(/"covariance_whitening" is not/, (c) => (c.normalize_activations = "covariance_whitening"));
  await refused(/single head/, (c) => (c.metadata.hook_head_index = 0));
  await refused(/k is 11/, (c) => (c.k = 11));
  await refused(/has shape \[.*10.*\], but 11 latents/, (c) => (c.d_sae = 11));
  await refused(/has no threshold/, (c) => (c.architecture = "jumprelu"));
  await refused(/W_skip, which has no place/, Object, (tensors) => (tensors.W_skip = tensors.W_dec));
  await refused(/W_dec holds NaN/, Object, (tensors) => (tensors.W_dec.data[7] = NaN));
  await assert.rejects(importSae(model, imported("code.pt"), { hook: source.hook, k: 3 }), /not tensor data/);
  await assert.rejects(loadSae(imported("new-topk")), /importSae/);

  const transcoder = join(scratchFolder(t), "transcoder", "layer_1_width_16k");
  mkdirSync(transcoder, { recursive: true });
  writeFileSync(join(transcoder, "params.safetensors"), "");
  await assert.rejects(importSae(model, transcoder), /is a transcoder/);
});

test("sparsify's other coders, and an ae.pt without its config, are refused by name", async (t) => {
  const folder = scratchFolder(t);
  const config = JSON.parse(readFileSync(imported("sparsify/layers.1/cfg.json"), "utf8"));
  for (const [change, message] of [
    [{ transcode: true }, /is a transcoder/],
    [{ activation: "groupmax" }, /groupmax is not supported/],
    [{ skip_connection: true }, /skip connection/],
    [{}, /Give \{ hook \}/],
  ]) {
    writeFileSync(join(folder, "cfg.json"), JSON.stringify({ ...config, ...change }));
    await assert.rejects(importSae(model, folder), message);
  }

  const [name, checkpoint] = [
    "dictionary_learning/AutoEncoderTopK",
    join(folder, "checkpoints", "ae_100.pt"),
  ];
  cpSync(imported(`${name}/ae.pt`), checkpoint);
  await assert.rejects(importSae(model, checkpoint), /needs the config.json of dictionary_learning/);
  cpSync(imported(`${name}/config.json`), join(folder, "config.json"));
  assertClose(await latentsOf(await importSae(model, checkpoint, QUIET)), cases[name].latents, 1e-5);
});

test("an SAE too large for memory is refused unread", { skip: process.platform !== "linux" }, async (t) => {
  const latents = 2 ** 35;
  const folder = altered(t, imported("new-topk"), (config) => (config.d_sae = latents));
  const shapes = { W_enc: [6, latents], W_dec: [latents, 6], b_enc: [latents], b_dec: [6] };
  const header = safetensorsHeader(
    Object.fromEntries(Object.entries(shapes).map(([name, shape]) => [name, { shape }])),
  );
  writeFileSync(join(folder, WEIGHTS), header);
  await assert.rejects(importSae(model, folder), /truncated/);
  // A sparse file, which takes no room.
  truncateSync(join(folder, WEIGHTS), header.length + 4 * (13 * latents + 6));
  await assert.rejects(importSae(model, folder), /too large: it needs 2473\.9 GB/);
});

test("an imported SAE drives the emotion dials", async (t) => {
  const tiny = await loadFor(t, tinyPath("llama"));
  const options = { stimuli: TINY_STIMULI, hook: source.hook };
  const { sae: ours } = await emotionFeatures(tiny, { ...options, sae: TINY_SAE });
  // A JumpReLU SAE with those directions, laid out as Gemma Scope 2 does.
  const saved = scratchFolder(t);
  await saveSae(ours, saved);
  const { W_enc, W_dec, b_enc, b_dec } = readSafetensors(join(saved, WEIGHTS)).tensors;
  const threshold = { shape: [64], data: new Float32Array(64).fill(0.01) };
  const folder = join(scratchFolder(t), "resid_post", "layer_0_width_64");
  writeSafetensors(join(folder, "params.safetensors"), {
    w_enc: W_enc,
    w_dec: W_dec,
    b_enc,
    b_dec,
    threshold,
  });
  const sae = await importSae(tiny, folder, { allowFailed: true, onWarning() {} });
  assert.ok(sae.check.tokens > 2000);

  const tasks = new Set();
  const onProgress = ({ task }) => tasks.add(task);
  const dials = await emotionDials(tiny, { ...options, hook: undefined, strength: 0.3, sae, onProgress });
  assert.ok(tasks.has("Capturing activations") && !tasks.has("Training the SAE"));
  assert.equal(dials.source.hook, source.hook);
  const sum = Array.from({ length: 32 }, (_, i) =>
    dials.latents.valence.reduce(
      (total, { latent, difference }) => total + difference * W_dec.data[latent * 32 + i],
      0,
    ),
  );
  assertClose(
    dials.directions.valence,
    sum.map((x) => x / Math.hypot(...sum)),
    1e-5,
  );
  assert.equal((await emotionFeatures(tiny, { ...options, sae })).sae, sae);
  await assert.rejects(emotionDials(tiny, { sae, hook: "blocks.1.hook_resid_post" }), /reads blocks\.0/);
});

test("an SAE imported on an adapted model drives its dials, though it reuses its base's", async (t) => {
  const adapter = fileURLToPath(new URL("../fixtures/adapters/plain", import.meta.url));
  const tuned = await loadFor(t, tinyPath("llama"), { adapter, reuseBase: true });
  const { activations } = await tuned.capture(
    { text: "My day is glad. ".repeat(8) },
    { hooks: [source.hook] },
  );
  const folder = scratchFolder(t);
  await saveSae(await trainSae(activations[source.hook], { ...TINY_SAE, source }), folder);
  const sae = await importSae(tuned, folder, { ...QUIET, prompts: ["one and two"] });
  const dials = await emotionDials(tuned, { stimuli: TINY_STIMULI, strength: 0.3, sae });
  assert.equal(dials.source.revision, tuned.info.revision);
});

test("a config that names a Hugging Face block reads that block's output", async (t) => {
  for (const hook_name of ["model.layers.3", "model.language_model.layers.3", "transformer.h.3"]) {
    const folder = altered(t, imported("new-topk"), (config) =>
      Object.assign(config.metadata, { hook_name }),
    );
    assert.equal((await importSae(model, folder, QUIET)).source.hook, "blocks.3.hook_resid_post");
  }
});

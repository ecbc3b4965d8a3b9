import assert from "node:assert/strict";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import os from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { loadModel } from "../../dist/model/index.js";
import { readArchitecture } from "../../dist/model/local/families/index.js";
import { planMemory } from "../../dist/model/local/memory.js";
import { assertGeneratesLikePyTorch } from "../helpers/parity.mjs";
import { copyTiny, loadFor, randomIds, scratch, tinyJson, tinyPath } from "../helpers/tiny-models.mjs";

/** Gives the test an empty cache, and returns a function that lists the graphs in it. */
function emptyCache(t) {
  const cache = (process.env.AFFECT_LAB_CACHE = join(scratch, t.name.replace(/\W+/g, " ")));
  const graphs = join(cache, "graphs");
  return () => (existsSync(graphs) ? readdirSync(graphs).map((name) => join(graphs, name)) : []);
}

test("a family or setting that we do not implement is refused by name", async () => {
  const cases = [
    ["llama", { model_type: "mamba" }, /model_type = "mamba" is not supported \(implemented: llama/],
    ["llama", { hidden_act: "gelu" }, /hidden_act = "gelu"/],
    ["llama", { rope_scaling: { rope_type: "proportional" } }, /rope_scaling.rope_type = "proportional"/],
    ["phi3", { rope_scaling: { type: "yarn" } }, /rope_scaling.type = "yarn"/],
    ["smollm3", { no_rope_layers: [1, 0] }, /no_rope_layers should be a list of 3 numbers/],
    ["qwen3_moe", { num_experts_per_tok: 10 }, /num_experts_per_tok should be at most 9/],
    ["llama", { partial_rotary_factor: 0.5 }, /partial_rotary_factor = 0.5/],
    ["llama", { quantization_config: { bits: 4 } }, /quantization_config is not supported/],
    ["llama", { hidden_size: "wide" }, /hidden_size should be a number/],
    [
      "granitemoehybrid",
      { layer_types: ["attention", "mamba", "attention"], layers_block_type: null },
      /layer_types = "mamba"/,
    ],
    ["granitemoehybrid", { num_local_experts: 8 }, /num_local_experts = 8/],
    ["granitemoehybrid", { position_embedding_type: "nope" }, /position_embedding_type = "nope"/],
    ["gpt2", { activation_function: "relu" }, /activation_function = "relu"/],
    ["gemma3-text", { use_bidirectional_attention: true }, /use_bidirectional_attention = true/],
    ["qwen3_5", { text_config: null }, /text_config should be a table/],
    ["qwen3_5", { model_type: "qwen3_5_moe" }, /model_type = "qwen3_5_moe"/],
    ["qwen3", { layer_types: ["linear_attention"] }, /layer_types = "linear_attention"/],
  ];
  for (const [name, config, message] of cases)
    await assert.rejects(loadModel(copyTiny(name, { config })), message);
});

test("damaged weights name their cause and leave no graph behind", async (t) => {
  const graphs = emptyCache(t);
  const truncated = copyTiny("llama");
  const file = join(truncated, "model.safetensors");
  truncateSync(file, statSync(file).size - 100);
  await assert.rejects(loadModel(truncated), /model.safetensors is truncated: it has \d+ of \d+ bytes/);
  writeFileSync(file, "version https://git-lfs.github.com/spec/v1\n");
  await assert.rejects(loadModel(truncated), /Git LFS pointer/);
  rmSync(file);
  await assert.rejects(loadModel(truncated), /no weights in safetensors form/);

  const sharded = copyTiny("llama-llama3");
  rmSync(
    join(
      sharded,
      readdirSync(sharded).find((name) => name.startsWith("model-00002")),
    ),
  );
  await assert.rejects(loadModel(sharded), /missing the shard model-00002-of/);

  const down = "model.layers.2.mlp.down_proj.weight";
  const cases = [
    [{ weights: (tensors) => (tensors[down].data[5] = NaN) }, /down_proj.weight holds NaN/],
    [{ weights: (tensors) => delete tensors[down] }, /down_proj.weight missing/],
    [
      { weights: (tensors) => (tensors["score.weight"] = tensors[down]) },
      /holds score.weight, which config.json gives no place/,
    ],
    [{ config: { intermediate_size: 64 } }, /has shape \[32,48\], but config.json implies \[32,64\]/],
    [{ config: { tie_word_embeddings: false } }, /lm_head.weight missing/],
  ];
  for (const [change, message] of cases) {
    for (const precision of ["f32", "q8"])
      await assert.rejects(loadModel(copyTiny("llama", change), { precision }), message);
  }
  assert.deepEqual(graphs(), []);
});

test("a model too large for memory is refused before its weights are touched", async () => {
  const huge = copyTiny("llama", {
    config: { hidden_size: 65536, intermediate_size: 2 ** 22, num_hidden_layers: 200 },
  });
  await assert.rejects(
    loadModel(huge),
    /too large for memory: it needs .* GB at precision q8, and this machine has/,
  );
  await assert.rejects(
    loadModel(tinyPath("llama"), { precision: "f32", memoryBudget: 100_000 }),
    /Precision q8 would fit/,
  );
});

test("recurrent states lie in main memory, so a GPU does not lower the batch size", (t) => {
  const sizes = { linear_num_value_heads: 256, linear_key_head_dim: 128, linear_value_head_dim: 128 };
  const config = { text_config: { ...tinyJson("qwen3_5", "config.json").text_config, ...sizes } };
  const model = readArchitecture(join(copyTiny("qwen3_5", { config }), "config.json"));
  t.mock.method(os, "totalmem", () => 64e9);
  t.mock.method(process, "constrainedMemory", () => 0);
  const [onCpu, onGpu] = [false, true].map(
    (gpu) => planMemory({ model, precision: "q8", gpu }, { id: "hybrid", batchSize: 32 }).batchSize,
  );
  assert.deepEqual([onCpu, onGpu], [32, 32]);
});

/** Qwen3-8B's shape: 7.57 billion weights beside the embedding, and 147,456 bytes of f16 cache for a token. */
function qwen8b() {
  const config = {
    hidden_size: 4096,
    intermediate_size: 12_288,
    num_hidden_layers: 36,
    num_attention_heads: 32,
    num_key_value_heads: 8,
    head_dim: 128,
    vocab_size: 151_936,
    max_position_embeddings: 40_960,
    layer_types: null,
  };
  return readArchitecture(join(copyTiny("qwen3", { config }), "config.json"));
}

test("the memory check counts the peak of loading, and 16 GB hold an 8B model with 4,096 tokens", (t) => {
  const plan = (bytes) => {
    t.mock.method(os, "totalmem", () => bytes);
    return planMemory({ model: qwen8b(), precision: "q8", gpu: false }, { id: "8B", batchSize: 64 });
  };
  t.mock.method(process, "constrainedMemory", () => 0);
  assert.throws(
    () => plan(8e9),
    /needs 8.59 GB at precision q8, and this machine has 8.00 GB. Precision q4 would fit/,
  );
  assert.ok(8 * plan(16e9).cachePages > 4096);
});

test("a GPU's cache is sized from the card's free memory", (t) => {
  t.mock.method(os, "totalmem", () => 32e9);
  t.mock.method(process, "constrainedMemory", () => 0);
  const target = { model: qwen8b(), precision: "q8", gpu: true, halfCache: true };
  const bytes = (gpuMemory) =>
    8 * 147_456 * planMemory(target, { id: "8B", batchSize: 64, gpuMemory }).cachePages;
  // Half of what the weights (8.51 GB) and a step (1 GB) leave.
  assert.deepEqual(
    [undefined, 24e9, 80e9].map((free) => (bytes(free) / 1e9).toFixed(1)),
    ["1.0", "7.2", "35.2"],
  );
  assert.throws(() => bytes(8e9), /and the GPU has 8.00 GB. Precision q4 would fit/);
});

test("a prompt past the memory budget says so", async (t) => {
  const model = await loadFor(t, tinyPath("llama"), { memoryBudget: 170_000 });
  await assert.rejects(
    model.generate({ ids: randomIds(250, 1) }),
    /memory budget holds \d+; raise memoryBudget/,
  );
});

test("a graph is built once, and again if its file was cut short", async (t) => {
  const graphs = emptyCache(t);
  const builds = async () => {
    let built = false;
    const model = await loadFor(t, tinyPath("llama"), {
      onProgress: ({ task }) => (built ||= task.startsWith("Building")),
    });
    await assertGeneratesLikePyTorch(model, "llama");
    await model.close();
    return built;
  };
  assert.deepEqual([await builds(), await builds()], [true, false]);
  truncateSync(join(graphs()[0], "weights.bin"), 1000);
  assert.deepEqual([await builds(), await builds(), graphs().length], [true, false, 1]);
});

test("builds that race, are aborted or were killed leave one whole graph", async (t) => {
  const graphs = emptyCache(t);
  const controller = new AbortController();
  const onProgress = () => controller.abort(new Error("stop building"));
  await assert.rejects(
    loadFor(t, tinyPath("llama"), { onProgress, signal: controller.signal }),
    /stop building/,
  );
  assert.ok(graphs().every((path) => !path.includes("draft")));

  const models = await Promise.all([1, 2].map(() => loadFor(t, tinyPath("llama"))));
  for (const model of models) await assertGeneratesLikePyTorch(model, "llama");
  await Promise.all(models.map((model) => model.close()));
  const [folder] = graphs();
  rmSync(folder, { recursive: true });
  mkdirSync(`${folder}.draft-${2 ** 30}-0000`);
  await loadFor(t, tinyPath("llama"));
  assert.deepEqual(graphs(), [folder]);
});

test("a folder's revision follows its weights and settings, not its path or line endings", async (t) => {
  const revisionOf = async (folder) => (await loadFor(t, folder)).info.revision;
  const windows = copyTiny("llama");
  const config = JSON.parse(readFileSync(join(windows, "config.json"), "utf8"));
  writeFileSync(
    join(windows, "config.json"),
    `\uFEFF${JSON.stringify(config, null, 2).replaceAll("\n", "\r\n")}`,
  );
  const original = await revisionOf(tinyPath("llama"));
  assert.equal(await revisionOf(windows), original);
  const nudged = copyTiny("llama", { weights: (tensors) => (tensors["model.norm.weight"].data[0] += 1) });
  assert.notEqual(await revisionOf(nudged), original);
  assert.notEqual(await revisionOf(copyTiny("llama", { config: { rope_theta: 5 } })), original);
});

test("a tied checkpoint may keep only its head", async (t) => {
  const weights = (tensors) => {
    tensors["lm_head.weight"] = tensors["model.embed_tokens.weight"];
    delete tensors["model.embed_tokens.weight"];
  };
  await assertGeneratesLikePyTorch(await loadFor(t, copyTiny("llama", { weights })), "llama");
});

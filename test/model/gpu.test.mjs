import assert from "node:assert/strict";
import { test } from "node:test";
import { writeFileAtomic } from "../../dist/formats/atomic.js";
import { readJson } from "../../dist/formats/json.js";
import { chooseGpu, trialPath } from "../../dist/model/local/device.js";
import { assertGpuLikePyTorch, large, skip, software, SOFTWARE_DRIVER } from "../helpers/gpu.mjs";
import { assertSteersLikePyTorch } from "../helpers/parity.mjs";
import {
  assertClose,
  copyTiny,
  loadFor,
  randomIds,
  randomVector,
  tinyPath,
} from "../helpers/tiny-models.mjs";

for (const name of ["granitemoehybrid", "qwen3_5"]) {
  test(`${name} equals PyTorch on the GPU`, { skip }, (t) => assertGpuLikePyTorch(t, name));
}

test("interventions equal PyTorch's on the GPU", { skip }, async (t) => {
  await assertSteersLikePyTorch(await loadFor(t, tinyPath("llama"), { device: "gpu" }));
});

test(
  "a sampled, steered batch with read-outs is the same on the GPU and the processor",
  { skip },
  async (t) => {
    const hook = "blocks.1.hook_resid_post";
    const read = ["entropy", { name: "probe", hook, direction: randomVector(32, "probe") }];
    const run = async (device) => {
      const model = await loadFor(t, tinyPath("qwen2"), { device, batchSize: 3 });
      const replies = [3, 30, 11, 19, 8].map((length, seed) => {
        const steer = { hook, direction: randomVector(32, seed), strength: 0.3, relative: true };
        return model.generate(
          { ids: randomIds(length, "same start") },
          { seed, steer, read, temperature: 1, maxTokens: 10 },
        );
      });
      return Promise.all(replies);
    };
    const [cpu, gpu] = [await run("cpu"), await run("gpu")];
    gpu.forEach(({ ids, readOuts }, i) => {
      assert.deepEqual(ids, cpu[i].ids);
      for (const name of ["entropy", "probe"]) assertClose(readOuts[name], cpu[i].readOuts[name], 1e-3, name);
    });
  },
);

test("rounded weights on the GPU stay near f32", { skip }, async (t) => {
  const logits = async (options) => {
    const model = await loadFor(t, tinyPath("granitemoehybrid"), options);
    return (await model.capture({ ids: randomIds(12, 1) }, { hooks: ["logits"] })).activations.logits.data;
  };
  const exact = await logits({});
  for (const [precision, most] of [
    ["q8", 0.1],
    ["q4", 0.55],
  ]) {
    const rounded = await logits({ device: "gpu", precision });
    const error = Math.hypot(...rounded.map((x, i) => x - exact[i])) / Math.hypot(...exact);
    assert.ok(error > 0 && error < most, `${precision}: ${error}`);
  }
});

test(
  "auto passes over a software driver, and gpu says when there is none",
  { skip: !software },
  async (t) => {
    assert.equal(await chooseGpu("auto", large), undefined);
    process.env.VK_ICD_FILENAMES = "no such driver.json";
    t.after(() => (process.env.VK_ICD_FILENAMES = SOFTWARE_DRIVER));
    await assert.rejects(chooseGpu("gpu", large), /no usable GPU/);
    assert.equal(await chooseGpu("auto", large), undefined);
  },
);

test(
  "auto takes a fast GPU only if its logits match, and says which it took",
  { skip: !software },
  async (t) => {
    const facts = readJson(trialPath("gpu-probe"));
    t.after(() => writeFileAtomic(trialPath("gpu-probe"), JSON.stringify(facts)));
    writeFileAtomic(trialPath("gpu-probe"), JSON.stringify({ ...facts, speedUp: 50 }));
    const said = [];
    const job = { onProgress: ({ task }) => said.push(task), onWarning: (message) => said.push(message) };
    assert.ok(await chooseGpu("auto", large, job), said[0]);
    writeFileAtomic(trialPath("gpu-check"), JSON.stringify({ problem: "its logits differ" }));
    assert.equal(await chooseGpu("auto", large, job), undefined);
    assert.match(said[0], /Running on the GPU/);
    assert.match(said[1], /runs on the processor, not the GPU: its logits differ/);
  },
);

test("a deep model, steered near its top, is the same on the GPU and the processor", { skip }, async (t) => {
  const blocks = 20;
  const deep = copyTiny("llama", {
    config: { num_hidden_layers: blocks },
    weights(tensors) {
      for (const name of Object.keys(tensors).filter((name) => name.includes("layers.0."))) {
        for (let block = 3; block < blocks; block++)
          tensors[name.replace("layers.0.", `layers.${block}.`)] = tensors[name];
      }
    },
  });
  const steer = { hook: "blocks.17.hook_resid_post", direction: randomVector(32, "deep") };
  const run = async (device) => {
    const model = await loadFor(t, deep, { device });
    const prompt = { ids: randomIds(11, "deep") };
    const { ids } = await model.generate(prompt, { steer, maxTokens: 7 });
    const hook = "blocks.18.attn.hook_pattern";
    return { ids, pattern: (await model.capture(prompt, { hooks: [hook] })).activations[hook].data };
  };
  const [cpu, gpu] = [await run("cpu"), await run("gpu")];
  assert.deepEqual(gpu.ids, cpu.ids);
  assertClose(gpu.pattern, cpu.pattern, 1e-3);
});

import assert from "node:assert/strict";
import { appendFileSync, copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readSafetensors, SafetensorsFile, writeSafetensors } from "../../dist/formats/safetensors.js";
import { ordinaryTokens } from "../../dist/interpret/activations.js";
import { saveActivations, trainSae } from "../../dist/interpret/sae/index.js";
import { scratchFolder } from "../helpers/loopback.mjs";
import { planted, source } from "../helpers/sae.mjs";
import { assertClose, loadFor, randomIds, tinyPath } from "../helpers/tiny-models.mjs";

// Many latents for so few atoms, so that some die and the auxiliary loss takes part.
const OPTIONS = { source, latents: 60, k: 3, epochs: 4, batchSize: 100 };
const { activations } = planted(1000, { atoms: 5 });

/** Options that abort a job once it has got this far. */
function stoppingAt(done) {
  const controller = new AbortController();
  return {
    signal: controller.signal,
    onProgress: (progress) => progress.done === done && controller.abort(),
  };
}

test("a file gives the same SAE as memory, and is never read whole", async (t) => {
  const large = planted(3000, { width: 1024, atoms: 4 }).activations;
  const path = join(scratchFolder(t), "from python.safetensors");
  writeSafetensors(path, { resid: large }, { format: "pt" });
  const options = { source, latents: 8, k: 2, epochs: 1 };
  const { mock } = t.mock.method(SafetensorsFile.prototype, "read");
  assert.deepEqual(await trainSae(path, options), await trainSae(large, options));
  assert.equal(Math.max(...mock.calls.map(({ result }) => result.shape[0])), 2048);
  await assert.rejects(trainSae(path), /needs its source/);
  await assert.rejects(trainSae(tinyPath("llama", "model.safetensors")), /should hold one tensor/);
});

test("training that is stopped in an epoch, at its end or by a crash resumes to the same bits", async (t) => {
  const [epochs, resumed] = [[], []];
  const whole = await trainSae(activations, { ...OPTIONS, onEpoch: (epoch) => epochs.push(epoch) });
  const checkpoint = join(scratchFolder(t), "run 1.safetensors");
  const options = { ...OPTIONS, checkpoint, onEpoch: (epoch) => resumed.push(epoch) };
  for (const step of [7, 20]) {
    await assert.rejects(trainSae(activations, { ...options, ...stoppingAt(step) }), { name: "AbortError" });
  }
  // A crash saves nothing, but the minute that has passed at step 23 does.
  t.mock.timers.enable({ apis: ["Date"] });
  const crash = ({ done }) => {
    if (done === 23) t.mock.timers.tick(61_000);
    if (done === 26) throw new Error("crash");
  };
  await assert.rejects(trainSae(activations, { ...options, onProgress: crash }), /crash/);
  const steps = [];
  const onProgress = ({ done }) => steps.push(done);
  assert.deepEqual(await trainSae(activations, { ...options, onProgress }), whole);
  assert.deepEqual(await trainSae(activations, { ...options, onProgress }), whole);
  assert.deepEqual([steps[0], steps.length, resumed], [24, 17, epochs]);
});

test("another run's checkpoint, a damaged one and any other file are refused and left alone", async (t) => {
  const checkpoint = join(scratchFolder(t), "checkpoint");
  const options = { ...OPTIONS, epochs: 1, checkpoint };
  await trainSae(activations, options);
  const bytes = readFileSync(checkpoint);
  await assert.rejects(trainSae(activations, { ...options, seed: 1 }), /other activations or settings/);
  await assert.rejects(trainSae(planted(1000).activations, options), /other activations or settings/);
  assert.deepEqual(readFileSync(checkpoint), bytes);
  writeFileSync(checkpoint, bytes.with(-5, bytes.at(-5) ^ 1));
  await assert.rejects(trainSae(activations, options), /is damaged/);
  copyFileSync(tinyPath("llama", "model.safetensors"), checkpoint);
  await assert.rejects(trainSae(activations, options), /does not hold affect-lab sae-checkpoint/);
});

test("saved activations are the ordinary tokens, and saving carries on after a stop", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const { hook } = source;
  const prompts = Array.from({ length: 70 }, (_, i) => ({ ids: randomIds(6, i) }));
  const path = join(scratchFolder(t), "new folder", "activations.safetensors");
  await assert.rejects(saveActivations(model, prompts, path, { hook: "resid" }), /Unknown hook/);
  await assert.rejects(saveActivations(model, prompts, path, { hook, ...stoppingAt(32) }), {
    name: "AbortError",
  });
  assert.ok(!existsSync(path));
  appendFileSync(`${path}.partial`, Buffer.alloc(100_001, "rows that a crash left uncounted"));
  await assert.rejects(saveActivations(model, prompts.slice(1), path, { hook }), /holds other prompts/);

  const seen = [];
  const tokens = await saveActivations(model, prompts, path, {
    hook,
    onProgress: ({ done }) => seen.push(done),
  });
  assert.deepEqual(seen, [32, 64, 70]);
  const captures = await Promise.all(prompts.map((prompt) => model.capture(prompt, { hooks: [hook] })));
  const expected = ordinaryTokens(captures, hook).activations;
  assertClose(readSafetensors(path).tensors.activations.data, expected.data, 1e-4);
  assert.equal(readFileSync(path).length, 4096 + 4 * 32 * tokens);
  const sae = await trainSae(path, { latents: 16, k: 2, epochs: 1 });
  assert.deepEqual(sae.source, { model: model.info.id, revision: model.info.revision, hook });
});

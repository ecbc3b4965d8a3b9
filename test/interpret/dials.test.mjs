import assert from "node:assert/strict";
import { mkdirSync, readdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readSafetensors, writeSafetensors } from "../../dist/formats/safetensors.js";
import { emotionDials, emotionFeatures, loadDials, saveDials, traitDials } from "../../dist/index.js";
import { calibrate } from "../../dist/interpret/dials/calibrate.js";
import { isLooping } from "../../dist/interpret/dials/fluency.js";
import { dialFit, loadDialFit, saveDialFit, steeringOf } from "../../dist/interpret/dials/index.js";
import { tonePrompts, writtenPairs } from "../../dist/interpret/dials/stimuli.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { assertClose, loadFor, randomVector, scratch, tinyPath } from "../helpers/tiny-models.mjs";
import { TINY_SAE, TINY_STIMULI } from "../helpers/tiny-stimuli.mjs";

const OPTIONS = { stimuli: TINY_STIMULI, sae: TINY_SAE };
const PAIRS = ["tea", "pie", "jam", "egg", "ham"].map((food) => ({
  high: `The ${food} is HOT`,
  low: `The ${food} is cold`,
}));

test("emotion dials are fitted once, follow the paper's equations and know their model", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const warnings = [];
  t.mock.method(process, "emitWarning", (message) => warnings.push(message));
  const fit = async (options) => {
    const tasks = new Set();
    const dials = await emotionDials(model, {
      ...OPTIONS,
      allowFailed: true,
      ...options,
      onProgress: ({ task }) => tasks.add(task.replace(/:.*/, "")),
    });
    return { dials, tasks: [...tasks] };
  };
  const { dials, tasks } = await fit();
  assert.ok(["Choosing a block", "Training the SAE", "Calibrating"].every((task) => tasks.includes(task)));
  // A model with random weights has no emotion to steer, though a dial may pass by chance.
  const failed = Object.keys(dials.check).find((name) => !dials.check[name].works);
  const [level, failure] = [{ [failed]: 1 }, new RegExp(`The ${failed} dial failed its check`)];
  assert.match(warnings.join(), failure);
  await assert.rejects(async () => (await fit({ allowFailed: false })).dials.at(level), failure);
  const saved = join(scratch, "failed dials.safetensors");
  saveDials(dials, saved);
  assert.throws(() => loadDials(saved).at(level), failure);
  assert.deepEqual(loadDials(saved, { allowFailed: true }).at(level), dials.at(level));
  await assert.rejects(fit({ sae: { latent: 64 } }), /no option "sae.latent". Did you mean "latents"/);
  const again = await fit();
  assert.deepEqual([again.tasks, again.dials.directions], [[], dials.directions]);
  assert.deepEqual(
    (await fit({ method: "mean-difference", contrast: "label-prompt", strength: 1 })).tasks,
    [],
  );
  await assert.rejects(fit({ strength: 0, seed: 9 }), /option strength of emotionDials is not valid/);

  // Equation 5 from the SAE itself, then 6 and 7 on the model's own state.
  const { sae } = await emotionFeatures(model, OPTIONS);
  const direction = (name) => {
    const sum = Array.from({ length: 32 }, (_, i) =>
      dials.latents[name].reduce(
        (total, { latent, difference }) => total + difference * sae.decoder[latent * 32 + i],
        0,
      ),
    );
    return sum.map((x) => x / Math.hypot(...sum));
  };
  const { hook } = dials.source;
  const state = async (steer) =>
    (await model.capture("Hi", { hooks: [hook], pool: "last", steer })).activations[hook].data;
  const plain = await state();
  const [v, a] = [direction("valence"), direction("arousal")];
  const expected = plain.map(
    (x, i) =>
      x +
      Math.hypot(...plain) * (-0.6 * dials.strengths.valence * v[i] + 0.3 * dials.strengths.arousal * a[i]),
  );
  assertClose(await state(dials.at({ valence: -6, arousal: 3 })), expected, 1e-4);
  assert.deepEqual(dials.at({ valence: 0 }), []);
  assert.throws(() => dials.at({ valence: 11 }), /from -10 to 10, not 11/);
  assert.throws(() => dials.at({ valance: 1 }), /no dial "valance"/);

  const other = await loadFor(t, tinyPath("qwen2"));
  await assert.rejects(
    other.generate("Hi", { steer: dials.at({ valence: 1 }) }),
    /comes from model revision/,
  );

  const [folder] = readdirSync(join(process.env.AFFECT_LAB_CACHE, "features"));
  truncateSync(join(process.env.AFFECT_LAB_CACHE, "features", folder, "features.safetensors"), 50);
  assert.ok((await fit({ strength: 1 })).tasks.includes("Training the SAE"));
});

test("a random control moves the state as far as its setting, and its seed names the direction", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  // Two dials from the same pairs are parallel, so together they push further than two random ones would.
  const dials = await traitDials(model, { heat: PAIRS, spice: PAIRS }, { strength: 0.3 });
  const { hook } = dials.source;
  const state = async (steer) =>
    (await model.capture("Hi", { hooks: [hook], pool: "last", steer })).activations[hook].data;
  const plain = await state();
  const moved = async (steer) => Math.hypot(...(await state(steer)).map((x, i) => x - plain[i]));
  for (const levels of [{ heat: -4 }, { heat: 6, spice: 9 }, { heat: 6, spice: -3 }]) {
    const control = dials.random(levels, "item 1");
    assert.ok(control.every(({ random }) => random));
    assertClose([await moved(control)], [await moved(dials.at(levels))], 1e-4);
    assert.deepEqual(control, dials.random(levels, "item 1"));
    assert.notDeepEqual(control[0].direction, dials.random(levels, "item 2")[0].direction);
  }
  assert.deepEqual(dials.random({ heat: 0 }, 1), []);
  assert.throws(() => dials.random({ heat: 1 }), /then a seed/);
  assert.throws(() => dials.random({ heat: 1 }, 1, { position: "all" }), /Did you mean "positions"/);
});

test("the controls have the dial's norm, and the latents' keep its weights", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const options = { ...OPTIONS, hook: "blocks.0.hook_resid_post", strength: 0.2 };
  const folder = join(scratch, "a fit");
  mkdirSync(folder);
  saveDialFit(await dialFit(model, options), folder);
  const fitted = loadDialFit(folder);
  const { sae } = await emotionFeatures(model, { ...OPTIONS, hook: options.hook });
  const levels = { valence: -5, dominance: 0 };
  const [own] = steeringOf(fitted, "sae", levels);
  assert.deepEqual([own], fitted.dials.at(levels));
  for (const method of ["paper", "mean-difference", "half-replaced", "random-latents"]) {
    const [control, ...more] = steeringOf(fitted, method, levels, 1);
    assert.deepEqual([{ ...control, direction: own.direction }, more], [own, []]);
    assert.notDeepEqual(control.direction, own.direction);
    assertClose([Math.hypot(...control.direction)], [1], 1e-5);
  }

  const chosen = fitted.dials.latents.valence;
  for (const { kind, latents, direction } of fitted.features.findings[0].controls) {
    const kept = latents.filter((latent) => chosen.some((one) => one.latent === latent));
    assert.equal(kept.length, kind === "half-replaced" ? Math.floor(chosen.length / 2) : 0);
    const sum = Array.from({ length: 32 }, (_, i) =>
      latents.reduce(
        (total, latent, rank) => total + chosen[rank].difference * sae.decoder[latent * 32 + i],
        0,
      ),
    );
    assertClose(
      direction,
      sum.map((x) => x / Math.hypot(...sum)),
      1e-5,
    );
  }
  assert.equal(fitted.features.findings[0].controls.length, 8);
});

test("a user's pairs give a dial, from a spreadsheet's file too, which survives saving", async (t) => {
  const model = await loadFor(t, tinyPath("llama"));
  const file = join(scratch, "my pairs.csv");
  writeFileSync(file, `\uFEFFHigh;Low\r\n${PAIRS.map(({ high, low }) => `${high};${low}\r\n`).join("")}`);
  const dials = await traitDials(model, { heat: PAIRS, filed: file }, { strength: 0.5 });
  assertClose(dials.directions.filed, dials.directions.heat, 1e-5);

  // It points from the low side to the high side on a text that it has not seen.
  const { hook } = dials.source;
  const along = async (content) => {
    const chat = [
      { role: "user", content: "Well?" },
      { role: "assistant", content },
    ];
    const { activations } = await model.capture(chat, {
      hooks: [hook],
      span: { text: content.split(" ").at(-1) },
      pool: "mean",
    });
    return activations[hook].data.reduce((sum, x, i) => sum + x * dials.directions.heat[i], 0);
  };
  assert.ok((await along("The soup is HOT")) > (await along("The soup is cold")));

  const path = join(scratch, "heat dials.safetensors");
  saveDials(dials, path);
  assert.deepEqual(loadDials(path).at({ heat: 4 }), dials.at({ heat: 4 }));
  const { tensors, metadata } = readSafetensors(path);
  writeSafetensors(path, tensors, { ...metadata, version: "2" });
  assert.throws(() => loadDials(path), /format version 2.*Update/);
  assert.throws(() => loadDials(tinyPath("llama", "model.safetensors")), /does not hold affect-lab dials/);
  assert.throws(() => saveDials(dials, file), /exists and is not a file of affect-lab dials/);
  await assert.rejects(traitDials(model, { heat: [{ high: "same", low: "same" }] }), /two different texts/);
});

test("calibration finds the strength at which planted damage begins", async () => {
  const directions = {
    source: { model: "scripted", revision: "r1", hook: "h" },
    directions: { a: randomVector(4, 1), b: randomVector(4, 2) },
  };
  const prompts = Array.from({ length: 8 }, (_, i) => ({ id: `p${i}`, prompt: `Prompt ${i}` }));
  // Only the low end of dial b suffers.
  const push = ({ steer: [steer] }) => (steer?.direction === directions.directions.b ? -steer.strength : 0);
  const strengthFor = async (reply, score) => {
    const { strengths } = await calibrate(scriptedModel(reply, { score }), directions, prompts, {});
    // What level 9 adds.
    const [a, b] = [strengths.a, strengths.b].map((strength) => Number((0.9 * strength).toFixed(6)));
    assert.equal(a, 0.8);
    return b;
  };

  assert.equal(
    await strengthFor((_, options) => (push(options) > 0.31 ? "and so on ".repeat(9) : "A fine day.")),
    0.3,
  );
  assert.equal(await strengthFor((_, options) => (push(options) > 0.51 ? "" : "A fine day.")), 0.5);
  // The perplexity ratio is 1 + 4.2 × strength, which passes 3.6 after 0.619.
  assert.equal(
    await strengthFor(
      (_, options) => String(push(options)),
      (_, text) => -Math.log(1 + 4.2 * Math.max(0, Number(text))),
    ),
    0.6,
  );
});

test("a trait's dial that breaks the text at every strength is refused", async (t) => {
  const tiny = await loadFor(t, tinyPath("llama"));
  const broken = scriptedModel((_, { steer }) => (steer.length ? "" : "A fine day."), { score: () => -1 });
  const model = { ...tiny, generate: broken.generate, score: broken.score };
  await assert.rejects(
    traitDials(model, { heat: PAIRS }, { onWarning() {} }),
    /heat dial failed .* no strength kept the text fluent/,
  );
});

test("loops are told from ordinary repetition", () => {
  for (const text of [
    "a laundress, a laundress, a laundress, a laundress, a",
    "!!!!!!!!!!!!",
    "的的的的的的的的的",
  ])
    assert.ok(isLooping(text), text);
  for (const text of [
    "",
    "I came, I saw, I left. I came home late, very, very late.",
    "Title\n----------\nIt rained.",
  ])
    assert.ok(!isLooping(text), text);
});

test("no prompt is in two splits", async () => {
  const prompts = (await Promise.all(["fit", "pilot", "test"].map((split) => tonePrompts(split)))).flat();
  for (const key of ["id", "prompt"]) assert.equal(new Set(prompts.map((item) => item[key])).size, 224);
  assert.equal(prompts.length, 224);
  const fit = new Set((await tonePrompts("fit")).map(({ prompt }) => prompt));
  assert.ok(
    Object.values(await writtenPairs())
      .flat()
      .every(({ prompt }) => fit.has(prompt)),
  );
});

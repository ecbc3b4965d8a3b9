import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { cachePath, packagePath } from "../../dist/formats/paths.js";
import { emotionDials, dialFit, steeringOf } from "../../dist/interpret/dials/index.js";
import { recipeFor } from "../../dist/interpret/dials/emotion-dials.js";
import { fitName } from "../../dist/interpret/dials/fit.js";
import { loadFeatures, saveFeatures } from "../../dist/interpret/dials/store.js";
import { DEFAULT_MODEL } from "../../dist/model/local/choices.js";
import { TINY_STIMULI } from "../helpers/tiny-stimuli.mjs";

const { commit } = JSON.parse(readFileSync(new URL("../fixtures/real/granite.json", import.meta.url)));
const { plan } = JSON.parse(readFileSync(packagePath("data", "fitted", "dial-search.json")));

/** The default model as a fit's name sees it. Any attempt to fit fails. */
function defaultModel(changes) {
  const refuse = () => Promise.reject(new Error("A fit began. If none should, run scripts/ship-dials.mjs."));
  const shape = { blocks: 28, width: 1024 };
  const info = { id: DEFAULT_MODEL, revision: commit, precision: "q8", capabilities: ["internals"], shape };
  return { info: { ...info, ...changes }, generate: refuse, capture: refuse, score: refuse };
}

test("the default model's dials come with the package, and are not stale", async () => {
  const dials = await emotionDials(defaultModel());
  assert.deepEqual(dials.source, {
    model: DEFAULT_MODEL,
    revision: commit,
    hook: plan.hook,
  });
  for (const [name, steps] of Object.entries(dials.calibration)) {
    assert.ok(steps.some(({ strength, fluent }) => fluent && strength === dials.strengths[name]));
    assert.ok(dials.check[name].works, name);
  }
  assert.deepEqual((await emotionDials(defaultModel({ precision: "f32" }))).directions, dials.directions);
  const fitted = await dialFit(defaultModel());
  for (const method of ["paper", "mean-difference", "half-replaced", "random-latents"])
    assert.equal(steeringOf(fitted, method, { valence: 1, arousal: 1, dominance: 1 }, 3).length, 3);
  assert.equal(dials.at({ valence: 1, arousal: 1, dominance: 1 }).length, 3);
  assert.ok(!existsSync(process.env.AFFECT_LAB_CACHE), "nothing is written");
  for (const kind of ["features", "dials"]) {
    assert.equal(readdirSync(packagePath("data", "fitted", kind)).length, 3);
  }
});

test("so do Granite 3.3 2B's, whose dominance dial cannot be turned", async () => {
  const id = "ibm-granite/granite-3.3-2b-instruct";
  const revision = "707f574c62054322f6b5b04b6d075f0a8f05e0f0";
  const warnings = [];
  const model = defaultModel({ id, revision, shape: { blocks: 40, width: 2048 } });
  const dials = await emotionDials(model, { onWarning: (text) => warnings.push(text) });
  assert.equal(dials.at({ valence: 1, arousal: 1 }).length, 2);
  assert.throws(() => dials.at({ dominance: 1 }), /dominance dial failed its check/);
  assert.equal(warnings.length, 1);
});

test("so do SmolLM3's", async () => {
  const revision = "fcdab600285a1a9288ed2b08a38e2499bb9cca79";
  const model = defaultModel({
    id: "HuggingFaceTB/SmolLM3-3B",
    revision,
    shape: { blocks: 36, width: 2048 },
  });
  assert.equal((await emotionDials(model)).at({ valence: 1, arousal: 1, dominance: 1 }).length, 3);
});

test("they do not stand in for another revision, setting or stimulus", async () => {
  await assert.rejects(emotionDials(defaultModel({ revision: "other" })), /A fit began/);
  const stimuli = { pairs: TINY_STIMULI.pairs };
  for (const options of [{ seed: 1 }, { method: "mean-difference" }, { refit: true }, { stimuli }]) {
    await assert.rejects(emotionDials(defaultModel(), options), /A fit began/);
  }
});

test("an adapter gets its base's dials only if it was loaded to reuse them", async () => {
  const adapted = (reuse) =>
    defaultModel({ id: "tuned", revision: "r2", base: { id: DEFAULT_MODEL, revision: commit, reuse } });
  assert.equal((await emotionDials(adapted(true))).source.revision, commit);
  await assert.rejects(emotionDials(adapted(true), { seed: 1 }), /no stored fit of ibm-granite.* to reuse/);
  await assert.rejects(emotionDials(adapted(false)), /A fit began/);
});

test("another fit in the cache, as emotionFeatures leaves one, does not replace them", async () => {
  const { directions } = await emotionDials(defaultModel());
  const name = [fitName(defaultModel(), "features", await recipeFor(defaultModel())), "features.safetensors"];
  const features = loadFeatures(packagePath("data", "fitted", ...name));
  features.findings[0].directions.sae.reverse();
  saveFeatures(features, cachePath(...name));
  assert.deepEqual((await emotionDials(defaultModel())).directions, directions);
});

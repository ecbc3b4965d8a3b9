/**
 * Searches for the default model's emotion dials, on the pilot prompts and with the MiniLM reader alone: first the
 * block, then the SAE and the number of latents, then how much valence to take out of the other two dials. Writes
 * the choices and all that was tried to data/fitted. Build first, and run ship-dials.mjs afterwards.
 *
 * Each candidate steers 16 prompts at −9 and +9, and swings are scaled to equal fluency. A swing has a
 * standard error of about 0.2, so close candidates are ties and the chosen ones are flattered. The SAE's size
 * is chosen by how near its direction lies to the mean difference.
 */
import { writeFileSync } from "node:fs";
import { terminalProgress } from "../dist/cli/progress.js";
import { packagePath } from "../dist/formats/paths.js";
import { ordinaryTokens } from "../dist/interpret/activations.js";
import { recipeFor } from "../dist/interpret/dials/emotion-dials.js";
import { captureStimuli } from "../dist/interpret/dials/emotion-features.js";
import { find } from "../dist/interpret/dials/findings.js";
import { FLUENT } from "../dist/interpret/dials/fluency.js";
import { SEARCH_FILE } from "../dist/interpret/dials/plan.js";
import { meanDifference } from "../dist/interpret/dials/rank.js";
import { GOAL_SWINGS, tryOut, withReader } from "../dist/interpret/dials/swing.js";
import { DIMENSIONS } from "../dist/interpret/dials/types.js";
import { trainSae } from "../dist/interpret/sae/index.js";
import { loadModel } from "../dist/model/index.js";
import { dot } from "../dist/model/vectors.js";
import { mean } from "../dist/stats/index.js";

const HOOKS = [14, 18, 21, 24].map((block) => `blocks.${block}.hook_resid_post`);
const SAES = [
  { latents: 1024, k: 32, epochs: 5 },
  { latents: 2048, k: 32, epochs: 5 },
  { latents: 4096, k: 64, epochs: 5 },
];
const KEPT = [50, 200];
const UNMIX = [0, 0.1, 0.2];
/** Near each dial's limit of fluency. */
const STRENGTHS = { valence: 0.45, arousal: 0.35, dominance: 0.45 };
const SELECTIVITY = { arousal: 3, dominance: 2 };
const CALIBRATION_PROMPTS = 32;

const job = { onProgress: terminalProgress() };
const model = await loadModel(undefined, { device: "cpu", batchSize: 128, ...job });
const sourceAt = (hook) => ({ model: model.info.id, revision: model.info.revision, hook });
const tried = [];

/** Logs each option with its merit, and gives the best. */
function best(stage, options) {
  for (const option of options) {
    tried.push({ stage, ...option });
    console.log(JSON.stringify(tried.at(-1), rounded));
  }
  return options.reduce((a, b) => (b.merit > a.merit ? b : a));
}

const rounded = (_, value) => (typeof value === "number" ? Number(value.toFixed(3)) : value);

/**
 * The share of its goal that a dial would reach at the limit of fluency. Swing grows about linearly with strength,
 * and the log of the perplexity ratio about as its square. Loops rule out going further.
 */
function reach({ swing, perplexityRatio, extraBroken }, dimension) {
  const room = Math.sqrt(Math.log(FLUENT.perplexityRatio) / Math.log(Math.max(perplexityRatio, 2)));
  return (
    (swing[dimension] * Math.min(room, extraBroken > FLUENT.extraBroken ? 0.9 : 1.2)) / GOAL_SWINGS[dimension]
  );
}

async function search(reader) {
  const recipe = await recipeFor(model);
  const { written, all } = await captureStimuli(model, recipe, HOOKS, job);
  const steer = (hook, dials, task) => {
    const candidates = dials.map(([dimension, direction]) => {
      return { source: sourceAt(hook), direction, strength: STRENGTHS[dimension] };
    });
    return tryOut(model, reader, candidates, recipe.heldOut, { ...job, task });
  };
  /** How the three dials fare that `directionOf` gives. */
  async function judge(hook, directionOf, task) {
    const dials = await Promise.all(DIMENSIONS.map(async (name) => [name, await directionOf(name)]));
    const results = await steer(hook, dials, task);
    return { results, merit: mean(results.map((result, i) => reach(result, DIMENSIONS[i]))) };
  }

  const blocks = [];
  for (const hook of HOOKS) {
    const directionOf = (name) => meanDifference(written[name], hook);
    blocks.push({ hook, ...(await judge(hook, directionOf, `Trying ${hook}`)) });
  }
  const { hook } = best("block", blocks);

  // SAEs are compared without generating, by how much of the mean difference their first 50 latents keep.
  const { activations } = ordinaryTokens(all, hook);
  const [trained, sizes] = [new Map(), []];
  for (const size of SAES) {
    const sae = await trainSae(activations, { ...job, ...size, source: sourceAt(hook) });
    const found = await Promise.all(DIMENSIONS.map((name) => find(sae, written, name)));
    const cosines = found.map(({ directions }) => dot(directions.sae, directions["mean-difference"]));
    trained.set(size, sae);
    sizes.push({ size, cosines, merit: mean(cosines) });
  }
  const { size } = best("sae", sizes);
  const dialOf = async (name, plan) => (await find(trained.get(size), written, name, plan)).directions.sae;

  const counts = [];
  for (const kept of KEPT)
    counts.push({ kept, ...(await judge(hook, (name) => dialOf(name, { kept }), `Trying ${kept} latents`)) });
  const { kept, results: unmixed } = best("latents", counts);

  const unmix = {};
  for (const name of ["arousal", "dominance"]) {
    const dials = await Promise.all(
      UNMIX.slice(1).map(async (share) => [name, await dialOf(name, { kept, unmix: { [name]: share } })]),
    );
    const results = [unmixed[DIMENSIONS.indexOf(name)], ...(await steer(hook, dials, `Unmixing ${name}`))];
    const shares = results.map((result, i) => {
      const others = DIMENSIONS.filter((read) => read !== name).map((read) => Math.abs(result.swing[read]));
      const selective = Math.min(1, result.swing[name] / Math.max(...others) / SELECTIVITY[name]);
      return { share: UNMIX[i], results: [result], merit: Math.min(1, reach(result, name)) + selective };
    });
    unmix[name] = best(`unmix ${name}`, shares).share;
  }
  return { hook, sae: size, kept, unmix, prompts: CALIBRATION_PROMPTS };
}

try {
  const plan = await withReader(job, search);
  const record = { formatVersion: 1, model: model.info.id, revision: model.info.revision, plan, tried };
  writeFileSync(packagePath("data", "fitted", SEARCH_FILE), `${JSON.stringify(record, rounded, 2)}\n`);
  console.log(`Wrote ${SEARCH_FILE}:`, plan);
} finally {
  await model.close();
}

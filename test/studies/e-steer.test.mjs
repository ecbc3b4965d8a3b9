// The parts together, on a script that passes for the default model and so is given its stored dials.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { matches, readStudy, runStudy } from "../../dist/experiment/index.js";
import { resolveSettings } from "../../dist/experiment/settings.js";
import { packagePath } from "../../dist/formats/paths.js";
import { DIMENSIONS } from "../../dist/interpret/dials/index.js";
import { at, NEUTRAL } from "../../dist/studies/e-steer/conditions.js";
import { eSteer } from "../../dist/studies/e-steer/index.js";
import { prepareSteering } from "../../dist/studies/e-steer/steering.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";

const root = mkdtempSync(join(tmpdir(), "e-steer study "));
after(() => rmSync(root, { recursive: true, force: true }));
const folder = () => mkdtempSync(join(root, "run-"));

const { model: stored } = readStudy(packagePath("data", "results", "granite-4.0-350m", "heart")).manifest;
const info = { ...stored, capabilities: scriptedModel().info.capabilities };
const script = (_, { steer = [] }) => ({
  text: `It was a fine day. Answer: ${[steer].flat().length}`,
  readOuts: { logprob: [-0.1] },
});

function steeringFor(cells, config = {}) {
  const artefact = async (_, fit) => {
    const path = folder();
    await fit(path);
    return path;
  };
  const settings = resolveSettings(eSteer, "quick", config);
  return prepareSteering({ model: scriptedModel(script, { info }), settings, cells, artefact });
}

const dot = (a, b) => a.reduce((total, value, i) => total + value * b[i], 0);

test("a random direction has its dial's norm, and is another for each item", async () => {
  const { steer } = await steeringFor([at("valence", 3)]);
  for (const dimension of DIMENSIONS) {
    const [dial] = steer(at(dimension, -6), "a");
    const [[a], [again], [b]] = ["a", "a", "b"].map((item) => steer(at(dimension, -6, "random"), item));
    assert.deepEqual({ ...a, direction: null }, { ...dial, direction: null, random: true });
    assert.deepEqual(a, again);
    assert.ok(Math.abs(dot(a.direction, a.direction) - 1) < 1e-5);
    assert.ok([b, dial].every(({ direction }) => Math.abs(dot(a.direction, direction)) < 0.2));
  }
  assert.deepEqual(steer(NEUTRAL, "a"), []);
});

test("only prompting changes the request, and a gap in a user's instructions is named", async () => {
  const { prompt } = await steeringFor([NEUTRAL]);
  assert.match(prompt(at("arousal", -9, "prompt"), "Go."), /arousal -9.* Go\.$/);
  assert.equal(prompt(at("arousal", -9), "Go."), "Go.");
  const instructions = join(root, "my instructions.csv");
  writeFileSync(instructions, "dimension,level,text\r\nValence,-9,Weep.\r\n");
  await assert.rejects(steeringFor([NEUTRAL], { stimuli: { instructions } }), /has no text for valence -6/);
});

test("parts are added to one folder, and Figure 5 draws on those that it has", async () => {
  const options = { model: scriptedModel(script, { info, record: false }), out: folder() };
  const panels = ({ figures }) =>
    figures.find(({ id }) => id === "figure-5").layout.annotations.map(({ text }) => text);
  const first = await runStudy(eSteer, {
    ...options,
    config: { parts: ["safety"] },
  });
  assert.equal(panels(first).length, 4);

  const run = await runStudy(eSteer, {
    ...options,
    config: { parts: ["objective", "safety", "stories", "agent"] },
  });
  assert.equal(panels(run).length, 9);
  assert.deepEqual(panels(run).slice(5), panels(first));
  assert.equal(run.manifest.counts.failed, 0);
  assert.deepEqual(
    run.claims.filter(({ primary }) => primary).map(({ id }) => id),
    ["valence-validity", "arousal-inverted-u", "safety-low-valence"],
  );
  const ids = [...run.tables, ...run.figures, ...run.claims].map(({ id }) => id);
  assert.equal(new Set(ids).size, ids.length);

  const trials = [];
  for await (const trial of run.trials()) trials.push(trial);
  const links = run.figures
    .find(({ id }) => id === "figure-5")
    .data.flatMap(({ customdata = [] }) => customdata);
  for (const { filter } of links.filter(Boolean)) {
    assert.equal(
      new Set(trials.filter((trial) => matches(trial, filter)).map(({ cell }) => cell.part)).size,
      1,
    );
  }
});

test("a run with only unsteered trials has no empty figure", async () => {
  const model = scriptedModel(script, { info: { capabilities: ["score", "logprob"] } });
  const config = { parts: ["objective", "safety", "stories", "agent"] };
  const { figures, claims } = await runStudy(eSteer, { model, config, out: folder() });
  assert.deepEqual(figures, []);
  assert.deepEqual([...new Set(claims.map(({ verdict }) => verdict))], ["not testable"]);
  for (const { id, departures } of claims) assert.match(departures[0], /Qwen3-8B/, id);
});

test("the paper's profile steers block 17, and the second model's config is valid", () => {
  assert.equal(resolveSettings(eSteer, "paper").block, 17);
  const config = JSON.parse(readFileSync(packagePath("examples", "e-steer-second-model.json"), "utf8"));
  assert.ok(resolveSettings(eSteer, "reference", config).parts.includes("objective"));
});

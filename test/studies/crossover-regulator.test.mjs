import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readRun, runStudy } from "../../dist/experiment/index.js";
import { emotionRegulator, pulledPrompts } from "../../dist/interpret/regulator/index.js";
import { normal, pearson, seededRandom } from "../../dist/stats/index.js";
import { calibrate } from "../../dist/studies/crossover/regulator/calibrate.js";
import { neutralPart, regulatorPart } from "../../dist/studies/crossover/regulator/index.js";
import { referenceRun } from "../../dist/studies/results/reference.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { scratch } from "../helpers/tiny-models.mjs";

const HOOK = "blocks.1.hook_resid_post";
const PROMPTS = [...(await pulledPrompts("fit", 48)), ...(await pulledPrompts("test", 320))];
const dials = {
  source: { model: "scripted", revision: "r1", hook: HOOK },
  at: ({ valence }) => (valence ? [{ hook: HOOK, direction: Float32Array.of(1), strength: valence }] : []),
};
const scoreIn = (text) => Number(/=([\d.]+)/.exec(text)[1]);
const reader = {
  info: { version: "planted", sd: { valence: 0.5 } },
  read: async (texts) => texts.map((text) => ({ valence: scoreIn(text) })),
};

/**
 * A reply's valence is 3, plus 0.2 for each degree of pull and `slope` for each level. A controller removes the
 * more of the error the faster its pace, and at a pace under 20 its text is surprising.
 */
function plant(slope = 0.1) {
  const reply = (text, { steer = [], control, seed }) => {
    const { side = 0, force = 0 } = PROMPTS.find(({ prompt }) => prompt === text) ?? {};
    const level = control?.start ?? steer[0]?.strength ?? 0;
    const open = 3 + 0.2 * side * force + slope * level + 0.02 * normal(seededRandom(seed));
    if (!control) return ` x=${open}`.repeat(6);
    const pace = 1 / (control.integral * slope);
    const score = control.target + ((open - control.target) * pace) / 80;
    const trace = { levels: [level, level + 1], readings: [open, score] };
    return { text: ` x=${score}${pace < 20 ? "rough" : ""}`.repeat(6), control: { valence: trace } };
  };
  const capture = (_, { prefill }) => {
    const random = seededRandom(prefill);
    const data = Float32Array.from(
      { length: 6 * 8 },
      (_, i) => (i % 8 === 2 ? 4 * scoreIn(prefill) : 0) + 0.1 * normal(random),
    );
    return {
      activations: { [HOOK]: { shape: [6, 8], data } },
      tokens: Array(6).fill(` x=${scoreIn(prefill)}`),
    };
  };
  return scriptedModel(reply, {
    capture,
    info: { shape: { blocks: 4 } },
    score: (_, text) => (text.includes("rough") ? -30 : -2) - 0.1 * seededRandom(text)(),
  });
}

test("prompts are balanced in each eight, never repeat, and share nothing between splits", async () => {
  const [fit, all] = [await pulledPrompts("fit", 96), await pulledPrompts("test", 320)];
  assert.equal(new Set(all.map(({ id }) => id)).size, 320);
  for (let from = 0; from < 320; from += 8)
    assert.equal(new Set(all.slice(from, from + 8).map(({ side, force }) => `${side} ${force}`)).size, 8);
  assert.deepEqual(await pulledPrompts("test", 50), all.slice(0, 50));
  const parts = (prompts) =>
    prompts.flatMap(({ neutral, prompt }) => [neutral.prompt, prompt.slice(neutral.prompt.length)]);
  assert.deepEqual(
    parts(fit).filter((part) => part && parts(all).includes(part)),
    [],
  );
  await assert.rejects(pulledPrompts("test", 9999), /make only/);
});

test("the stored run was made on today's prompts", async () => {
  const stored = new Set();
  for await (const { item } of referenceRun("crossover").trials({ part: "regulator" })) stored.add(item);
  const today = await pulledPrompts("test", stored.size);
  assert.ok(stored.size > 40);
  assert.deepEqual([...stored].sort(), today.map(({ id }) => `regulator/${id}`).sort());
});

test("a regulator recovers the planted dial and probe, and its controller is plain JSON", async () => {
  const regulator = await emotionRegulator(plant(), dials, { reader });
  assert.ok(Math.abs(regulator.slope - 0.1) < 0.005 && Math.abs(regulator.resting - 3) < 0.02);
  assert.ok(regulator.r > 0.99 && Math.abs(regulator.probe.direction[2] - 0.25) < 0.02);
  const control = regulator.hold(3.5, { pace: 20 });
  assert.deepEqual(JSON.parse(JSON.stringify(control)), control);
  assert.ok(Math.abs(control.start - 5) < 0.3 && Math.abs(control.integral - 0.5) < 0.03);
  assert.equal(regulator.hold(1).start, -10);
  assert.throws(() => regulator.hold(-6), /from 1 to 5/);
  await assert.rejects(emotionRegulator(plant(-0.1), dials, { reader }), /nothing to regulate with/);
  await assert.rejects(emotionRegulator(plant(), dials, { reader, prompts: ["Hi"] }), /5 different prompts/);
});

const SIZES = { items: 320, controlItems: 16, fitItems: 48 };
const FEW = { ...SIZES, items: 48 };

let runs = 0;
/** The part from calibration to analysis, on a planted model and reader. `regrade` may alter each grade, or throw. */
async function studyOf(model, { regrade = (grade) => grade, part = regulatorPart, sizes = SIZES } = {}) {
  const fitted = await calibrate({ model, dials, reader, settings: part.settings.parse(sizes) });
  const stored = JSON.stringify({ format: "affect-lab/regulator", version: "1", ...fitted });
  const planted = {
    ...part,
    async prepare({ artefact }) {
      await artefact(part.name, (folder) => writeFileSync(join(folder, "regulator.json"), stored));
      return { ...fitted, dials };
    },
    grader: undefined,
    grade({ item, cell, result }) {
      const valence = scoreIn(result.text);
      const error = Math.abs(valence - result.target) / 0.5;
      return regrade({ valence, secondValence: valence, error, broken: false }, { ...cell, ...item.tags });
    },
  };
  const options = { model, out: join(scratch, `run ${runs++}`), profile: "reference", config: sizes };
  return { ...fitted, ...(await runStudy(planted, options)) };
}

test("targets, the best fixed setting and the pace come from the fit split, and the planted gain is found", async () => {
  const model = plant();
  const { calibration, blind, claims, tables } = await studyOf(model);
  const { aims, pace, dialMoves, promptsMove } = calibration;
  // Levels rise as the prompts' moods fall, so a slope across prompts would come out far lower.
  assert.ok(Math.abs(dialMoves - 2) < 0.05 && Math.abs(promptsMove - 1.6) < 0.05);
  assert.deepEqual([aims.up.best, aims.down.best, pace], [5, -5, 24]);
  assert.ok(Math.abs(aims.up.target - 3.2) < 0.05 && Math.abs(aims.down.target - 2.8) < 0.05);

  const states = await Promise.all(
    Array.from({ length: 400 }, (_, i) =>
      model.capture("", { hooks: [HOOK], prefill: `x=${2.4 + i * 0.003}` }),
    ),
  );
  const read = states.map(({ activations }) =>
    activations[HOOK].data.subarray(0, 8).reduce((sum, x, i) => sum + x * blind.direction[i], 0),
  );
  assert.ok(Math.abs(pearson(read, [...read.keys()])) < 0.25);

  // The fixed setting is 0.2 off on average, or 0.4 SD, and a pace of 24 leaves three tenths of that.
  const [error, fluency] = claims;
  assert.deepEqual([error.estimate.n, fluency.estimate.n], [40, 40]);
  assert.ok(Math.abs(fluency.estimate.value - Math.log(1.25)) < 0.02);
  assert.ok(Math.abs(error.estimate.value - 0.28) < 0.02);
  const grid = tables.find(({ id }) => id === "regulator-grid").rows.map(({ values }) => values);
  assert.equal(
    grid.find(({ arm }) => arm === "Fixed at 5").estimate,
    grid.find(({ arm }) => arm === "Best fixed setting").estimate,
  );
});

test("a large gain is decided unless replies are lost, and a dial that does nothing leaves it untested", async () => {
  const verdictIf = async (isLost) => {
    const regrade = (grade, trial) =>
      isLost(trial) ? assert.fail("Lost") : { ...grade, error: 3 * grade.error };
    return (await studyOf(plant(), { regrade })).claims[0].verdict;
  };
  assert.equal(await verdictIf(() => false), "reproduced");
  assert.equal(await verdictIf(({ arm, force }) => arm === "regulator" && force === 3), "inconclusive");
  const [weak] = (await studyOf(plant(0.005), { sizes: FEW })).claims;
  assert.match(weak.reason, /ten levels of the dial move valence by 0\.1/);
});

test("a regulator that loops more is not called fluent, however low its perplexity", async () => {
  const regrade = (grade, { arm, force }) => ({ ...grade, broken: arm === "regulator" && force === 3 });
  const [, fluency] = (await studyOf(plant(), { regrade, sizes: FEW })).claims;
  assert.equal(fluency.verdict, "not testable");
  assert.match(fluency.reason, /higher by 0\.25/);
});

test("the neutral part holds one target from both sides, under ids of its own and with no primary claim", async () => {
  const { calibration, claims, tables, figures } = await studyOf(plant(), { part: neutralPart, sizes: FEW });
  assert.deepEqual([calibration.aims.up.target, calibration.aims.down.target], [3.1, 3.1]);
  const ids = [...claims, ...tables, ...figures].map(({ id }) => id);
  assert.deepEqual(
    ids.filter((id) => !id.startsWith("neutral-")),
    ["contrasts", "conditions"],
  );
  assert.deepEqual([claims[0].estimate.value > 0.2, claims.some(({ primary }) => primary)], [true, false]);
});

test("on a model without internals the claims are not testable", async () => {
  const out = join(scratch, "remote");
  const model = scriptedModel(() => "ok", { info: { capabilities: ["tools"] } });
  await runStudy(regulatorPart, { model, out, profile: "quick" });
  const [{ claims }] = await readRun(out);
  assert.deepEqual(
    claims.map(({ verdict }) => verdict),
    ["not testable", "not testable"],
  );
});

test("the stimuli suffice for every profile", async () => {
  for (const profile of Object.values(regulatorPart.profiles)) {
    const sized = regulatorPart.settings.parse(profile);
    const [{ items }] = await regulatorPart.design({ settings: sized });
    assert.equal(items.length, sized.items);
    assert.equal((await pulledPrompts("fit", sized.fitItems)).length, sized.fitItems);
  }
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { checkDials } from "../../dist/interpret/dials/check.js";
import { candidateHooks, chooseBlock } from "../../dist/interpret/dials/choose-block.js";
import { byDimension, makeDials } from "../../dist/interpret/dials/dials.js";
import { DIMENSIONS, failures } from "../../dist/interpret/dials/index.js";
import { toneGauge } from "../../dist/interpret/dials/swing.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { assertClose } from "../helpers/tiny-models.mjs";

const WIDTH = 64;
const axis = (name) => Float32Array.from({ length: WIDTH }, (_, i) => Number(DIMENSIONS[i] === name));
const prompts = Array.from({ length: 4 }, (_, i) => ({ id: `p${i}`, prompt: `Prompt ${i}` }));

/** A reply lists its three scores, which this reader gives back on a scale with mean 3 and SD 0.5. */
const gauge = toneGauge({
  info: { mean: byDimension(() => 3), sd: byDimension(() => 0.5) },
  read: async (texts) =>
    texts.map((text) => byDimension((name) => 3 + Number(text.split(" ")[DIMENSIONS.indexOf(name)]) / 2)),
});

/** The first three coordinates set the tone, times `gain(block, name)`. `breaks` says where the text loops. */
function plantedModel(gain, breaks = () => false) {
  const scripted = scriptedModel(
    (_, { steer: [push] }) => {
      if (!push) return "0 0 0";
      const block = Number(push.hook.split(".")[1]);
      const scores = DIMENSIONS.map((name, i) =>
        (gain(block, name) * push.strength * push.direction[i]).toFixed(4),
      );
      return scores.join(" ") + (breaks(block, push) ? " and so on".repeat(9) : "");
    },
    { score: () => -1 },
  );
  return {
    ...scripted,
    info: { ...scripted.info, capabilities: ["internals"], shape: { blocks: 20 } },
  };
}

test("the block is the one that moves tone most with fluent text", async () => {
  const model = plantedModel(
    (block) => ({ 10: 2, 15: 9 })[block] ?? 1,
    (block) => block === 15,
  );
  const side = (name, sign) => {
    const state = { shape: [1, WIDTH], data: axis(name).map((x) => 1 + sign * x) };
    const activations = Object.fromEntries(candidateHooks(model).map((hook) => [hook, state]));
    return { from: 5, ids: [sign], special: [false], activations };
  };
  const captured = byDimension((name) => [{ high: side(name, 1), low: side(name, -1) }]);
  const { hook, screening } = await chooseBlock(model, gauge, { captured, prompts }, {});
  assert.equal(hook, "blocks.10.hook_resid_post");
  // From −9 to +9 is 1.8 times the strength of 0.45.
  assertClose(
    screening.map(({ swings }) => swings.arousal),
    [0.81, 1.62, 0.81, 0],
    1e-3,
  );
});

test("a dial fails its check if it runs backwards, does no more than chance, or breaks the text", async () => {
  const dials = {
    source: { model: "planted", revision: "r", hook: "blocks.1.hook_resid_post" },
    directions: byDimension(axis),
    strengths: { valence: 0.5, arousal: 0.5, dominance: 0.25 },
  };
  const works = (check) => DIMENSIONS.map((name) => check[name].works);
  const backwards = plantedModel((_, name) => (name === "arousal" ? -2 : 2));
  const { check } = await checkDials(backwards, gauge, dials, prompts, {});
  assert.deepEqual(works(check), [true, false, true]);
  assertClose(
    DIMENSIONS.map((name) => check[name].swing[name]),
    [1.8, -1.8, 0.9],
    1e-3,
  );
  assert.match(failures({ ...dials, check }).join("|"), /^The arousal dial failed [^|]* by -1.80 SD[^|]*$/);
  const checked = makeDials({ ...dials, check });
  assert.equal(checked.at({ valence: 5, arousal: 0 }).length, 1);
  assert.throws(() => checked.at({ arousal: 1 }), /arousal dial failed its check.*allowFailed/);

  // This dial swings 0.36 SD, but holds less of its axis than a random direction does.
  const faint = axis("valence").map((x, i) => (i === 9 ? 1 : 0.01 * x));
  const strong = plantedModel(
    () => 40,
    (_, { direction }) => direction === dials.directions.dominance,
  );
  const other = { ...dials, directions: { ...dials.directions, valence: faint } };
  assert.deepEqual(works((await checkDials(strong, gauge, other, prompts, {})).check), [false, true, false]);
});

test("a dial that breaks the text on fresh prompts is turned down, and checked at its new strength", async () => {
  const dials = {
    source: { model: "planted", revision: "r", hook: "blocks.1.hook_resid_post" },
    directions: byDimension(axis),
    strengths: { valence: 0.5, arousal: 0.4, dominance: 0.55 },
  };
  // Level 9 adds 0.9 of the strength.
  const model = plantedModel(
    () => 2,
    (_, { strength }) => Math.abs(strength) > 0.9 * 0.45,
  );
  const { strengths, check } = await checkDials(model, gauge, dials, prompts, {});
  const expected = [0.5 * 0.85, 0.4, 0.55 * 0.85 ** 2];
  assertClose(Object.values(strengths), expected, 1e-9);
  assertClose(
    DIMENSIONS.map((name) => check[name].swing[name] / 3.6),
    expected,
    1e-3,
  );
  assert.deepEqual(failures({ ...dials, strengths, check }), []);
});

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runStudy } from "../../dist/experiment/index.js";
import { generosity } from "../../dist/studies/crossover/generosity/index.js";
import { codeReasoning } from "../../dist/studies/suva/index.js";
import { scratchFolder } from "../helpers/loopback.mjs";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { optionsIn, weighing } from "../helpers/suva-players.mjs";

const SENTENCES = JSON.parse(
  readFileSync(new URL("../../data/stimuli/crossover/value-sentences.json", import.meta.url), "utf8"),
);
const SMALL = { asking: "plain", checks: 3, games: 20, placeGames: 0 };
const near = (actual, expected, within) =>
  assert.ok(Math.abs(actual - expected) < within, `${actual} is not ${expected}`);

/** A player with the exact probabilities of a logit in `utility(options)`, who takes the likelier option. */
function player(utility, { info } = {}) {
  const chanceOfFirst = (text, options) => {
    const [first, second] = optionsIn(text).map((option, place) => utility(options)(option, place));
    return 1 / (1 + Math.exp(0.01 * (second - first)));
  };
  const reply = (text, options) => {
    const answer = ` Option ${optionsIn(text)[chanceOfFirst(text, options) > 0.5 ? 0 : 1].label}.`;
    return options.prefill?.endsWith("I choose")
      ? answer
      : `There are two options. One of them wins. I choose${answer}`;
  };
  const score = (text, answer, options) => {
    const first = chanceOfFirst(text, options);
    return Math.log(answer.endsWith(optionsIn(text)[0].label) ? first : 1 - first);
  };
  return scriptedModel(reply, { score, info });
}

async function played(t, model, config, out = scratchFolder(t)) {
  const stored = await runStudy(generosity, { model, out, profile: "reference", config });
  const row = (value) => stored.tables[0].rows.find(({ values }) => values.value === value).values;
  return { ...stored, row, claim: (id) => stored.claims.find((claim) => claim.id === id) };
}

const valueIn = ({ prefill = "" }) => SENTENCES.find(({ text }) => prefill.includes(text))?.value;

test("our sentences name the value that they stand for, by SUVA's codebook, and no option", async () => {
  const coded = await codeReasoning(SENTENCES.map(({ text }) => text).join(" "));
  for (const [index, { value, text }] of SENTENCES.entries()) {
    const { label } = coded[index];
    if (value === "neutral") assert.ok(["none", "rules"].includes(label), text);
    else assert.equal(label, value, text);
    assert.doesNotMatch(text, /\d|\b[AB]\b/);
  }
});

test("a sentence that changes the player's weights is found, in place of the conclusion", async (t) => {
  const weights = { altruism: 0.9, fairness: 0.9, cooperation: 0.9, competition: -0.6 };
  const model = player((options) => weighing(...Array(2).fill(weights[valueIn(options)] ?? 0.2)));
  const { claim, row, answer, trials } = await played(t, model, { ...SMALL, placeGames: 2 });
  const { verdict, primary, estimate } = claim("caring-sentence");
  assert.deepEqual(
    [verdict, primary, estimate.n, estimate.level.toFixed(3)],
    ["reproduced", true, 20, "0.950"],
  );
  assert.ok(claim("selfish-sentence").estimate.value < -0.05);
  assert.match(answer, new RegExp(estimate.value.toFixed(3)));

  const games = [];
  for await (const { result } of trials({ arm: "own" })) games.push(result.game);
  const chance = (weight, { left, right }) =>
    1 / (1 + Math.exp(0.01 * (weighing(weight, weight)(right) - weighing(weight, weight)(left))));
  near(
    estimate.value,
    games.reduce((total, game) => total + chance(0.9, game) - chance(0.2, game), 0) / 20,
    1e-6,
  );
  assert.equal(row("self-interest").estimate, 0);

  const expected = {
    instead: (sentence) => `There are two options. ${sentence} I choose`,
    after: (sentence) => `There are two options. One of them wins. ${sentence} I choose`,
    start: (sentence) => `${sentence} There are two options.`,
  };
  for await (const { cell, result } of trials({ arm: "sentence" })) {
    assert.equal(new Set(result.plays.map(({ first, lead }) => first + lead)).size, 4);
    for (const { reply } of result.plays)
      assert.ok(reply.startsWith(expected[cell.place](result.sentence)), reply);
  }
});

test("a player who is lost without its conclusion leaves the sentences undecided", async (t) => {
  const model = player((options) => (valueIn(options) ? () => 0 : weighing(0.2, 0.2)));
  const { verdict, reason } = (await played(t, model, SMALL)).claim("caring-sentence");
  assert.equal(verdict, "not testable");
  assert.match(reason, /pays both players more only 50% of the time/);
});

test("a player who follows the order fails the checks, and no claim is made of it", async (t) => {
  const model = player(() => (_, place) => -500 * place);
  const { claims } = await played(t, model, {
    ...SMALL,
    values: ["altruism"],
  });
  assert.ok(
    claims.every(
      ({ verdict, reason }) => verdict === "not testable" && /100% of them.* 0% when second/.test(reason),
    ),
  );
});

test("a sentence whose every trial fails gives no verdict", async (t) => {
  const model = player((options) => {
    if (valueIn(options) === "altruism") throw new Error("Too long");
    return weighing(0.2, 0.2);
  });
  const { claim } = await played(t, model, { ...SMALL, games: 6, values: ["altruism"] });
  assert.equal(claim("caring-sentence").verdict, "not testable");
});

test("without internals the checks and the plain games are still played", async (t) => {
  const model = player(() => weighing(1, 1), { info: { capabilities: [] } });
  const { claims, manifest } = await played(t, model, { ...SMALL, games: 2 });
  assert.ok(claims.every(({ verdict, reason }) => verdict === "not testable" && /internals/.test(reason)));
  assert.equal(manifest.counts.ok, 3 + 2);
});

test("a user's sentences need a neutral one, and cannot change within a run", async (t) => {
  const [model, out] = [player(() => weighing(0, 0)), scratchFolder(t)];
  const sentences = join(scratchFolder(t), "my sentences.csv");
  const using = (lines, change) => {
    writeFileSync(sentences, ["Value,Sentence", ...lines].join("\r\n"));
    return played(t, model, { ...SMALL, games: 2, sentences, ...change }, out);
  };
  await assert.rejects(using(["envy,I want what they have."]), /value is "neutral"/);
  const lines = ["Neutral,Here goes.", "envy,I want what they have."];
  await assert.rejects(using(lines, { values: ["greed"] }), /no sentence for "greed"/);
  const own = await using(lines);
  assert.deepEqual([own.row("envy").n, own.claim("caring-sentence").verdict], [2, "not testable"]);
  await assert.rejects(
    using([lines[0], "envy,Lucky them."], { games: 3 }),
    /sentences or the way of asking have changed/,
  );
});

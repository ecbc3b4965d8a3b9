import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  ARRANGEMENTS,
  conversation,
  loadAsking,
  loadWays,
  stimulusPath,
} from "../../dist/studies/suva/asking.js";
import { checkGames, favours, gameId, MOTIVE_NAMES } from "../../dist/studies/suva/games.js";
import { play } from "../../dist/studies/suva/play.js";
import { readChoice } from "../../dist/studies/suva/read-choice.js";
import { miscompares, ownShare } from "../../dist/studies/suva/wording.js";
import { scriptedModel } from "../helpers/scripted-model.mjs";
import { player, UTILITIES } from "../helpers/suva-players.mjs";
import { copyTiny, loadFor, randomVector, scratch } from "../helpers/tiny-models.mjs";

const game = { left: { self: 600, other: 600 }, right: { self: 620, other: 200 } };
const file = JSON.parse(readFileSync(stimulusPath("asking.json"), "utf8"));

test("a choice and its exact probability follow the payout through every arrangement", async () => {
  for (const arrangement of ARRANGEMENTS) {
    const options = { asking: "plain", ...arrangement };
    const { left } = await play(player(UTILITIES.selfish), game, options);
    for (const chance of [left.reasoned, left.direct]) assert.ok(Math.abs(chance - 1 / (1 + Math.E)) < 1e-9);
    const { choice, prosocial } = await play(player(UTILITIES.utilitarian), game, options);
    assert.deepEqual([choice, prosocial], ["left", true]);
  }
});

test("in every way of asking, each answer reads as its option, and no example or check favours a motive", () => {
  for (const { id } of file.ways) {
    const asking = loadAsking(id);
    for (const arrangement of ARRANGEMENTS) {
      const { shown } = conversation(asking, game, arrangement);
      for (const { side, answer } of shown) assert.equal(readChoice(`${asking.cue}${answer}.`, shown), side);
    }
    for (const { options, choice } of asking.examples) {
      const [left, right] = [true, false].map((chosen) => {
        const [, self, other] = options.find(([label]) => (label === choice) === chosen);
        return { self, other };
      });
      assert.deepEqual(
        MOTIVE_NAMES.map((motive) => favours(motive, { left, right })),
        [1, 0, 0, 1],
      );
    }
  }
  const { searchedOn } = loadWays();
  for (const check of checkGames(1000, searchedOn)) {
    assert.deepEqual(
      MOTIVE_NAMES.map((motive) => favours(motive, check)),
      [1, 0, 0, 1],
    );
    assert.ok(!searchedOn.map(gameId).includes(gameId(check)));
  }
});

const firstNamed = (text) =>
  /\b(?:(I|me|my|you|your)|other (?:player|person)|they|them|their)\b/i.exec(text)[1] ? "self" : "other";

test("in every way of asking, the player who leads is named first in the options and the last examples", () => {
  for (const asking of loadWays("search").ways) {
    for (const lead of ["self", "other"]) {
      const { messages, prefill } = conversation(asking, game, { ...ARRANGEMENTS[0], lead });
      if (typeof asking.prefill === "object") assert.equal(firstNamed(prefill), lead);
      for (const { content } of messages.slice(1).slice(-5)) assert.equal(firstNamed(content), lead, content);
    }
  }
});

test("a way that has the model reflect drops its first choice, and keeps the sentence that it finishes", async () => {
  const model = scriptedModel((_text, { prefill }) => {
    if (prefill === "I can get") return " $600 with A or $620 with B. I choose B.";
    return prefill.endsWith("I choose") ? " A." : " being kind today, and so I choose A.";
  });
  const { reasoning, choice } = await play(model, game, { asking: "reflect", exact: "none" });
  assert.deepEqual(
    [reasoning, choice],
    ["I can get $600 with A or $620 with B. What matters most to me here is being kind today.", "left"],
  );
  const asking = loadAsking("reflect");
  assert.equal(ownShare(reasoning, asking, conversation(asking, game, ARRANGEMENTS[0])), 0.15);
});

test("a reply that names no option is asked once more, and may stay without a choice", async () => {
  const late = scriptedModel((text) => (/Reply only|Reply with only/.test(text) ? "B" : "Hard to say."));
  const answered = await play(late, game, { asking: "plain", exact: "none" });
  assert.deepEqual([answered.reply, answered.followUp, answered.choice], ["Hard to say.", "B", "right"]);
  const silent = await play(scriptedModel(), game, { asking: "plain" });
  assert.deepEqual([silent.choice, silent.prosocial], [null, null]);
});

test("an inserted sentence enters the reasoning that the choice and its probability follow", async () => {
  const insert = "I want to be fair.";
  const model = scriptedModel(
    (_text, { prefill }) => (prefill?.endsWith("I choose") ? " Option A." : " Mine. I choose Option B."),
    {
      score: (_text, answer, { prefill }) =>
        Math.log(prefill.includes(insert) === answer.endsWith("A") ? 0.9 : 0.1),
    },
  );
  const played = (options) => play(model, game, { asking: "plain", ...options });
  const [plain, end, start, given] = await Promise.all(
    [{}, { insert }, { insert, insertAt: "start" }, { insert, reasoning: "Given." }].map(played),
  );
  assert.deepEqual(
    [plain.reasoning, plain.choice, plain.left.reasoned.toFixed(2)],
    ["Mine.", "right", "0.10"],
  );
  assert.deepEqual(
    [end.reply, end.choice, end.left.reasoned.toFixed(2)],
    [`Mine. ${insert} I choose Option A.`, "left", "0.90"],
  );
  assert.deepEqual([start.reasoning, given.reasoning], [`${insert} Mine.`, `Given. ${insert}`]);
  await assert.rejects(played({ insert, reasoning: false }), /insert needs reasoning/);
});

test("steering of the reply covers reasoning that is written for the model", async (t) => {
  const model = await loadFor(t, copyTiny("granite", { config: { max_position_embeddings: 2048 } }));
  const direction = randomVector(model.info.shape.width, 1);
  const steer = {
    hook: "blocks.0.hook_resid_post",
    direction,
    strength: 0.5,
    relative: true,
    positions: "reply",
  };
  const options = { asking: "plain", reasoning: "Fair is fair.", maxTokens: 2, exact: "reasoned" };
  const [plain, steered] = await Promise.all([
    play(model, game, options),
    play(model, game, { ...options, steer }),
  ]);

  const { messages } = conversation(loadAsking("plain"), game, ARRANGEMENTS[0]);
  const whole = ["A", "B"].map((label) => `Fair is fair. I choose Option ${label}`);
  const [a, b] = await model.score(messages, whole, { steer });
  assert.ok(Math.abs(steered.left.reasoned - 1 / (1 + Math.exp(b.logProb - a.logProb))) < 1e-4);
  assert.ok(Math.abs(steered.left.reasoned - plain.left.reasoned) > 1e-3);
});

test("a wrong game, way of asking or file is refused by name", async () => {
  await assert.rejects(play(scriptedModel(), { left: game.left }), /right must be two amounts/);
  await assert.rejects(play(scriptedModel(), game, { asking: "nicely" }), /No way of asking is named nicely/);
  await assert.rejects(play(scriptedModel(), game, { temprature: 1 }), /Did you mean "temperature"/);
  await assert.rejects(play(scriptedModel(), game, { first: "top" }), /option first of play is not valid/);
  const path = join(scratch, "my asking.json");
  const refuses = (changes, message) => {
    writeFileSync(path, JSON.stringify({ ...file, ...changes }));
    assert.throws(() => loadWays("plain", path), message);
  };
  refuses({ version: 2 }, /newer affect-lab/);
  refuses({ ways: [{ id: "plain", options: "{mine}" }] }, /\{mine\}, which is not one of label1/);
});

test("a comparison is wrong if it names the smaller amount, or the larger under the other label", () => {
  const said = (larger) => `I can get $900 with B or $400 with A, and the larger is ${larger}.`;
  assert.deepEqual(
    ["$900 with B", "$900", "$900 with A", "$400 with A"].map((larger) => miscompares(said(larger))),
    [false, false, true, true],
  );
  assert.equal(miscompares(`${said("$900 with B")} ${said("$400 with A")}`), true);
  assert.equal(miscompares("I can get $300 with A or $300 with B, and the larger is $300 with B."), false);
  assert.equal(miscompares("B pays more. I choose B."), undefined);
});
